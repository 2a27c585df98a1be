"""Compiles hot loops with numba, and keeps the results in the user's cache folder."""

from __future__ import annotations

import functools
import hashlib
import logging
import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

from trivet.contract.errors import UsageError

Function = TypeVar("Function", bound=Callable[..., Any])


def cache_folder() -> Path:
    """`TRIVET_CACHE`, or the platform's cache folder. Everything in it can be made again."""
    return _writable(Path(os.environ.get("TRIVET_CACHE") or platformdirs.user_cache_dir("trivet")).expanduser())


@functools.cache
def _writable(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UsageError(
            f"Trivet keeps its compiled code in {folder}, which cannot be written: {error.strerror or error}. "
            "Set TRIVET_CACHE to a folder that can."
        ) from None
    return folder


def kernel(**numba_options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with a cache. Division by zero gives infinity, as in NumPy, which saves a test in every loop."""

    def compile_lazily(function: Function) -> Function:
        # numba reads the folder as it decorates, so the user's own kernels keep theirs.
        config: Any = numba.config
        users_folder = config.CACHE_DIR
        config.CACHE_DIR = str(cache_folder() / "compiled" / _source_digest(function.__module__))
        try:
            dispatcher = numba.njit(cache=True, error_model="numpy", **numba_options)(function)
        finally:
            config.CACHE_DIR = users_folder
        _save_in_turn(dispatcher._cache)
        return cast(Function, dispatcher)

    return compile_lazily


def _save_in_turn(cache: Any) -> None:
    """numba takes no lock, so two processes could file different signatures of a function under one name."""
    save = cache.save_overload

    def save_locked(*arguments: Any) -> None:
        import filelock

        with filelock.FileLock(cache_folder() / "compiled.lock"):
            save(*arguments)

    cache.save_overload = save_locked


@functools.cache
def _source_digest(module: str) -> str:
    """Covers the modules that this one imports: numba would not notice a change to their kernels or constants."""
    source = Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
    imported = re.findall(r"^from (trivet\.(?!contract)[\w.]+) import", source, re.MULTILINE)
    return hashlib.sha256("".join([source, *map(_source_digest, imported)]).encode()).hexdigest()[:16]


class _ExplainTheWait(event.Listener):
    explained = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.explained and compiling.data["dispatcher"].py_func.__module__.startswith("trivet."):
            self.explained = True
            logging.getLogger("trivet").warning(
                "Compiling the physics and camera loops for this machine. Later runs find them in %s.", cache_folder()
            )

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _ExplainTheWait())
