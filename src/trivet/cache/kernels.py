"""Keeps what numba has compiled, in place of numba's own cache.

That one shares an index between processes without a lock, runs whatever bytes it finds, needs a folder that it can
write, and misses a change to any file but the function's own. RoboCasa's interpreter imports this module too.
"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any, cast

import llvmlite
import numba
import numpy as np
from numba.core import caching, serialize

from trivet.cache.entries import entry_path, read_entry, write_entry

_TOOLCHAIN = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__)
_SETTINGS_THAT_CHANGE_THE_CODE = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")


def keep_compiled(dispatcher: Any, folder: Path, source_digest: str) -> None:
    """Gives a jitted function, which must not be a closure, a cache in `folder`.

    `source_digest` stands for all the source that its compiled code depends on. Anything that is not jitted, as
    with NUMBA_DISABLE_JIT, is left alone.
    """
    if numba.extending.is_jitted(dispatcher):
        cast(Any, dispatcher)._cache = _KernelCache(dispatcher.py_func, folder, source_digest)


class _KernelCache(caching.NullCache):
    """Has one entry for each signature and processor."""

    def __init__(self, function: Any, folder: Path, source_digest: str) -> None:
        if function.__closure__:
            raise TypeError(f"{function.__qualname__} cannot be cached: its source does not say what it closes over.")
        self._function, self._folder, self._source_digest = function, folder, source_digest

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        data = read_entry(self._path(sig, target_context.codegen()))
        if data is None:
            return None
        return numba.core.compiler.CompileResult._rebuild(target_context, *serialize.loads(data))

    def save_overload(self, sig: Any, cres: Any) -> None:
        # Such code holds addresses that mean nothing to another process.
        if not cres.library.has_dynamic_globals and not cres.lifted:
            write_entry(self._path(sig, cres.codegen), serialize.dumps(cres._reduce()))

    def _path(self, signature: Any, codegen: Any) -> Path:
        function = self._function
        place = function.__module__, function.__qualname__, function.__code__.co_firstlineno
        settings = [getattr(numba.config, name) for name in _SETTINGS_THAT_CHANGE_THE_CODE]
        inputs = place, self._source_digest, signature, codegen.magic_tuple(), settings, _TOOLCHAIN
        return entry_path(self._folder, function.__code__.co_name.strip("<>"), *inputs)
