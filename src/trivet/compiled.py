"""Compiles hot loops with numba, and keeps the results in the user's cache folder."""

from __future__ import annotations

import functools
import importlib.metadata
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from trivet.cache.folder import cache_folder
from trivet.cache.kernels import keep_compiled
from trivet.cache.sources import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

_MUJOCO_VERSION = importlib.metadata.version("mujoco")
"""Kernels have the values of its enumerations built in."""


def kernel(**numba_options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with a cache. Division by zero gives infinity, as in NumPy, which saves a test in every loop."""

    def compile_lazily(function: Function) -> Function:
        dispatcher = numba.njit(error_model="numpy", **numba_options)(function)
        keep_compiled(dispatcher, cache_folder() / "compiled", source_digest(function.__module__) + _MUJOCO_VERSION)
        return cast(Function, dispatcher)

    return compile_lazily


def always_the_same_types(dispatcher: Function) -> Function:
    """Spares a kernel that Python calls the check of its arguments' types, which is slow for tuples of arrays."""
    compiled = None

    @functools.wraps(dispatcher, updated=())
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        compiled = compiled or cast(Any, dispatcher).compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return cast(Function, call)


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
