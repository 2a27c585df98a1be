"""RoboCasa's simulation as the task model sees it, from what the child measured at the end of a step."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from trivet.robocasa365.official.scene_tree import SceneTree
from trivet.robots.panda import FINGERS, FLANGE, GRIP_SITE, HAND, ROOT
from trivet.robots.world import forces_between, forces_by_part
from trivet.sim.contacts import between
from trivet.sim.pose import Array, Pose

Measured = Mapping[str, Any]
"""What `child.description.measure` returns."""
_SITE_FROM_HAND = Pose.at((0, 0, 0), math.pi / 2).rotation
"""robosuite's controller steers the grip site, which is turned a quarter from the hand."""


class OfficialWorld:
    """Implements `trivet.tasks.world.World`. The robot is its own `Manipulator`."""

    root, hand, fingers = ROOT, HAND, FINGERS

    def __init__(self, tree: SceneTree, measured: Measured) -> None:
        self.tree, self.measured = tree, measured
        self.divide_into([])

    @property
    def robot(self) -> OfficialWorld:
        return self

    def divide_into(self, parts: Sequence[str]) -> None:
        """A geom belongs to the last of these that contains it, or else to its fixture, object or part of the robot."""
        self._parts = list(dict.fromkeys(["the room", *self.tree.roots, ROOT, HAND, *FINGERS, *parts]))
        self._part_of_geom = np.zeros(len(self.tree.solid), np.intp)
        for index, name in enumerate(self._parts[1:], start=1):
            self._part_of_geom[self.tree.geoms(name)] = index
        self.update(self.measured)

    def update(self, measured: Measured) -> None:
        self.measured = measured
        pairs = self._part_of_geom[measured["contacts"]].tolist()
        self._pressing = forces_by_part(forces_between(pairs, measured["normal_forces_n"].tolist()), self._parts)

    def pose(self, body: str) -> Pose:
        return self.pose_of(self.tree.bodies[body])

    def pose_of(self, body: int) -> Pose:
        return Pose(self.measured["xpos"][body], self.measured["xmat"][body].reshape(3, 3))

    def geom_pose(self, geom: int) -> Pose:
        return self.pose_of(self.tree.body_of_geom(geom)) @ self.tree.local_pose("geom", geom)

    def site_position(self, name: str) -> Array:
        site, arrays = self.tree.sites[name], self.tree.arrays
        return self.pose_of(arrays["site_bodyid"][site]).apply(arrays["site_pos"][site])

    def speeds(self, free_body: str) -> tuple[float, float]:
        arrays = self.tree.arrays
        (first,) = arrays["jnt_dofadr"][arrays["jnt_bodyid"] == self.tree.bodies[free_body]]
        velocity = self.measured["qvel"][first : first + 6]
        return math.hypot(*velocity[:3]), math.hypot(*velocity[3:])

    def joint(self, name: str) -> float:
        return float(self.measured["qpos"][self.tree.arrays["jnt_qposadr"][self.tree.joints[name]]])

    def touching(self, first: str, second: str) -> bool:
        return bool(between(self.measured["contacts"], self.tree.geoms(first), self.tree.geoms(second)).any())

    def pressing_on(self, part: str) -> Mapping[str, float]:
        return self._pressing.get(part, {})

    @property
    def world_from_grip(self) -> Pose:
        return Pose(self.pose(GRIP_SITE).position, self.pose(FLANGE).rotation)

    @property
    def base_from_target(self) -> Pose:
        """Where the controller is taking the grip."""
        return Pose(self.measured["target_position"], self.measured["target_rotation"] @ _SITE_FROM_HAND)

    @property
    def half_opening_m(self) -> float:
        return sum(abs(self.joint(finger)) for finger in FINGERS) / 2

    @property
    def commanded_half_opening_m(self) -> float:
        return float(self.measured["finger_target_m"])
