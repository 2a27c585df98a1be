"""Reads the arguments that a task's author gives to conditions, the scene and the expert, by their annotations.

Where a list is wanted, one thing will do, and so will a fixture that has such things. Anything else that does not fit
is explained at the line that gave it, before it can fail deep inside a step.
"""

from __future__ import annotations

import collections.abc
import functools
import inspect
import numbers
import re
import sys
import types
import typing
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

from typing_extensions import get_protocol_members, is_protocol

from trivet.contract.errors import UsageError

Checked = TypeVar("Checked", bound=Callable[..., Any])

# By name, since most of these classes lie in the layers above.
_WORDS = {
    **dict.fromkeys(("Item", "Movable", "Boxed"), "an item in the scene, which scene.put makes of a shape"),
    **dict.fromkeys(("Thing", "Named"), "an item, a fixture or one of its parts"),
    **dict.fromkeys(("int", "float"), "a number"),
    "str": "text",
    "bool": "True or False",
    "KitchenObject": 'a shape, such as scene.shape("lemon")',
    "Fixture": "a fixture, such as scene.fixture(Sink)",
    "Mechanism": "a door, drawer, knob or lever",
    "Region": "a space in a fixture",
    "Pose": "a pose, such as burner.pose",
    "Box": "a surface, such as scene.counter_by(sink)",
    "Burner": "one of a stove's burners",
    "Button": "a button, such as microwave.start",
    "Place": "one of cook.places",
    "ToolPath": "one of cook.courses",
    "Condition": "a condition, such as In(apple, bowl)",
    "Generator": "a motion, such as cook.open(drawer)",
    "Sliding": "a drawer",
    "Tap": "a sink",
    "Hob": "a stove",
    "Lidded": "a blender",
    "Brewer": "a coffee machine",
    "Slotted": "a toaster",
    "Switched": "an appliance that has a switch",
}
_IN_A_FIXTURE = {
    "Mechanism": ("closures", "a fixture that opens"),
    "Region": ("spaces", "a fixture that holds things"),
    "Box": ("surfaces", "a fixture that holds things"),
    "Burner": ("burners", "a stove"),
}
"""The attribute in which a fixture has its things of that class, and what to call a fixture that has it."""


class _MisfitError(Exception):
    """Its argument is the value that did not fit."""


def checked(method: Checked) -> Checked:
    """For a method that a task's author calls."""
    return cast(Checked, _checking(method, None))


def checked_condition(kind: Checked) -> Checked:
    """For a class. Its constructor is checked, and so is its use with Python's own logic."""
    cast(Any, kind).__init__ = _checking(cast(Any, kind).__init__, cast(type, kind))
    cast(Any, kind).__bool__ = refuse_truth
    return kind


def refuse_truth(condition: object) -> NoReturn:
    """`first and second` would be just the second, and the task would ask for half of what it says."""
    raise UsageError(
        f"{_place(sys._getframe(1))}: Python's `and`, `or`, `not` and `if` do not work on a condition, such as "
        f"{type(condition).__name__}. Use All(first, second), Either or Not. To ask it now, call its holds(world)."
    )


def described(value: Any) -> str:
    """As a task's author would know it."""
    if isinstance(value, type):
        return f"the class {value.__name__} itself"
    if type(value).__name__ == "KitchenObject":
        return f"the shape of a {value.category.replace('_', ' ')}, which is not in the scene"
    if type(value).__name__ in ("Box", "Burner"):
        return f"the {value.label} burner" if hasattr(value, "label") else "a surface"
    if isinstance(value, list | tuple):
        return "a list" if value else "an empty list"
    if isinstance(label := getattr(value, "label", None), str):
        return f"the {label}"
    return repr(value) if value is None or isinstance(value, str | numbers.Number) else f"a {type(value).__name__}"


def _checking(function: Callable[..., Any], owner: type | None) -> Callable[..., Any]:
    signature = inspect.signature(function)
    # Late, since an annotation may name a class that is defined further down.
    hints = functools.cache(lambda: typing.get_type_hints(function, vars(sys.modules[(owner or function).__module__])))

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise _refusal(owner or function, signature, str(error)) from None
        for name, value in list(bound.arguments.items())[1:]:
            wanted = hints().get(name, Any)
            try:
                if signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL:
                    bound.arguments[name] = tuple(_read(each, wanted) for each in value)
                else:
                    bound.arguments[name] = _read(value, wanted)
            except _MisfitError as misfit:
                (given,) = misfit.args
                problem = f"`{name}` must be {_words(wanted)}. It was given {described(given)}{_advice(given, wanted)}"
                raise _refusal(owner or function, signature, problem) from None
        return function(*bound.args, **bound.kwargs)

    return call


