"""Which code produced a run."""

from __future__ import annotations

import contextlib
import hashlib
import importlib.metadata
import io
import os
import platform
import sys
import zipfile
from collections.abc import Mapping
from pathlib import PurePath

from trivet.about import PACKAGE_FOLDER, VERSION
from trivet.catalog.registry import origin_of
from trivet.contract.benchmark import Benchmark, Simulator
from trivet.policies.fingerprints import listing_digest
from trivet.policies.imports import code_behind

POLICY_FOLDER = "policy/"
"""In source.zip. Everything else there is covered by the manifest's `source_sha256`."""
_BENCHMARK_FOLDER = "benchmark/"

_PACKAGES = ("mujoco", "numba", "llvmlite", "numpy", "scipy", "pillow", "gymnasium-robotics", "fast-simplification")


def read_source(benchmark: Benchmark, simulator: Simulator) -> dict[str, bytes]:
    """Trivet's own files by name, and those of a benchmark or simulator that comes from another package."""
    package = PACKAGE_FOLDER
    relative = (path.relative_to(package.parent) for path in package.rglob("*") if path.is_file())
    files = {
        path.as_posix(): (package.parent / path).read_bytes()
        for path in relative
        if not any(part.startswith(".") or part == "__pycache__" for part in path.parts)
    }
    origins = [origin_of(benchmark), origin_of(simulator)]
    modules = [*(module for module, _ in origins), sys.modules.get(type(simulator).__module__)]
    theirs = code_behind(modules, {name for _, names in origins for name in names}).files
    top = os.path.commonpath([file.parent for file in theirs] or [package])
    return files | {_BENCHMARK_FOLDER + file.relative_to(top).as_posix(): file.read_bytes() for file in theirs}


def source_sha256(files: Mapping[str, bytes]) -> str:
    """The hash of what `sha256sum` prints for the files, in the order of their names, but for the policy's."""
    names = sorted(name for name in files if not name.startswith(POLICY_FOLDER))
    return listing_digest({name: hashlib.sha256(files[name]).hexdigest() for name in names})


def benchmark_sha256(files: Mapping[str, bytes]) -> str | None:
    """Likewise for the benchmark's files alone. None for one of Trivet's own, which has its `scene_version`."""
    theirs = {name: data for name, data in files.items() if name.startswith(_BENCHMARK_FOLDER)}
    return source_sha256(theirs) if theirs else None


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
    versions = {"python": platform.python_version(), "trivet": VERSION}
    for name in _PACKAGES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions
