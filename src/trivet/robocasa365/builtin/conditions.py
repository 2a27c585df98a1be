"""The tests that success rules and stages are made of. Positions are of body origins."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from trivet.kitchen.fixtures.cabinets import Drawer
from trivet.kitchen.fixtures.fixture import Button, Fixture
from trivet.kitchen.fixtures.hot_drinks import CoffeeMachine
from trivet.kitchen.fixtures.mixers import Blender
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Burner
from trivet.kitchen.furnishing import Item
from trivet.kitchen.regions import Region
from trivet.sim.mechanisms import Mechanism
from trivet.sim.mobile_base import ROOT
from trivet.sim.panda import GRIP_SITE
from trivet.sim.pose import Array, Pose
from trivet.sim.world import World


class Condition(Protocol):
    def holds(self, world: World) -> bool: ...


def position_of(thing: Item | Mechanism | Button, world: World) -> Array:
    """For a mechanism, that of its handle."""
    if isinstance(thing, Button):
        return thing.world_from_face.position
    pose = world.pose(thing.name)
    return pose.position if isinstance(thing, Item) else pose.apply(thing.handle.position)


def _apart_m(first: Array, second: Array) -> float:
    """Seen from above."""
    return math.dist(first[:2], second[:2])


@dataclass(frozen=True)
class Away:
    """The gripper is further than this."""

    thing: Item | Button
    distance_m: float = 0.25

    def holds(self, world: World) -> bool:
        return math.dist(world.site_position(GRIP_SITE), position_of(self.thing, world)) > self.distance_m


@dataclass(frozen=True)
class Reached:
    """The gripper is within 7 cm of one of them: of an item's bounding box, a handle or a button."""

    things: Sequence[Item | Mechanism | Button]

    def holds(self, world: World) -> bool:
        grip = world.site_position(GRIP_SITE)
        return any(self._gap_m(thing, grip, world) < 0.07 for thing in self.things)

    @staticmethod
    def _gap_m(thing: Item | Mechanism | Button, grip: Array, world: World) -> float:
        if not isinstance(thing, Item):
            return math.dist(grip, position_of(thing, world))
        pose = world.pose(thing.name)
        return math.hypot(*np.maximum(np.abs((grip - pose.position) @ pose.rotation) - thing.shape.size_m / 2, 0))


@dataclass(frozen=True)
class Pinched:
    """Both fingers touch it."""

    item: Item

    def holds(self, world: World) -> bool:
        return world.contacts.pinched(self.item.name)


@dataclass(frozen=True)
class On:
    """It touches one of the supports."""

    item: Item
    supports: Sequence[Fixture | Mechanism | Item]

    def holds(self, world: World) -> bool:
        return any(world.contacts.touching(self.item.name, support.name) for support in self.supports)


@dataclass(frozen=True)
class In:
    """The two touch, and are near enough seen from above: by default, within 0.7 of the receptacle's radius."""

    item: Item
    receptacle: Item
    within_m: float | None = None

    def holds(self, world: World) -> bool:
        apart_m = _apart_m(position_of(self.item, world), position_of(self.receptacle, world))
        near = apart_m < (self.within_m or 0.7 * self.receptacle.shape.horizontal_radius_m)
        return near and world.contacts.touching(self.item.name, self.receptacle.name)


@dataclass(frozen=True)
class Inside:
    """Every corner of its bounding box is in one region.

    The official test has a slack of 0.05 divided by the length of the region's edge. `exactly` allows 2 cm instead.
    """

    item: Item
    regions: Sequence[Region]
    exactly: bool = False

    def holds(self, world: World) -> bool:
        corners = self.item.box_at(world.pose(self.item.name)).corners
        for region in self.regions:
            box = region.placed(world.pose(region.body))
            size = np.array(box.size)
            slack_m = 0.02 if self.exactly else 0.05 / size
            if (np.abs((corners - box.centre) @ box.pose.rotation) <= size / 2 + slack_m).all():
                return True
        return False


@dataclass(frozen=True)
class Upright:
    item: Item

    def holds(self, world: World) -> bool:
        return max(map(abs, world.pose(self.item.name).roll_pitch_rad)) < math.radians(15)


@dataclass(frozen=True)
class Open:
    """Each is at least this far across its range."""

    mechanisms: Sequence[Mechanism]
    fraction: float = 0.9

    def holds(self, world: World) -> bool:
        return all(mechanism.fraction(world) >= self.fraction for mechanism in self.mechanisms)


@dataclass(frozen=True)
class Shut:
    """Each is at most this far across its range."""

    mechanisms: Sequence[Mechanism]
    fraction: float = 0.005

    def holds(self, world: World) -> bool:
        return all(mechanism.fraction(world) <= self.fraction for mechanism in self.mechanisms)


@dataclass(frozen=True)
class Moved:
    """One of them has gone a tenth of its range from where it started."""

    mechanisms: Sequence[Mechanism]

    def holds(self, world: World) -> bool:
        return any(abs(each.fraction(world) - each.fraction_at(each.start)) > 0.1 for each in self.mechanisms)


@dataclass(frozen=True)
class PulledOut:
    drawer: Drawer

    def holds(self, world: World) -> bool:
        return self.drawer.opening(world) >= 0.95


@dataclass(frozen=True)
class SwitchedOn:
    appliance: Fixture

    def holds(self, world: World) -> bool:
        return bool(self.appliance.memory["on"])


@dataclass(frozen=True)
class Unlit:
    burner: Burner

    def holds(self, world: World) -> bool:
        return not self.burner.lit(world)


@dataclass(frozen=True)
class Running:
    sink: Sink

    def holds(self, world: World) -> bool:
        return self.sink.running(world)


@dataclass(frozen=True)
class LidOn:
    blender: Blender

    def holds(self, world: World) -> bool:
        return self.blender.lid_is_on(world)


@dataclass(frozen=True)
class UnderSpout:
    mug: Item
    machine: CoffeeMachine

    def holds(self, world: World) -> bool:
        mug, spot = position_of(self.mug, world), self.machine.cup_spot.position
        return _apart_m(mug, spot) < 0.04 and abs(mug[2] - spot[2]) < 0.1


@dataclass(frozen=True)
class StandingAt:
    base: Pose
    within_m: float = 0.2

    def holds(self, world: World) -> bool:
        return _apart_m(world.pose(ROOT).position, self.base.position) <= self.within_m


@dataclass(frozen=True)
class Facing:
    base: Pose

    def holds(self, world: World) -> bool:
        return math.cos(world.pose(ROOT).yaw_rad - self.base.yaw_rad) >= 0.98