def _refusal(called: Any, signature: inspect.Signature, problem: str) -> UsageError:
    usage = [str(each.replace(annotation=each.empty)) for each in list(signature.parameters.values())[1:]]
    usage = [re.sub("<function .*>", "...", each) for each in usage]
    return UsageError(f"{_place(sys._getframe(2))}: in {called.__name__}({', '.join(usage)}), {problem}.")


def _place(frame: types.FrameType) -> str:
    return f"{Path(frame.f_code.co_filename).name}, line {frame.f_lineno}"


def _advice(value: Any, wanted: Any) -> str:
    """For the mistakes that come most naturally."""
    names = {getattr(each, "__name__", "") for each in (wanted, *typing.get_args(wanted))}
    if isinstance(value, type) and hasattr(value, "closures"):
        return f". scene.fixture({value.__name__}) gives one, and scene.every({value.__name__}) all"
    if type(value).__name__ == "Box" and names & {"Named", "Region"}:
        return ". For any worktop, use On(item, scene.every(Counter))"
    if hasattr(type(value), "closures") and names & {"Movable", "Boxed"}:
        return ". Inside(item, fixture) and On(item, fixture) take a fixture, in that order"
    return ""


def _read(value: Any, wanted: Any) -> Any:
    if type(value) is wanted:
        return value
    origin, parts = typing.get_origin(wanted) or wanted, typing.get_args(wanted)
    if origin in (typing.Union, types.UnionType):
        for choice in parts:
            try:
                return _read(value, choice)
            except _MisfitError:
                continue
    elif origin is collections.abc.Sequence:
        return _read_list(value, parts[0])
    elif _fits(value, wanted):
        return value
    raise _MisfitError(value)


def _read_list(value: Any, wanted: Any) -> list[Any]:
    if _fits(value, wanted):
        return [value]
    if (
        wanted.__name__ in _IN_A_FIXTURE
        and (own := getattr(value, _IN_A_FIXTURE[wanted.__name__][0], None)) is not None
    ):
        return list(own)
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise _MisfitError(value)
    return [found for each in value for found in _read_list(each, wanted)]


def _fits(value: Any, wanted: Any) -> bool:
    origin, parts = typing.get_origin(wanted) or wanted, typing.get_args(wanted)
    if origin is typing.Literal:
        return value in parts
    if origin is type:
        return isinstance(value, type) and issubclass(value, parts[0].__bound__)
    if origin is tuple:
        return isinstance(value, collections.abc.Sized) and not isinstance(value, str) and len(value) == len(parts)
    if origin in (int, float):
        return isinstance(value, numbers.Real)
    if origin is Any or not isinstance(origin, type):
        return True
    if is_protocol(origin):
        own = getattr(value, "__dict__", ())
        return not isinstance(value, type) and all(
            name in own or hasattr(type(value), name) for name in _members(origin)
        )
    return isinstance(value, origin)


_members = functools.cache(get_protocol_members)


def _words(wanted: Any) -> str:
    origin, parts = typing.get_origin(wanted) or wanted, typing.get_args(wanted)
    if origin in (typing.Union, types.UnionType):
        listed = {typing.get_args(part)[0] for part in parts if typing.get_origin(part) is collections.abc.Sequence}
        kinds = [typing.get_args(part)[0] if typing.get_args(part) else part for part in parts if part not in listed]
        return ", or ".join(_words(kind) for kind in kinds if kind is not types.NoneType)
    if origin is collections.abc.Sequence:
        fixture = _IN_A_FIXTURE.get(parts[0].__name__)
        return f"{fixture[1] + ', or ' if fixture else ''}{_words(parts[0])}, or a list of them"
    if origin is typing.Literal:
        return " or ".join(map(repr, parts))
    if origin is type:
        return "a kind of fixture, such as Sink"
    if origin is tuple:
        return f"{len(parts)} numbers"
    return _WORDS.get(origin.__name__, f"a {origin.__name__}")
