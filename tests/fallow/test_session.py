import json
import math
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.fallow.support import EXAMPLE, TASKS, joint_action, solve
from trivet.contract.errors import UsageError
from trivet.fallow import Session
from trivet.fallow.benchmarks import BENCHMARKS


@pytest.fixture
def session():
    with Session(None, "lid", sensors=False) as opened:
        opened.first = opened.reset(0, "development")
        yield opened


def repeat(session, action, steps):
    return [session.step(action)[0] for _ in range(steps)]


def test_a_step_is_50_ms_of_240_hz_physics(session):
    observation, terminated = session.step(EXAMPLE)
    world = session._environment.world
    assert (session.first.time, observation.time, terminated) == (0, 0.05, False)
    assert world.data.time == pytest.approx(0.05)
    assert world.model.opt.timestep == 1 / 240


def test_an_observation_holds_the_robots_state_and_nothing_privileged(session):
    shapes = {name: values.shape for name, values in session.first.state.items()}
    assert shapes == {"joint_pos": (7,), "joint_vel": (7,), "ee_pose": (7,), "gripper_open": (1,)}
    assert (session.first.sensors, session.first.cameras) == ({}, {})
    assert session.first.instruction == "Put the lid on the saucepan."


def test_the_tool_pose_agrees_with_frankas_published_kinematics(session):
    state = repeat(session, joint_action([0.3, -0.3, 0.2, -1.7, 0.4, 1.7, 0.4]), 8)[-1].state
    a, d = (0, 0, 0, 0.0825, -0.0825, 0, 0.088), (0.333, 0, 0.316, 0, 0.384, 0, 0)
    position, rotation = np.array([-1.7, 1.6, 0.8]), Rotation.identity()
    for along, up, quarters, angle in zip(a, d, (0, -1, 1, 1, -1, 1, 1), state["joint_pos"], strict=True):
        rotation = rotation * Rotation.from_euler("x", quarters * math.pi / 2)
        position = position + rotation.apply((along, 0, up))
        rotation = rotation * Rotation.from_euler("z", angle)
    assert state["ee_pose"][:3] == pytest.approx(position + rotation.apply((0, 0, 0.2035)), abs=1e-6)
    hand = rotation * Rotation.from_euler("z", -45, degrees=True)
    assert (Rotation.from_quat(state["ee_pose"][3:]) * hand.inv()).magnitude() < 1e-3


@pytest.mark.parametrize("task", TASKS)
def test_the_example_action_is_reached_without_touching_anything(task):
    with Session(None, task, sensors=False) as session:
        session.reset(1000, "development")
        pose = repeat(session, EXAMPLE, 60)[-1].state["ee_pose"]
        assert pose[:3] == pytest.approx(EXAMPLE["values"][:3], abs=1e-3)
        assert abs(pose[3]) == pytest.approx(1, abs=1e-5)
        assert not session.series["contact_force_n"].any()


def test_cartesian_targets_move_at_15_cm_and_06_rad_a_second(session):
    goal = Rotation.from_euler("z", 1.5) * Rotation.from_quat([1, 0, 0, 0])
    targets = session._environment.world.robot.targets
    for _ in range(20):
        position, rotation = targets.tool_position.copy(), Rotation.from_matrix(targets.tool_rotation)
        session.step(EXAMPLE | {"values": [-1.2, 1.3, 1.3, *goal.as_quat()]})
        assert math.dist(position, targets.tool_position) == pytest.approx(0.15 * 0.05)
        assert (Rotation.from_matrix(targets.tool_rotation) * rotation.inv()).magnitude() == pytest.approx(0.6 * 0.05)
    poses = session.series["ee_pose"]
    assert math.dist(poses[10, :3], poses[20, :3]) == pytest.approx(0.075, rel=0.02)
    # A target that jumped once a step, instead of on every physics step, would lead the tool by up to 7.5 mm.
    assert session.series["tracking_error_m"][10:].max() < 0.001


def test_joint_targets_move_at_08_rad_a_second_and_are_reached(session):
    goal = session.first.state["joint_pos"] + [0.5, 0, -0.5, 0.02, 0, 0, 0.5]
    last = repeat(session, joint_action(goal), 25)[-1]
    speeds = np.diff(session.series["joint_targets"], axis=0) / 0.05
    assert speeds[0] == pytest.approx([0.8, 0, -0.8, 0.4, 0, 0, 0.8], abs=1e-3)
    assert np.abs(speeds).max() == pytest.approx(0.8)
    assert last.state["joint_pos"] == pytest.approx(goal, abs=1e-3)


def test_the_kinds_can_alternate_without_a_jump(session):
    for _ in range(4):
        state = repeat(session, EXAMPLE, 3)[-1].state
        repeat(session, joint_action(state["joint_pos"] + 0.3), 3)
    assert np.abs(np.diff(session.series["joint_targets"], axis=0)).max() < 0.08


@pytest.mark.parametrize("opening", [0, 0.5, 1])
def test_the_measured_opening_follows_the_command(session, opening):
    state = repeat(session, EXAMPLE | {"gripper_open": opening}, 22)[-1].state
    assert state["gripper_open"] == pytest.approx([opening], abs=0.02)


