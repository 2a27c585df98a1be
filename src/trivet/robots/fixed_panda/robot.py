"""Limits commands, drives the arm and reads it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from trivet.robots.fixed_panda.control import (
    HOME_RAD,
    SUBSTEPS,
    ArmTargets,
    ArmViews,
    aim_drives,
    begin_command,
    control_step,
)
from trivet.robots.panda import ARM_JOINTS, FINGER_TRAVEL_M, GRIP_SITE, HAND, PADS, ROOT
from trivet.sim.engines import Engine, MujocoEngine
from trivet.sim.pose import Array, Pose, rotation_matrix

STEP_SECONDS = 0.05
MAX_LINEAR_M_S = 0.15
MAX_ANGULAR_RAD_S = 0.6
MAX_JOINT_RAD_S = 0.8
FINGER_M_S = 0.05


class FixedPanda:
    """A Panda on a pedestal. The limits bound how fast its targets move, and promise nothing of the arm itself."""

    root, hand, fingers = ROOT, HAND, PADS

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, engine: Engine | None = None) -> None:
        self._model, self._data, self.engine = model, data, engine or MujocoEngine(model, data)
        first, drive, tool = model.joint(ARM_JOINTS[0]), model.actuator(ARM_JOINTS[0]).id, model.site(GRIP_SITE).id
        dofs = slice(first.dofadr[0], first.dofadr[0] + 9)
        self._views = ArmViews(
            qpos=data.qpos[first.qposadr[0] :][:9],
            ctrl=data.ctrl[drive:][:9],
            qfrc_bias=data.qfrc_bias[dofs],
            cdof=data.cdof[dofs],
            centre_of_mass=data.subtree_com[model.body(ROOT).id],
            tool_position=data.site_xpos[tool],
            tool_rotation=data.site_xmat[tool].reshape(3, 3),
            joint_range=model.jnt_range[first.id :][:7],
            drive_bias=model.actuator_biasprm[drive:][:7],
        )
        self.qpos, self.qvel = self._views.qpos, data.qvel[dofs]
        """Seven joints, then two fingers."""
        self.targets = ArmTargets(np.zeros(3), np.eye(3), np.zeros(7), np.zeros(1))

    def reset(self, arm_rad: Sequence[float] = HOME_RAD) -> None:
        """At rest and open."""
        self.qpos[:] = *arm_rad, FINGER_TRAVEL_M, -FINGER_TRAVEL_M
        self.qvel[:] = 0.0
        self.targets.joints_rad[:], self.targets.finger_m[0] = arm_rad, FINGER_TRAVEL_M
        mujoco.mj_kinematics(self._model, self._data)
        self._aim_at_tool()

    def aim_drives_to_hold(self) -> None:
        """Set the controls that keep the arm still against gravity, without stepping."""
        mujoco.mj_forward(self._model, self._data)
        aim_drives(begin_command(False, np.zeros(8)), self._views, self.targets)

    def move_tool(self, xyz_xyzw: Array, opening: float) -> None:
        """Steer toward a pose of the grip for one control step. `opening` runs from 0, closed, to 1."""
        targets, rates = self.targets, np.zeros(8)
        turn = Pose(xyz_xyzw[:3], rotation_matrix(xyz_xyzw[[6, 3, 4, 5]]) @ targets.tool_rotation.T).rotation_vector
        rates[:3] = _velocity(xyz_xyzw[:3] - targets.tool_position, MAX_LINEAR_M_S)
        rates[3:6] = _velocity(turn, MAX_ANGULAR_RAD_S)
        self._step(rates, opening, cartesian=True)

    def move_joints(self, joints_rad: Array, opening: float) -> None:
        """Steer toward seven angles for one control step."""
        rates = np.zeros(8)
        rates[:7] = ((joints_rad - self.targets.joints_rad) / STEP_SECONDS).clip(-MAX_JOINT_RAD_S, MAX_JOINT_RAD_S)
        self._step(rates, opening, cartesian=False)
        self._aim_at_tool()

    def hold(self) -> None:
        """Let one control step pass with every target where it is."""
        self.move_joints(self.targets.joints_rad, self.commanded_opening)

    @property
    def world_from_grip(self) -> Pose:
        return Pose(self._views.tool_position.copy(), self._views.tool_rotation.copy())

    @property
    def opening(self) -> float:
        return min(max(float(self.qpos[7] - self.qpos[8]) / (2 * FINGER_TRAVEL_M), 0.0), 1.0)

    @property
    def commanded_opening(self) -> float:
        return float(self.targets.finger_m[0]) / FINGER_TRAVEL_M

    @property
    def half_opening_m(self) -> float:
        return self.opening * FINGER_TRAVEL_M

    @property
    def commanded_half_opening_m(self) -> float:
        return round(float(self.targets.finger_m[0]), 9)  # A target that has been ramped to zero ends a hair off it.

    @property
    def tracking_error_m(self) -> float:
        """From the tool to its rate-limited Cartesian target. Zero under joint commands, which have none."""
        return math.dist(self._views.tool_position, self.targets.tool_position)

    def _step(self, rates: Array, opening: float, *, cartesian: bool) -> None:
        finger_m_s = (opening * FINGER_TRAVEL_M - self.targets.finger_m[0]) / STEP_SECONDS
        rates[7] = min(max(finger_m_s, -FINGER_M_S), FINGER_M_S)
        if isinstance(self.engine, MujocoEngine):  # Its whole loop is compiled.
            control_step(self._model._address, self._data._address, cartesian, rates, self._views, self.targets)
        else:
            command = begin_command(cartesian, rates)
            self.engine.step(SUBSTEPS, lambda: aim_drives(command, self._views, self.targets))
        # MuJoCo derives poses before it integrates, so they would otherwise lag the joints by a physics step.
        mujoco.mj_kinematics(self._model, self._data)

    def _aim_at_tool(self) -> None:
        self.targets.tool_position[:] = self._views.tool_position
        self.targets.tool_rotation[:] = self._views.tool_rotation


def _velocity(offset: Array, most: float) -> Array:
    """That covers `offset` in one step, or else goes toward it at the limit."""
    return offset / max(STEP_SECONDS, math.hypot(*offset.tolist()) / most)
