"""How far doors, drawers and knobs have moved."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from trivet.tasks.arguments import checked_condition
from trivet.tasks.things import Mechanism
from trivet.tasks.world import World


@checked_condition
@dataclass(frozen=True)
class Open:
    """Each of the mechanisms, or of a fixture's doors, is at least this far across its range."""

    mechanisms: Sequence[Mechanism]
    fraction: float = 0.9

    def holds(self, world: World) -> bool:
        return all(mechanism.fraction(world) >= self.fraction for mechanism in self.mechanisms)


@checked_condition
@dataclass(frozen=True)
class Shut:
    """Each of the mechanisms, or of a fixture's doors, is at most this far across its range."""

    mechanisms: Sequence[Mechanism]
    fraction: float = 0.005

    def holds(self, world: World) -> bool:
        return all(mechanism.fraction(world) <= self.fraction for mechanism in self.mechanisms)


@checked_condition
@dataclass(frozen=True)
class Moved:
    """One of the mechanisms has gone a tenth of its range from where it started."""

    mechanisms: Sequence[Mechanism]

    def holds(self, world: World) -> bool:
        return any(abs(each.fraction(world) - each.fraction_at(each.start)) > 0.1 for each in self.mechanisms)
