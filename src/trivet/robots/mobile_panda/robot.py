"""Drives and reads the robot of `model` in a compiled model."""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from trivet.compiled import kernel
from trivet.robots.mobile_panda.control import (
    ARM,
    DOFS,
    LEFT_FINGER,
    RIGHT_FINGER,
    TORSO,
    WholeBodyTargets,
    WholeBodyViews,
    control_step,
)
from trivet.robots.mobile_panda.model import BASE_SITE, JOINTS
from trivet.robots.panda import FINGERS, GRIP_SITE, HAND, ROOT
from trivet.sim.linalg import multiply
from trivet.sim.native import mju_mat2quat
from trivet.sim.pose import Array, Pose
from trivet.sim.proximity import Proximity
from trivet.sim.shortlist import new_shortlist

HOME_RAD = np.array([-0.01612974, -1.03446714, -0.02397936, -2.27550888, 0.03932365, 1.51639493, 0.69615947])
HOME_NOISE_RAD = 0.02
"""The standard deviation of each arm joint at the start of an episode."""
_HOME_FINGER_M = 0.020833
READINGS = {"ee_pose": slice(0, 9), "base_pose": slice(9, 16), "ee_target": slice(16, 23)}
"""Poses are xyz and xyzw, the grip's and its target's in the base frame. The two fingers follow the grip's."""


class MobilePanda:
    """RoboCasa365's robot.

    Poses are as they stood at the start of the last physics step, which is what the official simulator reports.
    """

    root, hand, fingers = ROOT, HAND, FINGERS

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self.model, self.data = model, data
        first = model.joint(JOINTS[0])
        dofs = slice(first.dofadr[0], first.dofadr[0] + DOFS)
        first_actuator = model.actuator(JOINTS[0]).id
        grip, base = model.site(GRIP_SITE), model.site(BASE_SITE)
        self._views = WholeBodyViews(
            qpos=data.qpos[first.qposadr[0] :][:DOFS],
            qvel=data.qvel[dofs],
            ctrl=data.ctrl[first_actuator:][:DOFS],
            qfrc_bias=data.qfrc_bias[dofs],
            cdof=data.cdof[dofs],
            inertia=data.M,
            inertia_rows=model.M_rowadr[dofs],
            centre_of_mass=data.subtree_com[model.body(ROOT).id],
            grip_position=data.site_xpos[grip.id],
            grip_rotation=data.site_xmat[grip.id].reshape(3, 3),
            grip_motion=data.cvel[grip.bodyid[0]],
            base_position=data.site_xpos[base.id],
            base_rotation=data.site_xmat[base.id].reshape(3, 3),
            base_motion=data.cvel[base.bodyid[0]],
        )
        self._proximity, self._shortlist = Proximity(model, data), new_shortlist(model, data)
        self.targets = WholeBodyTargets(np.zeros(3), np.eye(3), HOME_RAD.copy(), np.zeros(1), np.zeros(1))
        self.qpos, self.qvel = self._views.qpos, self._views.qvel
        """In the order of `model.JOINTS`."""

    def reset(self, arm_rad: ArrayLike = HOME_RAD) -> None:
        """Pose the robot at rest. The arm is drawn back toward these angles for the whole episode."""
        self.qpos[:] = self.qvel[:] = 0.0
        self.qpos[ARM:LEFT_FINGER] = self.targets.posture_rad[:] = arm_rad
        self.qpos[LEFT_FINGER], self.qpos[RIGHT_FINGER] = _HOME_FINGER_M, -_HOME_FINGER_M
        mujoco.mj_forward(self.model, self.data)
        grip = self.base_from_grip
        self.targets.grip_position[:], self.targets.grip_rotation[:] = grip.position, grip.rotation
        self.targets.torso_m[0], self.targets.finger_m[0] = 0.0, 0.02

    def step(self, action: Array) -> None:
        """Apply 12 finite values for 50 ms."""
        values = np.array(action, dtype=np.float64)  # A read-only or strided array would be compiled for anew.
        self._proximity.before_step()
        addresses = self.model._address, self.data._address
        control_step(*addresses, values, self._views, self.targets, self._proximity.shapes, self._shortlist)

    def readings(self) -> Array:
        """`READINGS` says what is where."""
        views, targets = self._views, self.targets
        grip, base = (views.grip_position, views.grip_rotation), (views.base_position, views.base_rotation)
        return _read(*grip, *base, targets.grip_position, targets.grip_rotation, self.qpos)

    @property
    def world_from_grip(self) -> Pose:
        return Pose(self._views.grip_position.copy(), self._views.grip_rotation.copy())

    @property
    def world_from_base(self) -> Pose:
        return Pose(self._views.base_position.copy(), self._views.base_rotation.copy())

    @property
    def base_from_grip(self) -> Pose:
        views = self._views
        offset = views.grip_position - views.base_position
        return Pose(offset @ views.base_rotation, views.base_rotation.T @ views.grip_rotation)

    @property
    def base_from_target(self) -> Pose:
        return Pose(self.targets.grip_position.copy(), self.targets.grip_rotation.copy())

    @property
    def arm_rad(self) -> Array:
        return self.qpos[ARM:LEFT_FINGER].copy()

    @property
    def fingers_m(self) -> Array:
        return self.qpos[LEFT_FINGER:].copy()

    @property
    def half_opening_m(self) -> float:
        return (abs(self.qpos.item(LEFT_FINGER)) + abs(self.qpos.item(RIGHT_FINGER))) / 2

    @property
    def commanded_half_opening_m(self) -> float:
        return float(self.targets.finger_m[0])

    @property
    def torso_m(self) -> float:
        return float(self.qpos[TORSO])


@kernel()
def _read(
    grip_position: Array,
    grip_rotation: Array,
    base_position: Array,
    base_rotation: Array,
    target_position: Array,
    target_rotation: Array,
    qpos: Array,
) -> Array:
    row, position, rotation = np.empty(23), np.zeros(3), np.empty((3, 3))
    for axis in range(3):
        for k in range(3):
            position[axis] += base_rotation[k, axis] * (grip_position[k] - base_position[k])
    multiply(base_rotation.T.copy(), grip_rotation, rotation)
    _write_pose(position, rotation, row)
    row[7], row[8] = qpos[LEFT_FINGER], qpos[RIGHT_FINGER]
    _write_pose(base_position, base_rotation, row[9:])
    _write_pose(target_position, target_rotation, row[16:])
    return row


@kernel()
def _write_pose(position: Array, rotation: Array, xyz_xyzw: Array) -> None:
    wxyz = np.empty(4)
    mju_mat2quat(wxyz.ctypes.data, rotation.ctypes.data)
    for axis in range(3):
        xyz_xyzw[axis] = position[axis]
    for axis in range(4):
        xyz_xyzw[3 + axis] = wxyz[(axis + 1) % 4] * (1 if wxyz[0] >= 0 else -1)
