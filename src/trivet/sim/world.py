"""Reads a MuJoCo simulation by name, for evaluators, appliances and experts. No policy ever sees it."""

from __future__ import annotations

import functools
import math

import mujoco

from trivet.sim.contacts import Contacts
from trivet.sim.pose import Array, Pose


class MujocoWorld:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, contacts: Contacts | None = None) -> None:
        self.model, self.data = model, data
        self._qpos, self._positions, self._rotations = data.qpos, data.xpos, data.xmat.reshape(-1, 3, 3)
        self._qvel, self._site_positions = data.qvel, data.site_xpos
        self.contacts = contacts or Contacts(model, data)
        # MuJoCo's access by name builds a new view each time, which costs more than most predicates.
        self.body_id = functools.cache(lambda name: model.body(name).id)
        self._site_id = functools.cache(lambda name: model.site(name).id)
        self.qpos_index = functools.cache(lambda name: int(model.joint(name).qposadr[0]))
        self.dof_index = functools.cache(lambda name: int(model.joint(name).dofadr[0]))

    def pose(self, body: str) -> Pose:
        index = self.body_id(body)
        return Pose(self._positions[index].copy(), self._rotations[index].copy())

    def speeds(self, free_body: str) -> tuple[float, float]:
        """Its linear speed in m/s and its angular speed in rad/s."""
        velocity = self._qvel[self.dof_index(free_body) :][:6].tolist()
        return math.hypot(*velocity[:3]), math.hypot(*velocity[3:])

    def touching(self, first: str, second: str) -> bool:
        return self.contacts.touching(first, second)

    def site_position(self, name: str) -> Array:
        return self._site_positions[self._site_id(name)].copy()

    def joint(self, name: str) -> float:
        """A hinge's angle in radians, or a slide's travel in metres."""
        return self._qpos.item(self.qpos_index(name))

    def set_joint(self, name: str, position: float, *, at_rest: bool = True) -> None:
        """For resets and appliances' own mechanisms. No expert may call it."""
        self.data.qpos[self.qpos_index(name)] = position
        if at_rest:
            self.data.qvel[self.dof_index(name)] = 0.0
