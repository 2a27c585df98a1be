"""What a condition is, and how several make one."""

from __future__ import annotations

from typing import Protocol

from trivet.sim.world import World


class Condition(Protocol):
    def holds(self, world: World) -> bool: ...


class All:
    def __init__(self, *conditions: Condition) -> None:
        self.conditions = conditions

    def holds(self, world: World) -> bool:
        return all(condition.holds(world) for condition in self.conditions)


class Either(All):
    """At least one holds."""

    def holds(self, world: World) -> bool:
        return any(condition.holds(world) for condition in self.conditions)


class Not(All):
    """They do not all hold."""

    def holds(self, world: World) -> bool:
        return not super().holds(world)
