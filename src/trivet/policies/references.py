"""Finds what `module:name` or `path/file.py:name` refers to."""

from __future__ import annotations

import hashlib
import importlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from trivet.contract.errors import UsageError, unknown_name


def resolve(reference: str, kind: str) -> tuple[ModuleType, Any]:
    """The module and the object in it. `kind` says what the object should be, for messages."""
    location, _, name = reference.rpartition(":")
    if not location or not all(part.isidentifier() for part in name.split(".")):
        raise UsageError(f"Cannot read {reference!r} as a {kind}. Write path/file.py:NAME or module:NAME.")
    with _explaining_import_failures(location):
        module = import_file(Path(location).expanduser()) if location.endswith(".py") else _import_module(location)
    found: Any = module
    for part in name.split("."):
        if not hasattr(found, part):
            public = [each for each in dir(found) if not each.startswith("_")] or ["nothing"]
            raise UsageError(f"In {location}: {unknown_name(kind, part, public)}")
        found = getattr(found, part)
    return module, found


def import_file(path: Path) -> ModuleType:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path} from {Path.cwd()}: {error.strerror}.") from None
    # Named for its place and content, so that it shadows no other module and an edited file is never found stale.
    name = f"{path.stem.replace('.', '_')}_{hashlib.sha256(bytes(path.resolve()) + source).hexdigest()[:12]}"
    if name not in sys.modules:
        _search_first(path.resolve().parent)
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path.resolve())
        try:
            exec(compile(source, module.__file__, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _import_module(name: str) -> ModuleType:
    if not all(part.isidentifier() for part in name.split(".")):
        raise UsageError(f"{name!r} is neither a module's name nor a path that ends in .py.")
    _search_first(Path.cwd())
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise UsageError(
            f"There is no module {name!r} in {Path.cwd()} or installed for {sys.executable}. "
            "Install it, or give its file as path/file.py:NAME."
        ) from None


def _search_first(folder: Path) -> None:
    """Let the user's code import its neighbours, as it could if Python ran it."""
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()


@contextmanager
def _explaining_import_failures(location: str) -> Iterator[None]:
    """Failures that one line explains. Any other exception is the user's own, and keeps its traceback."""
    try:
        yield
    except SyntaxError as error:
        raise UsageError(f"Cannot import {location}: {error.msg} ({error.filename}, line {error.lineno}).") from None
    except ModuleNotFoundError as error:
        frame = [each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith("<")][-1]
        raise UsageError(
            f"Cannot import {location}: {error} ({frame.filename}, line {frame.lineno}). Install it for "
            f"{sys.executable}, or run `trivet serve` in the model's own environment."
        ) from None
    except SystemExit as error:
        raise UsageError(
            f"{location} exited ({error.code}) while it was being imported. "
            'Put the code that runs it as a script under `if __name__ == "__main__":`.'
        ) from None
