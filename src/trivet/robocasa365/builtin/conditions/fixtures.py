"""The states of doors, drawers and appliances."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from trivet.kitchen.fixtures.cabinets import Drawer
from trivet.kitchen.fixtures.fixture import Fixture
from trivet.kitchen.fixtures.mixers import Blender
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Burner
from trivet.sim.mechanisms import Mechanism
from trivet.sim.world import MujocoWorld


@dataclass(frozen=True)
class Open:
    """Each is at least this far across its range."""

    mechanisms: Sequence[Mechanism]
    fraction: float = 0.9

    def holds(self, world: MujocoWorld) -> bool:
        return all(mechanism.fraction(world) >= self.fraction for mechanism in self.mechanisms)


@dataclass(frozen=True)
class Shut:
    """Each is at most this far across its range."""

    mechanisms: Sequence[Mechanism]
    fraction: float = 0.005

    def holds(self, world: MujocoWorld) -> bool:
        return all(mechanism.fraction(world) <= self.fraction for mechanism in self.mechanisms)


@dataclass(frozen=True)
class Moved:
    """One of them has gone a tenth of its range from where it started."""

    mechanisms: Sequence[Mechanism]

    def holds(self, world: MujocoWorld) -> bool:
        return any(abs(each.fraction(world) - each.fraction_at(each.start)) > 0.1 for each in self.mechanisms)


@dataclass(frozen=True)
class PulledOut:
    drawer: Drawer

    def holds(self, world: MujocoWorld) -> bool:
        return self.drawer.opening(world) >= 0.95


@dataclass(frozen=True)
class SwitchedOn:
    appliance: Fixture

    def holds(self, world: MujocoWorld) -> bool:
        return bool(self.appliance.memory["on"])


@dataclass(frozen=True)
class Running:
    sink: Sink

    def holds(self, world: MujocoWorld) -> bool:
        return self.sink.running(world)


@dataclass(frozen=True)
class LidOn:
    blender: Blender

    def holds(self, world: MujocoWorld) -> bool:
        return self.blender.lid_is_on(world)


@dataclass(frozen=True)
class Lit:
    burner: Burner

    def holds(self, world: MujocoWorld) -> bool:
        return self.burner.lit(world)


@dataclass(frozen=True)
class SpoutAt:
    sink: Sink
    side: Literal["left", "centre", "right"]

    def holds(self, world: MujocoWorld) -> bool:
        return self.sink.spout_side(world) == self.side
