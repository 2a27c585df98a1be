"""A compiled station with its arm, divided into the parts whose contacts are told apart."""

from __future__ import annotations

from collections.abc import Sequence

import mujoco

from trivet.fallow.station.kitchen import DRAWER, WORKTOP
from trivet.robots.fixed_panda.robot import FixedPanda
from trivet.robots.panda import HAND, PADS, ROOT
from trivet.robots.world import RobotWorld
from trivet.sim.engines import BUILTIN, open_engine

StationWorld = RobotWorld[FixedPanda]
ROOM = "room"
"""The part that holds whatever no other does."""


def station_world(model: mujoco.MjModel, task_parts: Sequence[str], sim: str = BUILTIN) -> StationWorld:
    data = mujoco.MjData(model)
    parts = [WORKTOP, DRAWER, ROOT, HAND, *PADS, *task_parts]
    engine = open_engine(sim, model, data)
    return RobotWorld(model, data, FixedPanda(model, data, engine), parts, rest=ROOM, contacts=engine.contacts)


def let_sleep_all_but(model: mujoco.MjModel, body: str) -> None:
    """Idle bodies then cost nothing until touched. A sleeper has no contacts, so `body` and the arm stay awake."""
    model.opt.enableflags |= int(mujoco.mjtEnableBit.mjENBL_SLEEP)
    for name in (body, HAND):
        model.tree_sleep_policy[model.body_treeid[model.body(name).id]] = int(mujoco.mjtSleepPolicy.mjSLEEP_NEVER)
