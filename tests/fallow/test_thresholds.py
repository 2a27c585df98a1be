"""From the expert's final state, one measurement is put just inside its threshold, and then just outside."""

import math

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.fallow.support import solved, unmet
from trivet.contract.environment import EventKind
from trivet.fallow.physics.oven import dial_angle_rad
from trivet.fallow.physics.pouring import Pouring
from trivet.fallow.tasks.task import at_rest
from trivet.tasks.things import Body


def offset(body, support):
    def plant(environment, patch, metres):
        data = environment.world.data
        data.joint(body).qpos[:2] = data.joint(support).qpos[:2] + metres * np.array([0.6, 0.8])

    return plant


def tilt(environment, patch, degrees):
    quaternion = Rotation.from_euler("x", degrees, degrees=True).as_quat(scalar_first=True)
    environment.world.data.joint(environment.task.carried.name).qpos[3:] = quaternion


def joint(name, scale=1.0):
    return lambda environment, patch, value: environment.world.data.joint(name).qpos.fill(value * scale)


def dial(environment, patch, degrees):
    environment.world.data.joint("oven_dial").qpos = dial_angle_rad(environment.task.asked_c) + math.radians(degrees)


def water(name):
    return lambda environment, patch, grams: patch.setattr(Pouring, name, grams / 1000)


def widest(environment, patch, metres):
    patch.setattr(environment.task, "widest_m", metres)


@pytest.mark.parametrize(
    ("task", "check", "plant", "inside", "outside"),
    [
        ("lid", "placed", offset("lid", "saucepan"), 0.0099, 0.0101),
        ("pan", "placed", offset("pan", "trivet"), 0.0299, 0.0301),
        *((task, "placed", tilt, 4.9, 5.1) for task in ("lid", "pan", "pour", "oven")),
        ("drawer", "opened_drawer", widest, 0.151, 0.149),
        ("drawer", "closed_drawer", joint("drawer_tray"), 0.0099, 0.0101),
        ("pour", "right_amount", water("delivered_kg"), 150.1, 149.9),
        ("pour", "right_amount", water("delivered_kg"), 249.9, 250.1),
        ("pour", "little_spilled", water("spilled_kg"), 4.9, 5.1),
        ("oven", "closed_door", joint("oven_door", math.pi / 180), 2.9, 3.1),
        ("oven", "set_dial", dial, 9.9, 10.1),
        ("oven", "set_dial", dial, -9.9, -10.1),
    ],
)
def test_threshold(monkeypatch, task, check, plant, inside, outside):
    environment = solved(task)[0]
    model, data = environment.world.model, environment.world.data
    qpos, found = data.qpos.copy(), []
    try:
        for value in (inside, outside):
            plant(environment, monkeypatch, value)
            mujoco.mj_kinematics(model, data)
            found.append(unmet(environment))
    finally:
        data.qpos[:] = qpos
        mujoco.mj_kinematics(model, data)
    assert not found[0]
    assert check in found[1]


@pytest.mark.parametrize(
    ("task", "supports"),
    [
        ("lid", {"saucepan", "worktop"}),
        ("pan", {"trivet", "worktop"}),
        ("drawer", {"drawer_tray"}),
        ("drawer", {"room"}),
        ("pour", {"receiver"}),
        ("oven", {"oven"}),
    ],
)
def test_standing_on_anything_else_is_not_placed(monkeypatch, task, supports):
    environment = solved(task)[0]
    monkeypatch.setattr(environment.world, "pressing_on", lambda part: dict.fromkeys(supports, 1.0))
    assert "placed" in unmet(environment)


@pytest.mark.parametrize(("force_n", "pinched"), [(0.11, True), (0.09, False)])
def test_each_pad_must_press_with_a_tenth_of_a_newton(monkeypatch, force_n, pinched):
    environment = solved("lid")[0]
    monkeypatch.setattr(environment.world, "pressing_on", lambda part: {"left_pad": 70.0, "right_pad": force_n})
    assert environment.task.carrying_state()["held"] == pinched


@pytest.mark.parametrize(("speeds", "rests"), [((0.009, 0.09), True), ((0.011, 0), False), ((0, 0.11), False)])
def test_rest_is_under_1_cm_and_a_tenth_of_a_radian_a_second(monkeypatch, speeds, rests):
    world = solved("lid")[0].world
    monkeypatch.setattr(world, "speeds", lambda body: speeds)
    assert at_rest(Body("lid")).holds(world) == rests


def test_success_waits_for_a_second_of_rest():
    environment, _, actions = solved("lid")
    released = next(event.step for event in environment.evidence().events if event.kind is EventKind.RELEASED)
    assert 20 <= len(actions) - released + 1 <= 24
