"""How several conditions make one."""

from __future__ import annotations

from trivet.tasks.arguments import refuse_truth
from trivet.tasks.conditions.tracking import Condition, ask, collect
from trivet.tasks.world import World


class All:
    """Every one of the conditions holds, as in `All(In(apple, bowl), Away(apple))`."""

    def __init__(self, *conditions: Condition) -> None:
        collect(conditions)
        self.conditions = conditions

    __bool__ = refuse_truth

    def holds(self, world: World) -> bool:
        return all(ask(condition, world) for condition in self.conditions)


class Either(All):
    """At least one of the conditions holds."""

    def holds(self, world: World) -> bool:
        return any(ask(condition, world) for condition in self.conditions)


class Not(All):
    """The conditions do not all hold."""

    def holds(self, world: World) -> bool:
        return not super().holds(world)
