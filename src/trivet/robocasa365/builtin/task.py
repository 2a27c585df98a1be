"""How a task is declared: a function that arranges a kitchen and returns the goal in it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from trivet.contract.environment import Stage
from trivet.contract.errors import UsageError
from trivet.kitchen.sampling.furnishing import Item
from trivet.kitchen.sampling.layout import Layout
from trivet.robocasa365.builtin.instructions import TEMPLATES
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.rules.rule import Rule
from trivet.sim.pose import Array
from trivet.tasks.goal import Goal

if TYPE_CHECKING:
    from trivet.robocasa365.builtin.expert.kitchen_expert import KitchenExpert


KitchenGoal = Goal["KitchenExpert"]


@dataclass(frozen=True)
class KitchenTask:
    """What `@task` makes of a function."""

    name: str
    stages: tuple[Stage, ...]
    arrange: Callable[[Staging], KitchenGoal]
    suits: Callable[[Layout], bool]

    def check(self, goal: KitchenGoal) -> None:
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
    stages: str | Sequence[Stage | str], suits: Callable[[Layout], bool] = lambda layout: True
) -> Callable[[Callable[[Staging], KitchenGoal]], KitchenTask]:
    """Declare a function that arranges a kitchen and returns a `Goal` to be the task that it is named after.

    Args:
        stages: The task's stages in order, as `Stage`s or as their names in one string. The last is success.
        suits: Says which layouts the task can be set in.

    Example:
        @task("grasped placed released")
        def plate_fruit(scene: Staging) -> Goal: ...
    """
    given = stages.split() if isinstance(stages, str) else stages if isinstance(stages, Sequence) else ()
    if not given or not all(isinstance(stage, Stage | str) for stage in given):
        raise UsageError('@task needs the names of the stages in one string, as in @task("grasped placed").')
    declared = tuple(map(Stage.of, given))
    names = [stage.name for stage in declared]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"Two stages are named {repeated[0]!r}. Tell them apart, as in placed_mug and placed_bowl.")

    def declare(arrange: Callable[[Staging], KitchenGoal]) -> KitchenTask:
        return KitchenTask(arrange.__name__.title().replace("_", ""), declared, arrange, suits)

    return declare


def goal_of(rule: Rule, solve: Callable[[KitchenExpert], Iterator[Array]], **slots: str) -> KitchenGoal:
    """For one of RoboCasa365's tasks. `slots` fill in its instruction.

    As in RoboCasa, a scene is kept whether or not a camera sees the work from where the robot starts.
    """
    return rule.goal(TEMPLATES[rule.task].format(**slots), solve=solve, located=True, slots=slots)


def listed(items: Sequence[Item]) -> str:
    """As in "apple and pear", with each kind once."""
    *others, last = dict.fromkeys(item.label for item in items)
    return f"{', '.join(others)} and {last}" if others else last
