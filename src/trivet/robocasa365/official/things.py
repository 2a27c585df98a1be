"""RoboCasa's objects, buttons and moving parts, as the task model's things."""

from __future__ import annotations

import itertools
import math
import re
from dataclasses import dataclass, replace

import numpy as np

from trivet.kitchen.geometry.regions import Box
from trivet.robocasa365.official.scene_tree import HINGE
from trivet.robocasa365.official.world import OfficialWorld
from trivet.sim.pose import Array, Pose
from trivet.tasks.things import Body, Handle, Mechanism, Movable
from trivet.tasks.world import World

HANDLE_NAMES = ("_handle(_main)?$", "_handle_", "_main$")
"""From the surest. The second is of a handle that is a model of its own."""


@dataclass(frozen=True, eq=False)
class OfficialItem(Body):
    """A loose object, which is known by its bounding box."""

    bounds_m: Array
    """The lowest and the highest corner, in its own frame."""

    @property
    def size_m(self) -> Array:
        return self.bounds_m[1] - self.bounds_m[0]

    @property
    def radius_m(self) -> float:
        return math.hypot(*self.size_m[:2]) / 2

    @property
    def outline_m(self) -> Array:
        return np.array(list(itertools.product(*self.bounds_m.T)))

    def distance_m(self, point: Array, world: World) -> float:
        local = world.pose(self.name).inverse().apply(point)
        return math.dist(local, local.clip(*self.bounds_m))

    def box_at(self, pose: Pose) -> Box:
        (x, y, _), (width, depth, height) = self.bounds_m.mean(axis=0), self.size_m
        return Box(pose.advanced((x, y, self.bounds_m[0, 2])), (width, depth, height))

    def contains(self, other: Movable, world: World) -> bool:
        box = self.box_at(world.pose(self.name))
        pose = box.pose.inverse() @ world.pose(other.name)
        is_over = box.distance_m(other.position(world)) < 0
        # A round thing's bounding box can reach below the floor that it lies on.
        return bool(is_over and pose.position[2] > 0 and pose.apply(other.outline_m)[:, 2].min() < box.size[2])


def find_mechanism(joint: str, world: OfficialWorld) -> Mechanism:
    """As it stands now. Its handle only marks the place that distances are measured to."""
    tree = world.tree
    turns, axis, anchor, (low, high) = (
        tree.arrays[f"jnt_{field}"][tree.joints[joint]] for field in ("type", "axis", "pos", "range")
    )
    pose, start = world.pose(joint), world.joint(joint)
    centres = [world.geom_pose(geom).position for geom in handle_geoms(joint, world)] or [pose.apply(anchor)]
    handle = Handle(tuple(pose.inverse().apply(np.mean(centres, axis=0))), across=(1, 0, 0))
    # RoboCasa counts a joint whose range starts below zero from its other end.
    limits = (high, low) if low < 0 else (low, high)
    unmoved = Mechanism(joint, turns == HINGE, axis, limits, pose, handle, start, tuple(anchor))
    return replace(unmoved, world_from_rest=unmoved.pose_at(-start))


def solid_geoms(name: str, world: OfficialWorld) -> list[int]:
    return list(np.flatnonzero(world.tree.geoms(name) & world.tree.solid).tolist())


def handle_geoms(joint: str, world: OfficialWorld) -> list[int]:
    """Those that RoboCasa's names mark as the grip. A part that has no such name is held anywhere."""
    geoms, names = solid_geoms(joint, world), world.tree.geom_names
    for mark in HANDLE_NAMES:
        if marked := [geom for geom in geoms if re.search(mark, names[geom])]:
            return marked
    return geoms