@pytest.mark.parametrize("position", [(5, 1.6, 1.5), (-1.2, 1.6, 0), (1e300, -1e300, 0)])
def test_a_pose_out_of_reach_is_no_fault_of_the_simulator(session, position):
    repeat(session, EXAMPLE | {"values": [*position, 1, 0, 0, 0]}, 150)
    assert session.result is None
    assert session.series["tracking_error_m"][-1] > 0.05


@pytest.mark.parametrize(
    ("action", "complaint"),
    [
        ({"kind": "ee_pose", "values": EXAMPLE["values"]}, "lacks 'gripper_open'"),
        (EXAMPLE | {"speed": 1}, "also has 'speed'"),
        (EXAMPLE | {"kind": "velocity"}, "kind is 'ee_pose' or 'joint_positions'"),
        (EXAMPLE | {"values": [0] * 6}, "7 numbers"),
        (EXAMPLE | {"values": ["1"] * 7}, "numbers only"),
        (EXAMPLE | {"values": [[0, 0, 0], [1, 0, 0, 0]]}, "numbers only"),
        (EXAMPLE | {"values": [math.nan, 1.6, 1.3, 1, 0, 0, 0]}, "finite"),
        (EXAMPLE | {"values": [-1.2, 1.6, 1.3, 1.0011, 0, 0, 0]}, "Normalise"),
        (EXAMPLE | {"gripper_open": math.inf}, "finite"),
        (EXAMPLE | {"gripper_open": 1.01}, "from 0"),
        (EXAMPLE | {"gripper_open": -0.01}, "from 0"),
        (EXAMPLE | {"gripper_open": [0, 1]}, "one number"),
        (EXAMPLE | {"gripper_open": None}, "numbers only"),
        (joint_action([0] * 7), "Joint 4"),
        (np.zeros(8), "give the policy a signature"),
    ],
)
def test_a_malformed_action_is_refused_and_changes_nothing(session, action, complaint):
    session.step(EXAMPLE)
    with pytest.raises(ValueError, match=complaint):
        session.step(action)
    session.step(EXAMPLE)
    interrupted = session.series
    session.reset(0, "development")
    repeat(session, EXAMPLE, 2)
    np.testing.assert_equal(dict(interrupted), dict(session.series))


def test_a_nearly_unit_quaternion_of_either_sign_is_normalised(session):
    exact = repeat(session, EXAMPLE, 5)[-1].state["ee_pose"]
    session.reset(0, "development")
    rough = repeat(session, EXAMPLE | {"values": [-1.2, 1.6, 1.3, -1.0009, 0, 0, 0]}, 5)[-1].state["ee_pose"]
    assert rough == pytest.approx(exact, abs=1e-12)


def test_the_horizons_are_60_and_120_seconds():
    seconds = {task.name: 0.05 * task.horizons["v1.0"] for task in BENCHMARKS[0].tasks}
    assert seconds == {"lid": 60, "pan": 60, "drawer": 120, "pour": 120, "oven": 120}


def test_holding_still_ends_in_a_timeout_at_the_horizon(session):
    hold = EXAMPLE | {"values": session.first.state["ee_pose"]}
    assert [session.step(hold)[1] for _ in range(1200)] == [False] * 1199 + [True]
    assert (session.result["outcome"], session.result["reason"]) == ("policy_failure", "timeout")
    assert session.result["progress"] == 0
    assert np.ptp(session.series["qpos"], axis=0).max() < 1e-3
    with pytest.raises(UsageError, match="has ended"):
        session.step(hold)


def test_the_result_is_the_episodes_record_as_json(session):
    result = json.loads(json.dumps(solve(session), allow_nan=False))
    assert (result["outcome"], result["progress"]) == ("success", 1)
    assert result["configuration"]["thresholds"]["lift_m"] == 0.03
    assert result["initial_state"]["objects"]["lid"] != result["final_state"]["objects"]["lid"]
    session.reset(1, "development")
    assert session.result is None


@pytest.mark.parametrize(
    ("part", "index", "value", "reason"),
    [("qvel", 0, math.nan, "non_finite_state"), ("qvel", 2, 30, "invalid_motion"), ("qpos", 2, -2, "invalid_motion")],
)
def test_impossible_motion_is_a_simulator_failure(session, monkeypatch, tmp_path, part, index, value, reason):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs its warning to a file.
    getattr(session._environment.world.data.joint("lid"), part)[index] = value
    assert session.step(EXAMPLE)[1]
    assert (session.result["outcome"], session.result["reason"]) == ("simulator_failure", reason)
    json.dumps(session.result, allow_nan=False)
    assert solve(session)["outcome"] == "success"


def test_misuse_names_the_fix(session):
    with pytest.raises(UsageError, match="Did you mean 'drawer'"):
        Session(None, "draw")
    with pytest.raises(UsageError, match="Did you mean 'heldout'"):
        session.reset(0, "held-out")
    with pytest.raises(UsageError, match="whole number"):
        session.reset(-1)
    with pytest.raises(UsageError, match="An index is a whole number"):
        session.reset(0, index=0.5)
    with pytest.raises(UsageError, match=r"Call session\.reset"):
        Session(None, "lid").step(EXAMPLE)


def test_listing_the_benchmarks_imports_no_simulator():
    program = "import sys, trivet.fallow.benchmarks; sys.exit('mujoco' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
