"""Keeps each of a scene's kinematic trees the same in PhysX as in MuJoCo's arrays.

`push` writes only what has been changed since `pull`, so that PhysX's own state is not rounded on every step.
"""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod

import mujoco
import numpy as np

from trivet.sim.physx.scene import PhysxScene, Tensor
from trivet.sim.pose import Array, rotation_matrix
from trivet.sim.usd.joints import motor_of
from trivet.sim.usd.physics import PhysicsStage


class _Mirror(ABC):
    def __init__(self, scene: PhysxScene, path: str, prefix: str) -> None:
        self._tensor = functools.cache(lambda quantity: scene.tensor(path, f"{prefix}_{quantity}"))
        self._known: dict[str, bytes] = {}

    @abstractmethod
    def push(self) -> None:
        """From MuJoCo's arrays to PhysX."""

    @abstractmethod
    def pull(self) -> None:
        """Positions and velocities, from PhysX to MuJoCo's arrays."""

    def _has_changed(self, name: str, *arrays: Array) -> bool:
        """Since it was last asked about."""
        before, self._known[name] = self._known.get(name), b"".join(each.tobytes() for each in arrays)
        return before != self._known[name]


class ArticulationMirror(_Mirror):
    """Links on hinges and slides, as one articulation."""

    def __init__(
        self, scene: PhysxScene, stage: PhysicsStage, model: mujoco.MjModel, data: mujoco.MjData, root: int
    ) -> None:
        super().__init__(scene, str(stage.anchors[root].GetPath()), "ARTICULATION_DOF")
        self._model, self._data = model, data
        tree = model.body_treeid[root]
        by_name = {
            prim.GetName(): joint
            for joint, prim in stage.joints.items()
            if model.body_treeid[model.jnt_bodyid[joint]] == tree
        }
        self._positions: Tensor = self._tensor("POSITION")
        joints = [by_name[name] for name in self._positions.binding.dof_names]
        self._qpos, self._dofs = model.jnt_qposadr[joints], model.jnt_dofadr[joints]
        motors = [motor_of(model, joint) for joint in joints]
        self._driven = [index for index, motor in enumerate(motors) if motor]
        self._controls = [motor.id for motor in motors if motor]

    @property
    def is_driven(self) -> bool:
        return bool(self._driven)

    def push(self) -> None:
        data = self._data
        state = {"POSITION": data.qpos[self._qpos], "VELOCITY": data.qvel[self._dofs]}
        for quantity, values in (state | {"ACTUATION_FORCE": data.qfrc_applied[self._dofs]}).items():
            if self._has_changed(quantity, values):
                self._tensor(quantity).write(values)
        self.push_targets()

    def push_targets(self) -> None:
        targets = self._model.qpos_spring[self._qpos]
        targets[self._driven] = self._data.ctrl[self._controls]
        self._tensor("POSITION_TARGET").write(targets)

    def pull(self) -> None:
        self._data.qpos[self._qpos] = positions = self._positions.read()
        self._data.qvel[self._dofs] = velocities = self._tensor("VELOCITY").read()
        self._known |= {"POSITION": positions.tobytes(), "VELOCITY": velocities.tobytes()}


class LooseBodyMirror(_Mirror):
    """PhysX has the velocity of the centre of mass and the spin in the world's axes. MuJoCo has the velocity of the
    body's origin, and the spin in its own."""

    def __init__(
        self, scene: PhysxScene, stage: PhysicsStage, model: mujoco.MjModel, data: mujoco.MjData, root: int
    ) -> None:
        super().__init__(scene, str(stage.bodies[root].GetPath()), "RIGID_BODY")
        self._body, joint = model.body(root), data.joint(model.body_jntadr[root])
        self._qpos, self._qvel, self._wrench = joint.qpos, joint.qvel, data.xfrc_applied[root]

    def push(self) -> None:
        body, rotation = self._body, rotation_matrix(self._qpos[3:])
        if is_reweighed := self._has_changed("mass", body.mass, body.ipos, body.iquat, body.inertia):
            axes = rotation_matrix(body.iquat)
            self._tensor("MASS").write(body.mass[0])
            self._tensor("COM_POSE").write([*body.ipos, *np.roll(body.iquat, -1)])
            self._tensor("INERTIA").write((axes * body.inertia @ axes.T).ravel())
            # PhysX keeps friction's anchors in the frame of the mass, so those of a grip would now drag the body
            # along with its centre of mass. They are forgotten when a body leaves the scene and comes back.
            for is_disabled in (1, 0):
                self._tensor("DISABLE_SIMULATION").write(is_disabled)
        if is_moved := self._has_changed("pose", self._qpos):
            self._tensor("POSE").write(self._qpos[[0, 1, 2, 4, 5, 6, 3]])
        if self._has_changed("velocity", self._qvel) or is_reweighed or is_moved:
            spin = rotation @ self._qvel[3:]
            self._tensor("VELOCITY").write([*(self._qvel[:3] + np.cross(spin, rotation @ body.ipos)), *spin])

    @property
    def is_pushed(self) -> bool:
        return bool(self._wrench.any())

    def push_wrench(self) -> None:
        """PhysX clears it after each step."""
        centre = self._qpos[:3] + rotation_matrix(self._qpos[3:]) @ self._body.ipos
        self._tensor("WRENCH").write([*self._wrench, *centre])

    def pull(self) -> None:
        self._qpos[:] = self._tensor("POSE").read()[[0, 1, 2, 6, 3, 4, 5]]
        mujoco.mju_normalize4(self._qpos[3:])
        rotation, (linear, spin) = rotation_matrix(self._qpos[3:]), self._tensor("VELOCITY").read().reshape(2, 3)
        self._qvel[:3], self._qvel[3:] = linear - np.cross(spin, rotation @ self._body.ipos), spin @ rotation
        self._known |= {"pose": self._qpos.tobytes(), "velocity": self._qvel.tobytes()}
