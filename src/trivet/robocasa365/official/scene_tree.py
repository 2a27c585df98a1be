"""RoboCasa's compiled scene, under the names that the task model and the skills use."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

from trivet.robots.mobile_panda.model import JOINTS
from trivet.robots.panda import FINGERS, FLANGE, GRIP_SITE, HAND, ROOT
from trivet.sim.contacts import Mask, geoms_below
from trivet.sim.pose import Pose, rotation_matrix

SPAWN = "robot0_base"
"""The body that the base's joints start from."""
_ROBOT_BODIES = {
    ROOT: "mobilebase0_base",
    FLANGE: "robot0_right_hand",
    HAND: "gripper0_right_right_gripper",
    GRIP_SITE: "gripper0_right_eef",
    FINGERS[0]: "gripper0_right_leftfinger",
    FINGERS[1]: "gripper0_right_rightfinger",
}
_ROBOT_JOINTS = (
    *(f"mobilebase0_joint_{name}" for name in ("mobile_forward", "mobile_side", "mobile_yaw", "torso_height")),
    *(f"robot0_joint{number}" for number in range(1, 8)),
    *(f"gripper0_right_finger_joint{number}" for number in (1, 2)),
)
FREE, HINGE = int(mujoco.mjtJoint.mjJNT_FREE), int(mujoco.mjtJoint.mjJNT_HINGE)


class SceneTree:
    """A fixture or an object names its root body, and a joint the body that it moves. The robot has Trivet's names."""

    def __init__(self, scene: Mapping[str, Any]) -> None:
        """`scene` is what `child.description.describe` returns."""
        self.arrays, self.solid = scene["arrays"], scene["solid"]
        bodies, self.joints, self.geom_ids, self.sites = (
            {name: index for index, name in enumerate(scene["names"][kind])}
            for kind in ("body", "joint", "geom", "site")
        )
        self.body_names = scene["names"]["body"]
        self.joint_names, self.geom_names = scene["names"]["joint"], scene["names"]["geom"]
        self.roots = {name: bodies[body] for name, body in scene["roots"].items()}
        """The body of each fixture and each object."""
        self.bodies = bodies | {name: int(self.arrays["jnt_bodyid"][index]) for name, index in self.joints.items()}
        self.bodies |= self.roots | {ours: bodies[theirs] for ours, theirs in _ROBOT_BODIES.items()}
        self.joints |= {ours: self.joints[theirs] for ours, theirs in zip(JOINTS, _ROBOT_JOINTS, strict=True)}
        self.geoms = functools.cache(self._find_geoms)

    def body_of_geom(self, geom: int) -> int:
        return int(self.arrays["geom_bodyid"][geom])

    def local_pose(self, kind: str, index: int) -> Pose:
        """Of a `geom` in its body, or of a `body` in its parent while its joints are at 0."""
        return Pose(self.arrays[f"{kind}_pos"][index], rotation_matrix(self.arrays[f"{kind}_quat"][index]))

    def _find_geoms(self, name: str) -> Mask:
        if name in self.bodies:
            return geoms_below(self.bodies[name], self.arrays["body_parentid"], self.arrays["geom_bodyid"])
        return np.arange(len(self.solid)) == self.geom_ids[name]
