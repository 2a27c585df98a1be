"""The planner's picture of the arm, against the simulated arm and its controller."""

import mujoco
import numpy as np
import pytest

from trivet.robots.mobile_panda.model import add_mobile_panda
from trivet.robots.mobile_panda.robot import HOME_RAD, MobilePanda
from trivet.sim.pose import Pose
from trivet.skills.path_follower import PathFollower
from trivet.skills.planning.kinematics import arm_for, grip_pose
from trivet.skills.planning.paths import Posture, path_through, stance_change, straight_path


@pytest.fixture
def robot():
    spec = mujoco.MjSpec()
    add_mobile_panda(spec)
    spec.body("robot").pos, spec.body("robot").quat = (1, 2, 0), (0.8, 0, 0, 0.6)
    model = spec.compile()
    robot = MobilePanda(model, mujoco.MjData(model))
    robot.reset()
    return robot


def test_forward_kinematics_are_mujocos(robot):
    for arm in HOME_RAD + np.random.default_rng(0).uniform(-0.7, 0.7, (10, 7)):
        robot.reset(arm)
        assert grip_pose(arm).xyz_xyzw == pytest.approx(robot.base_from_grip.xyz_xyzw, abs=1e-9)


def test_a_pose_out_of_reach_has_no_angles():
    assert arm_for(grip_pose(HOME_RAD).shifted((0.9, 0, 0))) is None


@pytest.mark.parametrize("seed", range(4))
def test_the_robot_ends_where_the_plan_says_elbow_and_all(robot, seed):
    rng, start, follower = np.random.default_rng(seed), Posture.of(robot), PathFollower(robot)
    grip = start.base_from_grip.shifted(rng.uniform((0.1, -0.3, -0.3), (0.3, 0.3, 0))).turned(rng.uniform(-0.6, 0.6, 3))
    end = Posture(start.stance + rng.uniform((-1, -1, -2, 0), (1, 1, 2, 0.3)), arm_for(grip), grip)
    for motion in (follower.follow(straight_path(start, end)), follower.settle(end.world_from_grip), follower.wait(40)):
        for action in motion:
            robot.step(action)
    assert np.abs(stance_change(Posture.of(robot).stance, end.stance)).max() < 0.05
    assert robot.arm_rad[:4] == pytest.approx(end.arm_rad[:4], abs=0.1)
    assert robot.arm_rad[4:] == pytest.approx(end.arm_rad[4:], abs=0.3)  # A straight wrist can roll freely.


def test_the_hand_keeps_to_a_line_in_the_world_while_the_base_drives(robot):
    start = Posture.of(robot)
    keys = [
        start.world_from_grip,
        Pose(start.world_from_grip.position + np.array([0.4, 0, 0]), start.world_from_grip.rotation),
    ]
    path, _ = path_through(start, keys, start.stance + np.array([0.3, -0.1, 0.3, 0.1]))
    strays = []
    for action in PathFollower(robot).follow(path, pace=0.65):
        robot.step(action)
        strays.append(np.linalg.norm((robot.world_from_grip.position - keys[0].position)[1:]))
    assert robot.world_from_grip.position == pytest.approx(keys[1].position, abs=0.03)
    assert max(strays) < 0.025
