"""Copies of a policy's variables, to find which have changed and to put them back. Weights are never copied."""

from __future__ import annotations

import random
import sys
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from types import CellType, FunctionType
from typing import Any

import numpy as np

from trivet.policies.object_graph import cell_contents, is_scalar, reachable_from, variables_of
from trivet.policies.torch_models import is_module, is_plain_tensor, overwrite_tensor

_ARRAY_BYTES = 16 << 20
"""For all the arrays of one snapshot, nearest first."""
_LONGEST_CONTAINER = 20_000
_PACKAGES_OF_PLAIN_DATA = {"builtins", "collections", "itertools", "jax", "jaxlib", "numpy", "scipy", "torch", "trivet"}

ABSENT = object()
_WHOLE = object()
"""The key of a holder that has no parts, such as a list or an array."""

Key = tuple[int, Any]
"""Identifies a variable: its holder's id, and its name or key there."""


@dataclass(frozen=True, eq=False)
class Variable:
    """One place in which something can be kept, with a value that it had."""

    name: str
    holder: Any
    key: Any
    value: Any

    def restore(self) -> None:
        _write(self.holder, self.key, self.value)

    @property
    def present_value(self) -> Any:
        return (_read(self.holder) or {}).get(self.key, ABSENT)

    @property
    def has_changed(self) -> bool:
        return not _same(self.value, self.present_value, whole=self.key is _WHOLE)


class Snapshot:
    def __init__(self, model: Any) -> None:
        self._holders: dict[int, tuple[str, Any, dict[Any, Any]]] = {}
        self._reached: dict[int, Any] = {}
        room = _ARRAY_BYTES
        for name, holder in reachable_from(model):
            self._reached[id(holder)] = holder
            size = _array_bytes(holder)
            if size <= room and (contents := _read(holder)) is not None:
                self._holders[id(holder)] = name, holder, contents
                room -= size

    def reaches(self, holder: Any) -> bool:
        return id(holder) in self._reached

    @property
    def is_partial(self) -> bool:
        """Whether it found an iterator, whose position cannot be copied."""
        return any(map(is_iterator, self._reached.values()))

    def changes(self) -> dict[Key, Variable]:
        """The variables that differ now, with the values that they had."""
        found = {}
        for name, holder, before in self._holders.values():
            now = _read(holder)
            for key in before.keys() | now.keys() if now is not None else ():
                value = before.get(key, ABSENT)
                if not _same(value, (now or {}).get(key, ABSENT), whole=key is _WHOLE):
                    is_attribute = isinstance(key, str) and not isinstance(holder, dict | CellType)
                    found[id(holder), key] = Variable(key if is_attribute else name, holder, key, value)
        return found

    def restore(self) -> None:
        restore(self.changes().values())


def restore(variables: Iterable[Variable]) -> None:
    for variable in variables:
        variable.restore()


def is_iterator(value: Any) -> bool:
    return hasattr(type(value), "__next__") and not hasattr(type(value), "write")


def is_random_state(value: Any) -> bool:
    """A random generator or a JAX key. It changes with every draw, but remembers nothing of an episode."""
    if isinstance(value, random.Random | np.random.Generator | np.random.RandomState) or _is_torch_generator(value):
        return True
    is_array = isinstance(value, np.ndarray) or type(value).__module__.startswith("jax")
    dtype = str(getattr(value, "dtype", "")) if is_array else ""
    return dtype.startswith("key<") or (dtype == "uint32" and value.shape == (2,))


def is_costly(value: Any) -> bool:
    """Whether it holds a model or a library's object, which a policy may load when it first needs it, and keep."""
    waiting, size = [value], 0
    seen: set[int] = set()
    while waiting and len(seen) < _LONGEST_CONTAINER:
        part = waiting.pop()
        if is_scalar(part) or id(part) in seen:
            continue
        seen.add(id(part))
        size += _array_bytes(part)
        if isinstance(part, dict | list | tuple):
            waiting += part.values() if isinstance(part, dict) else part
        elif is_module(part) or size > _ARRAY_BYTES:
            return True
        elif (variables := variables_of(part)) is not None:
            waiting += variables.values()
        elif callable(part) or type(part).__module__.partition(".")[0] not in _PACKAGES_OF_PLAIN_DATA:
            return True
    return False


