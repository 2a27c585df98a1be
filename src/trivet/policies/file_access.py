"""Notes the files that a policy's code opens, through Python's audit hook.

Compiled code that opens a file for itself, as `torch.jit.load` and safetensors do, is not seen.
"""

from __future__ import annotations

import functools
import importlib.util
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trivet.policies.fingerprints import stamp_of
from trivet.policies.imports import is_installed


@dataclass(eq=False)
class FileAccess:
    read: dict[Path, str] = field(default_factory=dict)
    """Each file's stamp when it was first opened. Those of libraries and of the system are left out."""
    written: set[Path] = field(default_factory=set)


_watches: dict[FileAccess, set[int | None]] = {}
"""With the threads that each ignores."""


@contextmanager
def watching_files() -> Iterator[FileAccess]:
    """Covers this thread and those that the block starts."""
    _install_hook()
    access = FileAccess()
    _watches[access] = {thread.ident for thread in threading.enumerate()} - {threading.get_ident()}
    try:
        yield access
    finally:
        del _watches[access]


def mapped_files() -> set[Path]:
    """Those that this process has mapped into memory, so that writing to one changes a model that is already loaded."""
    with suppress(OSError):  # Only Linux tells.
        lines = (line.split(maxsplit=5) for line in Path("/proc/self/maps").read_bytes().splitlines())
        return {Path(os.fsdecode(name)) for name in {fields[5] for fields in lines if len(fields) == 6}}
    return set()


@functools.cache
def _install_hook() -> None:
    sys.addaudithook(_note)


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _watches or isinstance(arguments[0], int):
        return
    if sys._getframe(1).f_globals.get("__name__") == "tokenize":
        return  # Source is being read for a traceback or by `inspect`, as torch reads that of its importers.
    name, _, flags = arguments
    # An exception here would become that of the policy's own call to `open`.
    with suppress(OSError, ValueError, TypeError, RuntimeError):
        name = os.fsdecode(name)
        path = Path(importlib.util.source_from_cache(name) if name.endswith(".pyc") else name).absolute()
        if is_installed(path) or is_installed(path := path.resolve()):
            return
        for access, ignored in list(_watches.items()):
            if threading.get_ident() in ignored:
                continue
            if flags & (os.O_WRONLY | os.O_CREAT) and not name.endswith(".pyc"):
                access.written.add(path)
            elif path not in access.read and path not in access.written and path.is_file():
                access.read[path] = stamp_of(path)
