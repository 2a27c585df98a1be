"""What one episode asks of the robot."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from trivet.contract.errors import UsageError
from trivet.tasks.arguments import described
from trivet.tasks.conditions.tracking import Condition, ask, collect
from trivet.tasks.things import Thing
from trivet.tasks.world import World

SuiteExpert = TypeVar("SuiteExpert")


@dataclass(frozen=True)
class Goal(Generic[SuiteExpert]):
    """The instruction of one episode, the rule that scores it, and the expert's way of doing it.

    Args:
        instruction: What the policy is told.
        handled: What the robot is meant to touch, in the order that it is needed.
        success: The conditions that must all hold at the end of one step.
        stages: A condition for each of the task's stages. If the last has none, it is success itself.
        solve: Given the suite's expert, yields its actions. Without it, only other policies can run.
        strict: What the instruction asks for beyond `success`. It is recorded, and does not affect the outcome.
        located: Whether the instruction says where to look. If not, a camera must see the first thing in `handled`.
        slots: The words of a built-in task's instruction that vary, by the names that `--instructions` knows them by.

    Example:
        Goal(
            "Put the apple in the bowl.",
            handled=[apple],
            success=[In(apple, bowl), Away(apple)],
            stages=[Pinched(apple), In(apple, bowl)],
            solve=lambda cook: cook.put(apple, bowl),
        )
    """

    instruction: str
    handled: Sequence[Thing]
    success: Sequence[Condition]
    stages: Sequence[Condition]
    solve: Callable[[SuiteExpert], Iterator[Any]] | None = None
    strict: Sequence[Condition] = ()
    located: bool = False
    slots: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("handled", "success", "stages", "strict"):
            given = getattr(self, name)
            if not isinstance(given, Iterable):
                raise UsageError(f"A goal's `{name}` is a list, not one {type(given).__name__}. Put it in brackets.")
            # A generator would be empty from its second use, and all of no conditions hold.
            object.__setattr__(self, name, list(given))
        for thing in self.handled:
            if isinstance(thing, type) or not hasattr(thing, "distance_m"):
                raise UsageError(f"A goal's `handled` lists items, fixtures and their parts, not {described(thing)}.")
        # To handle a fixture is to handle its doors. They come after it, so that each stays a part of its own.
        with_doors = (each for thing in self.handled for each in (thing, *(getattr(thing, "closures", None) or ())))
        object.__setattr__(self, "handled", list({id(each): each for each in with_doors}.values()))
        collect([*self.success, *self.stages, *self.strict])

    def is_met(self, world: World) -> bool:
        return all(ask(condition, world) for condition in self.success)

    def is_strictly_met(self, world: World) -> bool:
        return self.is_met(world) and all(ask(condition, world) for condition in self.strict)