def _array_bytes(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    return int(value.numel() * value.element_size()) if is_plain_tensor(value) else 0


def _is_torch_generator(value: Any) -> bool:
    return "torch.nn" in sys.modules and type(value) is sys.modules["torch"].Generator


def _read(holder: Any) -> dict[Any, Any] | None:
    """A shallow copy of what it holds, or None if it holds nothing that can be put back."""
    kind = type(holder)
    if issubclass(kind, dict | list | deque | set):
        if len(holder) > _LONGEST_CONTAINER:
            return None
        return dict(holder) if isinstance(holder, dict) else {_WHOLE: list(holder)}
    if kind is CellType:
        return dict(zip(["cell_contents"], cell_contents(holder), strict=False))
    if kind is np.ndarray:
        return {_WHOLE: holder.copy()} if holder.flags.writeable and not holder.dtype.hasobject else None
    if is_plain_tensor(holder):
        return {_WHOLE: holder.detach().clone()}
    if issubclass(kind, np.random.Generator):
        return {_WHOLE: _GeneratorState(holder.bit_generator.state)}
    if issubclass(kind, np.random.RandomState) or _is_torch_generator(holder):
        return {_WHOLE: _GeneratorState(holder.get_state())}
    if kind is random.Random:
        return {_WHOLE: _GeneratorState(holder.getstate())}
    return variables_of(holder)


def _write(holder: Any, key: Any, value: Any) -> None:
    if isinstance(value, _GeneratorState):
        value.put_into(holder)
    elif isinstance(holder, CellType):
        holder.cell_contents = None if value is ABSENT else value
    elif key is _WHOLE and isinstance(holder, np.ndarray):
        holder[...] = value
    elif key is _WHOLE and is_plain_tensor(holder):
        overwrite_tensor(holder, value)
    elif key is _WHOLE:
        holder.clear()
        holder.update(value) if isinstance(holder, set) else holder.extend(value)
    elif isinstance(holder, dict | FunctionType):
        names = holder if isinstance(holder, dict) else holder.__globals__
        names.pop(key, None) if value is ABSENT else names.__setitem__(key, value)
    else:
        # A frozen dataclass refuses `setattr`, whereas a class and a torch module need their own.
        setter: Any = type(holder) if isinstance(holder, type) or is_module(holder) else object
        if value is not ABSENT:
            setter.__setattr__(holder, key, value)
        elif key in (variables_of(holder) or ()):
            setter.__delattr__(holder, key)


def _same(a: Any, b: Any, *, whole: bool = False) -> bool:
    """`whole` is for the copies that `_read` makes. Any other value is the same only if it is the very same object."""
    if a is b:
        return True
    if type(a) is not type(b):
        return False
    if not whole:
        return (is_scalar(a) or isinstance(a, np.generic)) and bool(a == b)
    if isinstance(a, list):
        return len(a) == len(b) and all(map(_same, a, b))
    if isinstance(a, np.ndarray):
        return a.shape == b.shape and a.tobytes() == b.tobytes()
    return (
        is_plain_tensor(a) and a.shape == b.shape and a.device == b.device and bool((a.eq(b) | a.ne(a) & b.ne(b)).all())
    )


@dataclass(frozen=True, eq=False)
class _GeneratorState:
    """Never the same as another, so that it is always put back: comparing would cost more."""

    state: Any

    def put_into(self, generator: Any) -> None:
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = self.state
        elif isinstance(generator, random.Random):
            generator.setstate(self.state)
        else:
            generator.set_state(self.state)
