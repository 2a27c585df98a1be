"""Runs the heat and water models through scripted trials, against their ledgers and against closed forms."""

from __future__ import annotations

import math
from collections.abc import Iterator

import mujoco
import numpy as np
from scipy.linalg import expm
from scipy.spatial.transform import Rotation

from trivet.fallow.audits.checks import AuditCheck, near
from trivet.fallow.contract import STEP_SECONDS
from trivet.fallow.physics import hot_pan
from trivet.fallow.physics.estimates import AMBIENT_C
from trivet.fallow.physics.ledger import LEDGER_TOLERANCE
from trivet.fallow.physics.momentum_audit import MOMENTUM_TOLERANCE
from trivet.fallow.physics.oven import BUTTON_TRAVEL_M, DIAL_LIMIT_RAD, Oven
from trivet.fallow.physics.pouring import Pouring
from trivet.fallow.physics.vessel import WATER_DENSITY
from trivet.fallow.station.appliances import BUTTON, DIAL, DOOR
from trivet.fallow.tasks.pan import PAN
from trivet.fallow.tasks.pour import JUG, RECEIVER

_FINAL_TILT_DEG = 50


def cool_the_pan() -> Iterator[AuditCheck]:
    """A minute untouched, then a minute in the gripper and on the trivet."""
    pan, steps = hot_pan.HotPan(PAN.design.mass_kg), round(60 / STEP_SECONDS)
    link = hot_pan.BODY_TO_HANDLE
    conductances = np.array([[link + hot_pan.BODY_TO_AIR, -link], [-link, link + hot_pan.HANDLE_TO_AIR]])
    decay = expm(-60 * conductances / np.array(pan.capacities_j_per_k[:2])[:, None])
    expected_c = AMBIENT_C + decay[0] @ (np.array(pan.temperatures_c[:2]) - AMBIENT_C)
    for _ in range(steps):
        pan.step(hot_pan.PanContacts(), STEP_SECONDS)
    yield near("hot pan", "cooling_curve", pan.body_c, "degC", float(expected_c), 1e-4)
    for _ in range(steps):
        pan.step(hot_pan.PanContacts(gripper_on_handle=140, trivet=8), STEP_SECONDS)
    yield AuditCheck("hot pan", "gripper_warming", pan.gripper_c - AMBIENT_C, "K", least=1)
    yield AuditCheck("hot pan", "energy_ledger", pan.ledger.relative_error(pan.stored_j), most=LEDGER_TOLERANCE)


def heat_the_oven(model: mujoco.MjModel) -> Iterator[AuditCheck]:
    """A minute shut, then a minute open."""
    data = mujoco.MjData(model)
    oven = Oven(model, data, DIAL, BUTTON, DOOR)
    data.joint(DIAL).qpos, data.joint(BUTTON).qpos = DIAL_LIMIT_RAD, BUTTON_TRAVEL_M
    for door_rad in np.repeat([0.0, 1.0], round(60 / STEP_SECONDS)):
        data.joint(DOOR).qpos = door_rad
        oven.step(STEP_SECONDS)
    yield AuditCheck("oven", "heat_supplied", oven.ledger.gains["heater"], "J", least=1000)
    yield AuditCheck("oven", "energy_ledger", oven.ledger.relative_error(oven.stored_j), most=LEDGER_TOLERANCE)


def pour_the_jug(model: mujoco.MjModel) -> Iterator[AuditCheck]:
    """It sweeps toward the receiver as it tilts, so that some water is spilled and some is caught.

    It is then held for long enough to drain to its lip.
    """
    data, cavity = mujoco.MjData(model), JUG.cavity
    pouring = Pouring(model, data, JUG.name, cavity, RECEIVER.name, RECEIVER.cavity)
    pouring.reset(0.9 * WATER_DENSITY * cavity.volume_m3, 70.0)
    jug, above_receiver = data.joint(JUG.name), np.add(data.joint(RECEIVER.name).qpos[:3], (0, 0, 0.15))
    for progress in np.minimum(np.arange(800) / 40, 1):
        attitude = Rotation.from_euler("x", progress * _FINAL_TILT_DEG, degrees=True)
        lip = above_receiver + np.array([0, 0.4 * (1 - progress), 0])
        jug.qpos = [*(lip - attitude.apply((0, -cavity.radius_m, cavity.rim_m))), *attitude.as_quat(scalar_first=True)]
        jug.qvel = np.array([0, -0.2, 0, math.radians(_FINAL_TILT_DEG) / 2, 0, 0]) * (progress < 1)
        pouring.step(STEP_SECONDS)
    under_the_lip_m3 = (
        math.pi * cavity.radius_m**2 * (cavity.depth_m - cavity.radius_m * math.tan(math.radians(_FINAL_TILT_DEG)))
    )
    state = pouring.state()
    yield near(
        "pouring", "left_in_tilted_jug", 1000 * pouring.jug.water_kg, "g", 1000 * WATER_DENSITY * under_the_lip_m3, 0.1
    )
    yield AuditCheck("pouring", "delivered", 1000 * pouring.delivered_kg, "g", least=10)
    yield AuditCheck("pouring", "spilled", 1000 * pouring.spilled_kg, "g", least=10)
    yield AuditCheck("pouring", "mass_ledger", state["mass_kg"]["relative_error"], most=LEDGER_TOLERANCE)
    yield AuditCheck("pouring", "enthalpy_ledger", state["enthalpy_j"]["relative_error"], most=LEDGER_TOLERANCE)
    yield AuditCheck(
        "pouring", "linear_momentum", state["momentum"]["worst_linear_n_s"], "N s", most=MOMENTUM_TOLERANCE
    )
    yield AuditCheck(
        "pouring", "angular_momentum", state["momentum"]["worst_angular_n_m_s"], "N m s", most=MOMENTUM_TOLERANCE
    )
