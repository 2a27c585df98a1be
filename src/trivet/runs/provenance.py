"""Which code produced a run."""

from __future__ import annotations

import contextlib
import hashlib
import importlib.metadata
import inspect
import io
import platform
import zipfile
from collections.abc import Mapping
from pathlib import Path, PurePath

import trivet
from trivet.contract.benchmark import Simulator

POLICY_FOLDER = "policy/"
"""In source.zip. Everything else there is covered by the manifest's `source_sha256`."""

_PACKAGES = ("mujoco", "numba", "llvmlite", "numpy", "scipy", "pillow", "gymnasium-robotics", "fast-simplification")


def read_source(simulator: Simulator) -> dict[str, bytes]:
    """Trivet's own files by name, and the module of a simulator that comes from another package."""
    package = Path(trivet.__file__).parent
    relative = (path.relative_to(package.parent) for path in package.rglob("*") if path.is_file())
    files = {
        path.as_posix(): (package.parent / path).read_bytes()
        for path in relative
        if not any(part.startswith(".") or part == "__pycache__" for part in path.parts)
    }
    module = Path(inspect.getfile(type(simulator)))
    if not module.is_relative_to(package):
        files[f"benchmark/{module.name}"] = module.read_bytes()
    return files


def source_sha256(files: Mapping[str, bytes]) -> str:
    """The hash of what `sha256sum` prints for the files, in the order of their names."""
    lines = (f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def archived_name(policy_file: str) -> str:
    path = PurePath(policy_file)
    return POLICY_FOLDER + "/".join(part for part in path.parts if part not in (path.anchor, ".."))


def archive(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as zipped:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)  # Dated 1980, so that the same source gives the same bytes.
            entry.external_attr = 0o644 << 16
            zipped.writestr(entry, files[name], zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def package_versions() -> dict[str, str]:
    """Of the packages that can change an episode."""
    versions = {"python": platform.python_version(), "trivet": trivet.__version__}
    for name in _PACKAGES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions
