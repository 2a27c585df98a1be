"""How a task is declared: a function that arranges a kitchen and returns the goal in it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from trivet.kitchen.fixtures.fixture import Button
from trivet.kitchen.furnishing import Item
from trivet.kitchen.layout import Layout
from trivet.robocasa365.builtin.conditions import Condition
from trivet.robocasa365.builtin.staging import Staging
from trivet.sim.mechanisms import Mechanism
from trivet.skills.pilot import Motion

if TYPE_CHECKING:
    from trivet.robocasa365.builtin.cook import Cook


@dataclass(frozen=True)
class Goal:
    instruction: str
    handled: Sequence[Item | Mechanism | Button]
    """What the robot is meant to touch, in the order that it is needed."""
    success: Sequence[Condition]
    """The official rule: all of them hold at the end of one step."""
    stages: Sequence[Condition]
    """One for each of the task's stages but the last, which is success itself."""
    solve: Callable[[Cook], Motion[None]]
    strict: Sequence[Condition] = ()
    """What the instruction asks for beyond the official rule."""
    located: bool = False
    """Whether the instruction says where to look. If not, a camera must see the first thing to be handled."""


@dataclass(frozen=True)
class KitchenTask:
    name: str
    stages: tuple[str, ...]
    arrange: Callable[[Staging], Goal]
    suits: Callable[[Layout], bool]


def task(
    stages: str, suits: Callable[[Layout], bool] = lambda layout: True
) -> Callable[[Callable[[Staging], Goal]], KitchenTask]:
    """Declare the task that the function is named after. Spaces separate the names of its stages."""

    def declare(arrange: Callable[[Staging], Goal]) -> KitchenTask:
        return KitchenTask(arrange.__name__.title().replace("_", ""), tuple(stages.split()), arrange, suits)

    return declare
