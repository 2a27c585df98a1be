"""Checks each transfer of water against the momentum that MuJoCo itself finds in the vessels."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import mujoco
import numpy as np

from trivet.fallow.physics.mass_properties import Array, cross

MOMENTUM_TOLERANCE = 1e-9
"""The largest error that one transfer may show, in N s or N m s."""


class MomentumAudit:
    """Contacts and gravity change momentum between transfers, so there is no running total to close."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, scratch: mujoco.MjData) -> None:
        self._model, self._data, self._scratch = model, data, scratch
        self.reset()

    def reset(self) -> None:
        self.transfers = 0
        self.worst_linear_n_s = self.worst_angular_n_m_s = 0.0

    @contextmanager
    def expecting(self, impulse_by_body: Mapping[int, Array]) -> Iterator[None]:
        """Whatever the block does to masses and velocities must change each body's momentum by its impulse."""
        before = self._measure(list(impulse_by_body))
        yield
        error = np.abs(self._measure(list(impulse_by_body)) - before - list(impulse_by_body.values()))
        self.transfers += 1
        self.worst_linear_n_s = max(self.worst_linear_n_s, float(error[:, :3].max()))
        self.worst_angular_n_m_s = max(self.worst_angular_n_m_s, float(error[:, 3:].max()))

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("transfers", "worst_linear_n_s", "worst_angular_n_m_s")}

    def _measure(self, bodies: list[int]) -> Array:
        model, scratch = self._model, self._scratch
        scratch.qpos[:], scratch.qvel[:] = self._data.qpos, self._data.qvel
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel, mujoco.mj_subtreeVel):
            stage(model, scratch)
        momenta = np.empty((len(bodies), 6))
        for momentum, body in zip(momenta, bodies, strict=True):
            momentum[:3] = model.body_mass[body] * scratch.subtree_linvel[body]
            momentum[3:] = scratch.subtree_angmom[body] + cross(scratch.subtree_com[body], momentum[:3])
        return momenta
