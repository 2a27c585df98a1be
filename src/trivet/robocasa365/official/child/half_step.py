"""MuJoCo 3.3.1's `mj_step1`, stage by stage, so that the work whose result is known can be left out."""

from __future__ import annotations

from typing import Any

import mujoco
import numpy as np

from trivet.robocasa365.official.child.collision_filter import CollisionFilter

_BEFORE_COLLISIONS = (
    mujoco.mj_checkPos,
    mujoco.mj_checkVel,
    mujoco.mj_kinematics,
    mujoco.mj_comPos,
    mujoco.mj_camlight,
    mujoco.mj_flex,
    mujoco.mj_tendon,
    mujoco.mj_crb,
    mujoco.mj_factorM,
)
_AFTER_COLLISIONS = (mujoco.mj_makeConstraint, mujoco.mj_transmission, mujoco.mj_projectConstraint)


class FirstHalfStep:
    """For one compiled scene. It leaves out islands, energies and sensors, which a kitchen never reads."""

    def __init__(self, model: Any, data: Any) -> None:
        self._model, self._data, self.collisions = model, data, CollisionFilter(model, data)
        self._masses, self._all_masses = model.body_mass, model.body_mass.copy()
        self._moving_masses = np.where(model.body_weldid == 0, 0.0, model.body_mass)
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_SENSOR.value

    def __call__(self) -> None:
        model, data = self._model, self._data
        for stage in _BEFORE_COLLISIONS:
            stage(model, data)
        self.collisions.search()
        for stage in _AFTER_COLLISIONS:
            stage(model, data)
        # This stage reads masses only to work out the air's drag, which is zero on a body that cannot move.
        self._masses[:] = self._moving_masses
        mujoco.mj_fwdVelocity(model, data)
        self._masses[:] = self._all_masses
