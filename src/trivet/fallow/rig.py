"""One compiled station with its arm, and the measurements that every task makes of it."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import mujoco
import numpy as np

from trivet.fallow.station.kitchen import DRAWER, WORKTOP
from trivet.fallow.station.robot import ROOT
from trivet.fallow.thresholds import THRESHOLDS
from trivet.robots.fixed_panda.robot import FixedPanda
from trivet.robots.panda import HAND, PADS
from trivet.sim.contacts import Contacts
from trivet.sim.pose import Pose

ROOM = "room"
ROBOT_PARTS = (ROOT, HAND, *PADS)
"""The links of the arm; the hand with its fingers; and each pad."""


class Rig:
    """Every geom belongs to one of `parts`: the last that contains it, or else the room."""

    def __init__(self, model: mujoco.MjModel, task_parts: Sequence[str]) -> None:
        self.model, self.data = model, mujoco.MjData(model)
        self.arm = FixedPanda(model, self.data)
        self.contacts = Contacts(model, self.data)
        self.parts = (ROOM, WORKTOP, DRAWER, *ROBOT_PARTS, *task_parts)
        self.part_of_geom = np.zeros(model.ngeom, dtype=np.intp)
        for index, name in enumerate(self.parts[1:], start=1):
            self.part_of_geom[self.contacts.geoms(name)] = index
        self.forces_n: dict[tuple[int, int], float] = {}
        """Summed normal forces in the latest physics step, by the indices of the two parts, lower first."""
        self._pressing: dict[str, dict[str, float]] = {}
        # MuJoCo's access by name builds a new view each time, which costs more than most measurements.
        self._body = functools.cache(lambda name: model.body(name).id)
        self._qpos = functools.cache(lambda name, data=self.data: data.joint(name).qpos)
        self._qvel = functools.cache(lambda name, data=self.data: data.joint(name).qvel)

    def let_sleep_all_but(self, body: str) -> None:
        """Idle bodies then cost nothing until touched. A sleeper has no contacts, so `body` and the arm stay awake."""
        model = self.model
        model.opt.enableflags |= int(mujoco.mjtEnableBit.mjENBL_SLEEP)
        for name in (body, HAND):
            model.tree_sleep_policy[model.body_treeid[self._body(name)]] = int(mujoco.mjtSleepPolicy.mjSLEEP_NEVER)

    def measure_contacts(self) -> None:
        """With elliptic cones, a contact's first row of constraint force is its normal force."""
        contact, forces = self.data.contact, self.data.efc_force.tolist()
        self.forces_n, self._pressing = {}, {}
        for (first, second), row in zip(
            self.part_of_geom[contact.geom].tolist(), contact.efc_address.tolist(), strict=True
        ):
            if row >= 0 and forces[row] > 0 and first != second:
                pair = (first, second) if first < second else (second, first)
                self.forces_n[pair] = self.forces_n.get(pair, 0.0) + forces[row]
        for (first, second), force in self.forces_n.items():
            self._pressing.setdefault(self.parts[first], {})[self.parts[second]] = force
            self._pressing.setdefault(self.parts[second], {})[self.parts[first]] = force

    def pressing_on(self, part: str) -> dict[str, float]:
        """Newtons, by the other part."""
        return self._pressing.get(part, {})

    def supports_of(self, part: str) -> set[str]:
        """All that presses on it, but for the robot."""
        return self.pressing_on(part).keys() - ROBOT_PARTS

    def pose(self, body: str) -> Pose:
        index = self._body(body)
        return Pose(self.data.xpos[index].copy(), self.data.xmat[index].reshape(3, 3).copy())

    def tilt_deg(self, body: str) -> float:
        return math.degrees(math.acos(min(max(self.data.xmat[self._body(body), 8], -1.0), 1.0)))

    def speeds(self, free_body: str) -> tuple[float, float]:
        """In m/s and rad/s."""
        velocity = self._qvel(free_body).tolist()
        return math.hypot(*velocity[:3]), math.hypot(*velocity[3:])

    def is_at_rest(self, free_body: str) -> bool:
        speed, spin = self.speeds(free_body)
        return speed < THRESHOLDS.rest_speed_m_s and spin < THRESHOLDS.rest_spin_rad_s

    def joint(self, name: str) -> float:
        return float(self._qpos(name)[0])

    def height_m(self, free_body: str) -> float:
        return float(self._qpos(free_body)[2])
