"""Finds the objects in which a policy could keep something: its attributes, closures and global variables."""

from __future__ import annotations

import functools
import socket
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from types import CellType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from trivet.policies.imports import is_installed
from trivet.policies.torch_models import attributes_of_module, is_module

_MOST_OBJECTS = 5_000
_MOST_ITEMS = 500
"""A policy's memory lies near its surface. Deeper down and in longer lists are layers, vocabularies and data."""
_SCALARS = frozenset({int, float, complex, bool, str, bytes, type(None)})
_POLICY_METHODS = ("predict", "infer", "select_action", "get_action", "predict_action")
_LIVE_CONNECTIONS = (socket.socket, threading.Thread, subprocess.Popen)


def is_scalar(value: Any) -> bool:
    return type(value) in _SCALARS


def reachable_from(model: Any) -> Iterator[tuple[str, Any]]:
    """Each object once, nearest first, with the name of the variable that leads to it."""
    seen, waiting = {id(model): model}, deque([("the policy", model)])
    while waiting:
        name, value = waiting.popleft()
        yield name, value
        for inner_name, inner in _parts(name, value):
            if not is_scalar(inner) and id(inner) not in seen and len(seen) < _MOST_OBJECTS:
                seen[id(inner)] = inner
                waiting.append((inner_name, inner))


def torch_modules_of(model: Any) -> list[Any]:
    return [value for _, value in reachable_from(model) if is_module(value)] if "torch.nn" in sys.modules else []


def variables_of(value: Any) -> dict[str, Any] | None:
    """An object's attributes, or the global variables that a function uses. None for what is a library's business."""
    if isinstance(value, FunctionType):
        names = _names_in(value.__code__) if _is_users_file(value.__code__.co_filename) else None
        return None if names is None else {name: value.__globals__[name] for name in names if name in value.__globals__}
    if isinstance(value, ModuleType | type):
        if not _is_users_module(value.__module__ if isinstance(value, type) else value.__name__):
            return None
        return {name: each for name, each in vars(value).items() if name[:2] != "__" or name == "__call__"}
    if is_module(value):
        return attributes_of_module(value)
    kind: type = type(value)
    if not _is_open_to_us(kind):
        return None
    found = dict(vars(value)) if kind.__dictoffset__ else {}
    found |= {name: getattr(value, name) for name in _slots(kind) if hasattr(value, name)}
    # Its state is shared with something that runs on by itself, and could not be put back.
    return None if any(issubclass(type(each), _LIVE_CONNECTIONS) for each in found.values()) else found


def _parts(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    kind = type(value)
    yield from (variables_of(value) or {}).items()
    if issubclass(kind, dict | list | tuple | deque):
        if len(value) <= _MOST_ITEMS:
            yield from ((name, item) for item in list(value.values() if isinstance(value, dict) else value))
    elif kind is CellType:
        yield from ((name, content) for content in cell_contents(value))
    elif kind is MethodType:
        yield from ((name, value.__self__), (name, value.__func__))
    elif kind in (staticmethod, classmethod):
        yield name, value.__func__
    elif kind is functools.partial:
        yield from ((name, value.func), (name, value.args), (name, value.keywords))
    elif kind is FunctionType:
        yield name, getattr(value, "__wrapped__", None)
        if _is_users_file(value.__code__.co_filename):
            yield from zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
            yield from ((name, value.__defaults__), (name, value.__kwdefaults__), (name, vars(value)))
    elif issubclass(kind, type):
        yield from ((name, base) for base in value.__bases__)
    elif _is_users_module(kind.__module__):
        yield name, kind


def cell_contents(cell: CellType) -> list[Any]:
    """The value of a closure's variable, or nothing if it has none yet."""
    try:
        return [cell.cell_contents]
    except ValueError:
        return []


@functools.lru_cache(maxsize=4096)
def _names_in(code: CodeType) -> tuple[str, ...]:
    nested = (name for each in code.co_consts if isinstance(each, CodeType) for name in _names_in(each))
    return (*code.co_names, *nested)


@functools.lru_cache(maxsize=4096)
def _is_open_to_us(kind: type) -> bool:
    is_a_policy = any(hasattr(kind, method) for method in _POLICY_METHODS)
    return kind is SimpleNamespace or is_a_policy or _is_users_module(kind.__module__)


@functools.lru_cache(maxsize=4096)
def _slots(kind: type) -> tuple[str, ...]:
    members = (each for base in kind.__mro__ if "__slots__" in vars(base) for each in vars(base).items())
    return tuple(name for name, member in members if isinstance(member, MemberDescriptorType))


def _is_users_module(name: Any) -> bool:
    if name == "__main__":
        return True
    file = getattr(sys.modules.get(name), "__file__", None) if isinstance(name, str) else None
    return isinstance(file, str) and _is_users_file(file)


@functools.lru_cache(maxsize=4096)
def _is_users_file(name: str) -> bool:
    return not name.startswith("<frozen") and not is_installed(Path(name).absolute())
