"""Keeps an episode's conditions up to date, however a task's own code has wrapped them.

A task may hide an `Ever` in an attribute or a closure, where no search would find it. So conditions are collected as
the task's function makes them, and one that remembers is brought up to date before it answers.
"""

from __future__ import annotations

import contextlib
import copy
import functools
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, Protocol, Self

import numpy as np

from trivet.contract.errors import UsageError
from trivet.tasks.world import World

_COLLECTING: ContextVar[Tracker | None] = ContextVar("collecting", default=None)
_TRACKERS: weakref.WeakValueDictionary[int, Tracker] = weakref.WeakValueDictionary()
"""By the id of the world that each watches, so that a condition can find its tracker from the argument of `holds`."""


class Condition(Protocol):
    """Anything that can say whether it is true of the world as it stands."""

    def holds(self, world: World) -> bool: ...


class Remembering(ABC):
    """A condition that depends on earlier steps. It belongs to the episode whose task's function made it."""

    memory: dict[str, Any]
    """JSON data, which is recorded and hashed with the episode's state."""

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        made = super().__new__(cls)
        declared = getattr(cls, "memory", None)  # On the class, it would be one memory for all episodes.
        vars(made)["memory"] = copy.deepcopy(declared) if isinstance(declared, dict) else {}
        if tracker := _COLLECTING.get():
            tracker.remembering[id(made)] = made
        return made

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.holds, cls.update = _once_updated(cls.holds), _once_a_step(cls.update)  # type: ignore[method-assign]

    @abstractmethod
    def update(self, world: World) -> None:
        """Called once after each control step."""

    @abstractmethod
    def holds(self, world: World) -> bool: ...


def is_built_in(definition: Any) -> bool:
    """Whether Trivet itself defines this class or function."""
    return str(definition.__module__).startswith("trivet.")


def collect(conditions: Iterable[Condition]) -> None:
    """Check that these are conditions, and have the episode that is being arranged ask a user's own on every step."""
    for condition in conditions:
        if isinstance(condition, type) or not callable(getattr(condition, "holds", None)):
            raise UsageError(
                f"{condition!r} is not a condition, which is an object with holds(world). "
                "Combine conditions with All, Either and Not, as in All(first, second)."
            )
        if hasattr(condition, "update") and not isinstance(condition, Remembering):
            raise UsageError(
                f"{type(condition).__name__} has an `update` that nothing would call. "
                "Derive it from Remembering, in trivet.robocasa365.builtin.conditions."
            )
        if (tracker := _COLLECTING.get()) and not is_built_in(type(condition)):
            tracker.own[id(condition)] = condition


def ask(condition: Condition, world: World) -> bool:
    """Whether it holds. A user's own condition may count its calls, so one answer serves for the whole step."""
    if (tracker := _TRACKERS.get(id(world))) and id(condition) in tracker.own:
        return tracker.answer(condition, world)
    return condition.holds(world)


class Tracker:
    """The conditions of one episode that need attention on every step.

    They are kept by `id`, since a user's classes may be unhashable, or equal by value.
    """

    def __init__(self, task: str) -> None:
        self.remembering: dict[int, Remembering] = {}
        self.own: dict[int, Condition] = {}
        """Those of classes that are not Trivet's."""
        self._task = task
        self._answers: dict[int, bool] = {}
        self._shared: dict[int, str] = {}
        """The attributes of each own condition that other episodes have too."""
        self._in_step = False
        self._updated: set[int] = set()
        self._updating: list[Remembering] = []
        self._forwarded: set[int] = set()
        """Those whose `update` another condition has called in this step."""
        self._first_forwarded: set[int] | None = None

    @contextlib.contextmanager
    def collecting(self) -> Iterator[None]:
        token = _COLLECTING.set(self)
        try:
            yield
        finally:
            _COLLECTING.reset(token)

    def watch(self, world: World) -> None:
        """From now on, what is asked about this world is answered for this episode."""
        self._world = world  # While this is kept, no other object can take the world's id.
        _TRACKERS[id(world)] = self

    def note_shared_with(self, other: Tracker) -> None:
        """Conditions that both episodes have must not change, or one episode would decide another's verdict."""
        self._shared = {key: _attributes(each) for key, each in self.own.items() if key in other.own}

    def start(self) -> None:
        """Ask the own conditions about the start, which is not a step that anything remembers."""
        self._visit(self._world, already_updated=set(self.remembering))

    def step(self) -> None:
        """Call it once after each control step, before asking anything."""
        self._visit(self._world, already_updated=set())
        if self._first_forwarded is None:
            self._first_forwarded = self._forwarded
        for key in self._forwarded ^ self._first_forwarded:
            raise UsageError(
                f"{self._task} calls `update` of its {type(self.remembering[key]).__name__} on only some steps, but "
                "Trivet calls it on all. Remove the call. To count only some steps, write Ever(when, condition)."
            )

    def answer(self, condition: Condition, world: World) -> bool:
        key, name = id(condition), type(condition).__name__
        if key not in self._answers:
            answer: Any = condition.holds(world)
            is_number = isinstance(answer, int | np.generic | np.ndarray) and np.size(answer) == 1
            if not is_number or np.asarray(answer).dtype.kind not in "biu" or answer not in (0, 1):
                raise UsageError(f"In {self._task}, {name}.holds must return True or False, not {answer!r}.")
            self._answers[key] = bool(answer)
            if key in self._shared and _attributes(condition) != self._shared[key]:
                raise self._made_elsewhere(condition)
        return self._answers[key]

    def bring_up_to_date(self, condition: Remembering, world: World) -> None:
        if id(condition) not in self.remembering:
            raise self._made_elsewhere(condition)
        if self._in_step and id(condition) not in self._updated:
            self._updated.add(id(condition))
            self._updating.append(condition)
            try:
                condition.update(world)
            finally:
                self._updating.pop()

    def takes_over_update(self, condition: Remembering, world: World) -> bool:
        """Whether this call of `update` is another condition's, which would make it the second of the step."""
        if not self._in_step or (self._updating and self._updating[-1] is condition):
            return False
        self.bring_up_to_date(condition, world)
        self._forwarded.add(id(condition))
        return True

    def _visit(self, world: World, already_updated: set[int]) -> None:
        self._in_step, self._updated, self._answers, self._forwarded = True, already_updated, {}, set()
        try:
            for remembering in self.remembering.values():
                self.bring_up_to_date(remembering, world)
            for condition in self.own.values():
                self.answer(condition, world)
        finally:
            self._in_step = False

    def _made_elsewhere(self, condition: Condition) -> UsageError:
        return UsageError(
            f"{self._task} uses a condition that remembers, {type(condition).__name__}, which was not made for this "
            "episode. Make it in the task's function: not at the top of a module, in `holds` or in `solve`."
        )


def _attributes(condition: Condition) -> str:
    return repr(object.__getstate__(condition))


def _once_updated(holds: Callable[..., bool]) -> Any:
    @functools.wraps(holds)
    def guarded(self: Remembering, world: World) -> bool:
        if tracker := _TRACKERS.get(id(world)):
            tracker.bring_up_to_date(self, world)
        return holds(self, world)

    return guarded


def _once_a_step(update: Callable[..., None]) -> Any:
    @functools.wraps(update)
    def guarded(self: Remembering, world: World) -> None:
        tracker = _TRACKERS.get(id(world))
        if not (tracker and tracker.takes_over_update(self, world)):
            update(self, world)

    return guarded
