"""Where the robot is, and what its hand is doing."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trivet.kitchen.fixtures.fixture import Button
from trivet.kitchen.sampling.furnishing import Item
from trivet.robocasa365.builtin.conditions.items import flat_distance_m, position_of
from trivet.robots.mobile_panda.model import ROOT
from trivet.robots.panda import FINGERS, GRIP_SITE, HAND
from trivet.sim.mechanisms import Mechanism
from trivet.sim.pose import Array, Pose
from trivet.sim.world import MujocoWorld


@dataclass(frozen=True)
class Away:
    """The gripper is further than this."""

    thing: Item | Button
    distance_m: float = 0.25

    def holds(self, world: MujocoWorld) -> bool:
        return math.dist(world.site_position(GRIP_SITE), position_of(self.thing, world)) > self.distance_m


@dataclass(frozen=True)
class Reached:
    """The gripper is within 7 cm of one of them: of an item's bounding box, a handle or a button."""

    things: Sequence[Item | Mechanism | Button]

    def holds(self, world: MujocoWorld) -> bool:
        grip = world.site_position(GRIP_SITE)
        return any(self._gap_m(thing, grip, world) < 0.07 for thing in self.things)

    @staticmethod
    def _gap_m(thing: Item | Mechanism | Button, grip: Array, world: MujocoWorld) -> float:
        if not isinstance(thing, Item):
            return math.dist(grip, position_of(thing, world))
        pose = world.pose(thing.name)
        return math.hypot(*np.maximum(np.abs((grip - pose.position) @ pose.rotation) - thing.shape.size_m / 2, 0))


@dataclass(frozen=True)
class Pinched:
    """Both fingers touch it."""

    item: Item

    def holds(self, world: MujocoWorld) -> bool:
        return world.contacts.pinched(self.item.name)


@dataclass(frozen=True)
class StandingAt:
    base: Pose
    within_m: float = 0.2

    def holds(self, world: MujocoWorld) -> bool:
        return flat_distance_m(world.pose(ROOT).position, self.base.position) <= self.within_m


@dataclass(frozen=True)
class Facing:
    base: Pose

    def holds(self, world: MujocoWorld) -> bool:
        return math.cos(world.pose(ROOT).yaw_rad - self.base.yaw_rad) >= 0.98


@dataclass(frozen=True)
class Touched:
    """By any part of the gripper."""

    item: Item

    def holds(self, world: MujocoWorld) -> bool:
        return world.contacts.touching(HAND, self.item.name)


@dataclass(frozen=True)
class Grasped:
    """The official test, which one touch passes as long as the fingers are not wide open."""

    item: Item

    def holds(self, world: MujocoWorld) -> bool:
        return all(world.joint(finger) < 0.035 for finger in FINGERS) and Touched(self.item).holds(world)
