"""How several conditions make one."""

from __future__ import annotations

from trivet.robocasa365.builtin.conditions.tracking import Condition, ask, collect
from trivet.sim.world import MujocoWorld


class All:
    def __init__(self, *conditions: Condition) -> None:
        collect(conditions)
        self.conditions = conditions

    def holds(self, world: MujocoWorld) -> bool:
        return all(ask(condition, world) for condition in self.conditions)


class Either(All):
    """At least one holds."""

    def holds(self, world: MujocoWorld) -> bool:
        return any(ask(condition, world) for condition in self.conditions)


class Not(All):
    """They do not all hold."""

    def holds(self, world: MujocoWorld) -> bool:
        return not super().holds(world)
