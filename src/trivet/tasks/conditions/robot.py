"""Where the robot is, and what its hand is doing."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from trivet.sim.pose import Pose, flat_distance_m
from trivet.tasks.arguments import checked_condition
from trivet.tasks.things import Thing
from trivet.tasks.world import World, robot_parts


@checked_condition
@dataclass(frozen=True)
class Away:
    """The gripper is further than this from the thing."""

    thing: Thing
    distance_m: float = 0.25

    def holds(self, world: World) -> bool:
        return math.dist(world.robot.world_from_grip.position, self.thing.position(world)) > self.distance_m


@checked_condition
@dataclass(frozen=True)
class Reached:
    """The gripper is near enough to one of the things to take hold of it."""

    things: Sequence[Thing]
    within_m: float = 0.07

    def holds(self, world: World) -> bool:
        grip = world.robot.world_from_grip.position
        return any(thing.distance_m(grip, world) < self.within_m for thing in self.things)


@checked_condition
@dataclass(frozen=True)
class Touched:
    """Some part of the gripper touches the object."""

    item: Thing

    def holds(self, world: World) -> bool:
        return world.touching(world.robot.hand, self.item.name)


@checked_condition
@dataclass(frozen=True)
class Pinched:
    """Both fingers touch the object or, if `force_n` is given, press on it with more than that."""

    item: Thing
    force_n: float | None = None

    def holds(self, world: World) -> bool:
        if self.force_n is None:
            return all(world.touching(finger, self.item.name) for finger in world.robot.fingers)
        forces_n = world.pressing_on(self.item.name)
        return all(forces_n.get(finger, 0.0) > self.force_n for finger in world.robot.fingers)


@checked_condition
@dataclass(frozen=True)
class LetGo:
    """No part of the robot presses on the object."""

    item: Thing

    def holds(self, world: World) -> bool:
        return world.pressing_on(self.item.name).keys().isdisjoint(robot_parts(world))


@checked_condition
@dataclass(frozen=True)
class StandingAt:
    """The robot's base is at most this far from the pose, seen from above."""

    base: Pose
    within_m: float = 0.2

    def holds(self, world: World) -> bool:
        return flat_distance_m(world.pose(world.robot.root).position, self.base.position) <= self.within_m


@checked_condition
@dataclass(frozen=True)
class Facing:
    """The robot's base has the pose's heading, to within about 11 degrees."""

    base: Pose

    def holds(self, world: World) -> bool:
        return math.cos(world.pose(world.robot.root).yaw_rad - self.base.yaw_rad) >= 0.98
