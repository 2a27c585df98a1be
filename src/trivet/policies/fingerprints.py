"""Hashes of the files that make a policy what it is."""

from __future__ import annotations

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any

from trivet.contract.errors import UsageError

MAX_FILES_IN_A_FOLDER = 10_000
"""More than any checkpoint has. Such a folder is a data set, and is not read."""


def hash_modules(*modules: ModuleType | None) -> dict[str, str]:
    """By path, which is relative if the file lies under the working folder."""
    paths = [Path(file).resolve() for module in modules if (file := getattr(module, "__file__", None))]
    here = Path.cwd()
    return hash_paths(str(path.relative_to(here) if path.is_relative_to(here) else path) for path in paths)


def paths_named_by(value: Any) -> Iterator[str]:
    """The existing files and folders that a policy's arguments name, at any depth of lists and mappings."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from paths_named_by(item)
    elif isinstance(value, str | Path):
        path = os.path.expanduser(value)  # noqa: PTH111 (any text may arrive here, and Path raises on some)
        # A folder that holds the working folder also holds the runs, and so never hashes the same twice.
        if os.path.exists(path) and not Path.cwd().is_relative_to(Path(path).resolve()):  # noqa: PTH110
            yield path


def hash_paths(names: Iterable[str]) -> dict[str, str]:
    digests = {}
    for name in names:
        path = Path(name)
        if path.is_file():
            digests[name] = _hash_file(path)
        elif path.is_dir() and (digest := _hash_folder(path)):
            digests[name] = digest
    return digests


def _hash_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UsageError(
            f"Cannot read {path} to record its hash: {error.strerror}. Make it readable, or move it out of the folder."
        ) from None


def _hash_folder(folder: Path) -> str | None:
    files = sorted(islice(_visible_files(folder), MAX_FILES_IN_A_FOLDER + 1))
    if len(files) > MAX_FILES_IN_A_FOLDER:
        logging.getLogger("trivet").warning(
            "%s holds over %d files, so it is not hashed and a change in it will go unnoticed.",
            folder,
            MAX_FILES_IN_A_FOLDER,
        )
        return None
    lines = (os.fsencode(f"{_hash_file(file)}  {file.relative_to(folder).as_posix()}\n") for file in files)
    return hashlib.sha256(b"".join(lines)).hexdigest()


def _visible_files(folder: Path) -> Iterator[Path]:
    """Leaves out the caches and locks that come and go beside a checkpoint."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__pycache__"]
        yield from (path for name in names if not name.startswith(".") and (path := Path(parent, name)).is_file())
