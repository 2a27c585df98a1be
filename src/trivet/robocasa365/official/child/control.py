"""robosuite's arm and torso controllers between two actions, without the look-ups and copies round them.

Every sum and product is robosuite's, in its order and through the same library, since another BLAS would round
differently. At each action both versions run, and must agree to the last bit.
"""

from __future__ import annotations

from typing import Any

import mujoco
import numpy as np
from robosuite.utils.control_utils import nullspace_torques, opspace_matrices, orientation_error

_ARM, _TORSO = "right", "torso"


class HeldGoalControl:
    """For one robot in one episode. The gripper's and the base's commands do not change between actions."""

    def __init__(self, robot: Any) -> None:
        model, data = self._model, self._data = robot.sim.model._model, robot.sim.data._data
        parts = robot.composite_controller.part_controllers
        self._arm, self._torso = parts[_ARM], parts[_TORSO]
        self._grip = _Site(model, data, self._arm.ref_name)
        self._base = _Site(model, data, f"{self._arm.naming_prefix}{_ARM}_center")
        self._arm_joints, self._torso_joints = _Joints(model, self._arm), _Joints(model, self._torso)
        self._qpos, self._qvel, self._ctrl = data.qpos, data.qvel, data.ctrl
        self._inertia, self._bias = data.qM, data.qfrc_bias
        self._actuators = np.concatenate([robot._ref_actuators_indexes_dict[part] for part in (_ARM, _TORSO)])
        self._lowest, self._highest = model.actuator_ctrlrange[self._actuators].T.copy()

    def apply(self) -> None:
        self._ctrl[self._actuators] = self._torques()

    def agrees(self) -> bool:
        """With what robosuite's own controllers have just commanded."""
        return bool(np.array_equal(self._ctrl[self._actuators], self._torques(), equal_nan=True))

    def _torques(self) -> Any:
        torques = np.concatenate([self._arm_torques(), self._torso_torques()])
        return np.minimum(np.maximum(torques, self._lowest), self._highest)

    def _arm_torques(self) -> Any:
        arm, grip, base, joints = self._arm, self._grip, self._base, self._arm_joints
        # The next action's goal is set from this origin, before anything renews it.
        arm.update_origin(base.position.copy(), base.rotation.copy())
        (grip_speed, grip_spin), (base_speed, base_spin) = grip.velocities(), base.velocities()
        position_error = arm.origin_pos + np.dot(arm.origin_ori, arm.goal_pos) - grip.position
        rotation_error = orientation_error(np.dot(arm.origin_ori, arm.goal_ori), grip.rotation)
        force = position_error * arm.kp[:3] - (grip_speed - base_speed) * arm.kd[:3]
        torque = rotation_error * arm.kp[3:] - (grip_spin - base_spin) * arm.kd[3:]

        jacobian, mass = grip.jacobian.take(joints.dofs, axis=1), self._inertia[joints.inertia].T
        _, lambda_position, lambda_rotation, nullspace = opspace_matrices(mass, jacobian, jacobian[:3], jacobian[3:])
        wrench = np.concatenate([np.dot(lambda_position, force), np.dot(lambda_rotation, torque)])
        posture = nullspace_torques(
            mass, nullspace, arm.initial_joint, self._qpos[joints.qpos], self._qvel[joints.dofs]
        )
        return np.dot(jacobian.T, wrench) + self._bias[joints.dofs] + posture

    def _torso_torques(self) -> Any:
        torso, joints = self._torso, self._torso_joints
        acceleration = (torso.goal_qpos - self._qpos[joints.qpos]) * torso.kp - self._qvel[joints.dofs] * torso.kd
        return np.dot(self._inertia[joints.inertia], acceleration) + self._bias[joints.dofs]


class _Site:
    def __init__(self, model: Any, data: Any, name: str) -> None:
        self._model, self._data, self._id, self._qvel = model, data, model.site(name).id, data.qvel
        self.position, self.rotation = data.site_xpos[self._id], data.site_xmat[self._id].reshape(3, 3)
        self.jacobian = np.zeros((6, model.nv))
        self._linear, self._angular = self.jacobian[:3], self.jacobian[3:]

    def velocities(self) -> tuple[Any, Any]:
        """Linear and angular. It renews `jacobian`."""
        mujoco.mj_jacSite(self._model, self._data, self._linear, self._angular, self._id)
        return np.dot(self._linear, self._qvel), np.dot(self._angular, self._qvel)


class _Joints:
    """Where MuJoCo keeps the values of a controller's joints, which form one chain."""

    def __init__(self, model: Any, controller: Any) -> None:
        self.qpos, self.dofs = np.array(controller.qpos_index), np.array(controller.qvel_index)
        places = np.empty((model.nv, model.nv))
        mujoco.mj_fullM(model, places, np.arange(model.nM, dtype=np.float64))
        self.inertia = places[np.ix_(self.dofs, self.dofs)].astype(np.intp)
