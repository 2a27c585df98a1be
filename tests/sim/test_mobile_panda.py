"""The built-in robot against motion recorded on the official one."""

import json
from pathlib import Path

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from trivet.robots.mobile_panda.model import add_mobile_panda
from trivet.robots.mobile_panda.robot import MobilePanda

TRACES = json.loads(Path(__file__).with_name("official_robot_traces.json").read_text())


@pytest.fixture(scope="module")
def model():
    spec = mujoco.MjSpec()
    add_mobile_panda(spec)
    return spec.compile()


def settled(model):
    robot = MobilePanda(model, mujoco.MjData(model))
    robot.reset()
    return play(robot, 20)


def play(robot, steps, **values):
    action = np.zeros(12)
    for name, value in values.items():
        action[{"dx": 0, "gripper": 6, "forward": 7, "yaw": 9, "torso": 10, "mode": 11}[name]] = value
    for _ in range(steps):
        robot.step(action)
    return robot


def worst_errors(model, trace):
    robot, rows = settled(model), []
    for action, ee_pose, base in zip(trace["actions"], trace["ee_pose"][1:], trace["base_xyz_yaw"][1:], strict=True):
        robot.step(np.array(action))
        grip, ours = robot.base_from_grip, robot.world_from_base
        turn = Rotation.from_quat(grip.xyz_xyzw[3:]) * Rotation.from_quat(ee_pose[3:7]).inv()
        rows.append(
            {
                "grip_m": np.linalg.norm(grip.position - ee_pose[:3]),
                "grip_deg": np.degrees(turn.magnitude()),
                "fingers_m": np.abs(robot.fingers_m - ee_pose[7:]).max(),
                "base_m": np.linalg.norm(ours.position - base[:3]),
                "base_deg": np.degrees(abs(ours.yaw_rad - base[3])),
            }
        )
    return {name: max(row[name] for row in rows) for name in rows[0]}


@pytest.mark.parametrize("name", TRACES)
def test_it_follows_the_official_robot(model, name):
    errors = worst_errors(model, TRACES[name])
    assert errors["grip_m"] < 0.0005 and errors["grip_deg"] < 0.1
    assert errors["base_m"] < 0.0005 and errors["base_deg"] < 0.1
    assert errors["fingers_m"] < 0.0005


def test_the_traces_notice_a_missing_detail(model):
    in_a_vacuum = model.__copy__()
    in_a_vacuum.opt.density = 0.0
    assert worst_errors(in_a_vacuum, TRACES["arm_rotation_and_gripper"])["grip_deg"] > 2


@pytest.mark.parametrize(("value", "closes"), [(-1, False), (0.3, False), (0.499, False), (0.5, True), (1, True)])
def test_the_gripper_switches_at_one_half(model, value, closes):
    opening_m = play(settled(model), 15, gripper=value).fingers_m[0]
    assert opening_m == pytest.approx(0.0 if closes else 0.04, abs=0.002)


def test_the_mode_switches_at_one_half(model):
    def travel_m(mode):
        robot = settled(model)
        start = robot.base_from_grip.position
        return (play(play(robot, 4, dx=0.5, mode=mode), 20, mode=mode).base_from_grip.position - start)[0]

    assert travel_m(0.5) == pytest.approx(4 * 0.025, abs=0.003)
    assert travel_m(0.499) == travel_m(-1) < 0.035


@pytest.mark.parametrize(("command", "speed_m_s"), [(0.2, 0.004), (0.3, 0.05), (0.5, 0.25), (1.0, 0.74)])
def test_the_base_has_a_dead_band(model, command, speed_m_s):
    assert play(settled(model), 20, forward=command, mode=1).qvel[0] == pytest.approx(speed_m_s, abs=0.012)


def test_values_out_of_range_are_clipped(model):
    wild = play(settled(model), 5, dx=1e30, forward=7, yaw=0, torso=9)
    assert np.array_equal(wild.qpos[3:].round(4), play(settled(model), 5, dx=1, forward=1, torso=1).qpos[3:].round(4))
