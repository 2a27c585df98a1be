"""Drives and reads the robot of `mobile_base` in a compiled model."""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from trivet.sim.mobile_base import BASE_SITE, JOINTS, ROOT
from trivet.sim.panda import GRIP_SITE
from trivet.sim.pose import Array, Pose
from trivet.sim.proximity import Proximity
from trivet.sim.shortlist import new_shortlist
from trivet.sim.whole_body_control import ARM, DOFS, LEFT_FINGER, RIGHT_FINGER, TORSO, Targets, Views, control_step

HOME_RAD = np.array([-0.01612974, -1.03446714, -0.02397936, -2.27550888, 0.03932365, 1.51639493, 0.69615947])
HOME_NOISE_RAD = 0.02
"""The standard deviation of each arm joint at the start of an episode."""
_HOME_FINGER_M = 0.020833


class MobilePanda:
    """Poses are as they stood at the start of the last physics step, which is what the official simulator reports."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self.model, self.data = model, data
        first = model.joint(JOINTS[0])
        dofs = slice(first.dofadr[0], first.dofadr[0] + DOFS)
        first_actuator = model.actuator(JOINTS[0]).id
        grip, base = model.site(GRIP_SITE), model.site(BASE_SITE)
        self._views = Views(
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
        self.targets = Targets(np.zeros(3), np.eye(3), HOME_RAD.copy(), np.zeros(1), np.zeros(1))
        self.qpos, self.qvel = self._views.qpos, self._views.qvel
        """In the order of `mobile_base.JOINTS`."""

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
    def torso_m(self) -> float:
        return float(self.qpos[TORSO])
