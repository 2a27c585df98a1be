"""How a task is declared: a function that arranges a kitchen and returns the goal in it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from trivet.contract.errors import UsageError
from trivet.kitchen.fixtures.fixture import Button
from trivet.kitchen.sampling.furnishing import Item
from trivet.kitchen.sampling.layout import Layout
from trivet.robocasa365.builtin.conditions.tracking import Condition, collect
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.sim.mechanisms import Mechanism
from trivet.skills.path_follower import Motion

if TYPE_CHECKING:
    from trivet.robocasa365.builtin.expert.kitchen_expert import KitchenExpert


@dataclass(frozen=True)
class Goal:
    instruction: str
    handled: Sequence[Item | Mechanism | Button]
    """What the robot is meant to touch, in the order that it is needed."""
    success: Sequence[Condition]
    """The official rule: all of them hold at the end of one step."""
    stages: Sequence[Condition]
    """One for each of the task's stages but the last, which is success itself."""
    solve: Callable[[KitchenExpert], Motion[None]]
    strict: Sequence[Condition] = ()
    """What the instruction asks for beyond the official rule."""
    located: bool = False
    """Whether the instruction says where to look. If not, a camera must see the first thing to be handled."""

    def __post_init__(self) -> None:
        for name in ("handled", "success", "stages", "strict"):
            given = getattr(self, name)
            if not isinstance(given, Iterable):
                raise UsageError(f"A goal's `{name}` is a list, not one {type(given).__name__}. Put it in brackets.")
            # A generator would be empty from its second use, and all of no conditions hold.
            object.__setattr__(self, name, list(given))
        collect([*self.success, *self.stages, *self.strict])


@dataclass(frozen=True)
class KitchenTask:
    name: str
    stages: tuple[str, ...]
    arrange: Callable[[Staging], Goal]
    suits: Callable[[Layout], bool]

    def check(self, goal: Goal) -> None:
        """Raise `UsageError` unless this task could be scored by what its function returned."""
        if not isinstance(goal, Goal):
            raise UsageError(f"{self.name} must return a Goal, not {goal!r}.")
        if len(goal.stages) != len(self.stages) - 1:
            raise UsageError(
                f"{self.name} names {len(self.stages)} stages, so its goal needs a condition for each of the first "
                f"{len(self.stages) - 1}. It has {len(goal.stages)}."
            )
        if not goal.success:
            raise UsageError(f"{self.name} has no condition in `success`, so doing nothing would solve it. Add one.")
        if not goal.handled and not goal.located:
            raise UsageError(f"{self.name} has nothing in `handled` for a camera to see. Add it, or set located=True.")


def task(
    stages: str, suits: Callable[[Layout], bool] = lambda layout: True
) -> Callable[[Callable[[Staging], Goal]], KitchenTask]:
    """Declare the task that the function is named after. Spaces separate the names of its stages."""
    names = tuple(stages.split()) if isinstance(stages, str) else ()
    if not names:
        raise UsageError('@task needs the names of the stages in one string, as in @task("grasped placed").')
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"Two stages are named {repeated[0]!r}. Tell them apart, as in placed_mug and placed_bowl.")

    def declare(arrange: Callable[[Staging], Goal]) -> KitchenTask:
        return KitchenTask(arrange.__name__.title().replace("_", ""), names, arrange, suits)

    return declare
