"""Where loose things are. Positions are of body origins."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trivet.kitchen.fixtures.fixture import Button, Fixture
from trivet.kitchen.fixtures.hot_drinks import CoffeeMachine
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Burner, Stove
from trivet.kitchen.fixtures.toaster import Toaster
from trivet.kitchen.geometry.regions import Region
from trivet.kitchen.sampling.furnishing import Item
from trivet.sim.mechanisms import Mechanism
from trivet.sim.pose import Array
from trivet.sim.world import MujocoWorld

_BURNER_ORDER = ("rear left", "rear right", "front left", "front right", "centre")


def position_of(thing: Item | Mechanism | Button, world: MujocoWorld) -> Array:
    """For a mechanism, that of its handle."""
    if isinstance(thing, Button):
        return thing.world_from_face.position
    pose = world.pose(thing.name)
    return pose.position if isinstance(thing, Item) else pose.apply(thing.handle.position)


def flat_distance_m(first: Array, second: Array) -> float:
    """Seen from above."""
    return math.dist(first[:2], second[:2])


@dataclass(frozen=True)
class On:
    """It touches one of the supports."""

    item: Item
    supports: Sequence[Fixture | Mechanism | Item]

    def holds(self, world: MujocoWorld) -> bool:
        return any(world.contacts.touching(self.item.name, support.name) for support in self.supports)


@dataclass(frozen=True)
class In:
    """The two touch, and are near enough seen from above: by default, within 0.7 of the receptacle's radius."""

    item: Item
    receptacle: Item
    within_m: float | None = None

    def holds(self, world: MujocoWorld) -> bool:
        apart_m = flat_distance_m(position_of(self.item, world), position_of(self.receptacle, world))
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

    def holds(self, world: MujocoWorld) -> bool:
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

    def holds(self, world: MujocoWorld) -> bool:
        return max(map(abs, world.pose(self.item.name).roll_pitch_rad)) < math.radians(15)


@dataclass(frozen=True)
class UnderSpout:
    mug: Item
    machine: CoffeeMachine

    def holds(self, world: MujocoWorld) -> bool:
        mug, spot = position_of(self.mug, world), self.machine.cup_spot.position
        return flat_distance_m(mug, spot) < 0.04 and abs(mug[2] - spot[2]) < 0.1


@dataclass(frozen=True)
class Contained:
    """Its middle is over the receptacle's mouth, and some of it is below the rim. No official rule asks this."""

    item: Item
    receptacle: Item

    def holds(self, world: MujocoWorld) -> bool:
        shape, cavity = self.receptacle.shape, self.receptacle.shape.cavity
        assert cavity, f"The {self.receptacle.label} is not hollow."
        pose = world.pose(self.receptacle.name).advanced(shape.base_m).inverse() @ world.pose(self.item.name)
        lowest_m = pose.apply(self.item.shape.outline_m)[:, 2].min()
        (x, y, _), (length, width, _) = np.abs(pose.position), shape.size_m / 2
        is_over = math.hypot(x, y) < width if shape.is_round_vessel else x < length and y < width
        return bool(is_over and 0 < lowest_m < cavity.rim_m)


@dataclass(frozen=True)
class HoldsOne:
    """Exactly one of the items is `In` it."""

    receptacle: Item
    items: Sequence[Item]

    def holds(self, world: MujocoWorld) -> bool:
        return sum(In(item, self.receptacle).holds(world) for item in self.items) == 1


@dataclass(frozen=True)
class Near:
    """At most this far from one of the others, seen from above."""

    item: Item
    others: Sequence[Item]
    within_m: float

    def holds(self, world: MujocoWorld) -> bool:
        here = position_of(self.item, world)
        return any(flat_distance_m(here, position_of(other, world)) <= self.within_m for other in self.others)


@dataclass(frozen=True)
class Gathered:
    """The outsider is further from one of the items than 1.5 times the widest gap between them."""

    items: Sequence[Item]
    outsider: Item

    def holds(self, world: MujocoWorld) -> bool:
        points, other = [position_of(item, world) for item in self.items], position_of(self.outsider, world)
        spread_m = max(itertools.starmap(math.dist, itertools.combinations(points, 2)))
        return 1.5 * spread_m < max(math.dist(point, other) for point in points)


@dataclass(frozen=True)
class Shelved:
    """`Inside` the space above one of a fridge's shelves, with its origin in the lower 90%. It need not touch."""

    item: Item
    shelves: Sequence[Region]

    def holds(self, world: MujocoWorld) -> bool:
        z = position_of(self.item, world)[2]
        boxes = {shelf: shelf.placed(world.pose(shelf.body)) for shelf in self.shelves}
        level = [shelf for shelf, box in boxes.items() if 0 <= z - box.pose.position[2] <= 0.9 * box.size[2]]
        return Inside(self.item, level).holds(world)


@dataclass(frozen=True)
class InSlot:
    """It touches the floor of one of the toaster's slots."""

    item: Item
    toaster: Toaster

    def holds(self, world: MujocoWorld) -> bool:
        return any(world.contacts.touching(self.item.name, floor) for floor in self.toaster.slot_floors)


@dataclass(frozen=True)
class OnBurner:
    """It touches the stove, less than this far from the middle of one of the burners."""

    item: Item
    stove: Stove
    burners: Sequence[Burner]
    within_m: float = 0.08

    def holds(self, world: MujocoWorld) -> bool:
        here = position_of(self.item, world)
        near = any(flat_distance_m(here, burner.pose.position) < self.within_m for burner in self.burners)
        return near and world.contacts.touching(self.item.name, self.stove.name)


@dataclass(frozen=True)
class Heated:
    """It is within 0.15 m of a lit burner. If one is named, that is the first such, from rear left to centre."""

    item: Item
    stove: Stove
    burner: Burner | None = None

    def holds(self, world: MujocoWorld) -> bool:
        lit = [each for each in self.stove.burners if each.lit(world)]
        under = [each for each in lit if OnBurner(self.item, self.stove, [each], 0.15).holds(world)]
        first = min(under, key=lambda each: _BURNER_ORDER.index(each.label), default=None)
        return first is not None and self.burner in (None, first)


@dataclass(frozen=True)
class UnderWater:
    """The water runs, and passes the item's origin within this distance: by default, the item's own radius."""

    item: Item
    sink: Sink
    within_m: float | None = None

    def holds(self, world: MujocoWorld) -> bool:
        here, outlet = position_of(self.item, world), self.sink.outlet(world)
        near = flat_distance_m(here, outlet) < (self.within_m or self.item.shape.horizontal_radius_m)
        return bool(near and here[2] < outlet[2] and self.sink.running(world))
