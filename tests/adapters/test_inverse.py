"""A recorded action, written in a policy's form and converted back, must send the hand to the same target."""

import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.adapters.support import BASE, FALLOW, METRES, ROBOCASA, TORSO, WHOLE_BODY, arm, signature, turn, whole_body
from trivet import (
    DeltaOrigin,
    Frame,
    GripperFormat,
    JointActionSpace,
    Normalization,
    Observation,
    RotationFormat,
    UnifiedActionSpace,
)
from trivet.adapters.inverse import InverseActionConverter
from trivet.adapters.plan import plan
from trivet.contract.errors import UsageError
from trivet.policies.driver import Driver
from trivet.signatures import ROBOCASA365_DATASET

ARMS = [
    {"rotation": rotation, "frame": frame, **kind}
    for rotation, (frame, kind) in zip(
        itertools.cycle(RotationFormat),
        itertools.product(
            (Frame.BASE, Frame.WORLD, Frame.MOUNT, Frame.TOOL),
            ({"scale": METRES}, {"scale": METRES, "delta_origin": DeltaOrigin.PREVIOUS_TARGET}, {"delta": False}),
        ),
    )
    if kind.get("delta", True) or frame is not Frame.TOOL
]
MOBILE = [
    *(whole_body(**each) for each in ARMS),
    *(whole_body(**each).replace(mode_slot=None) for each in ARMS),
    ROBOCASA365_DATASET.action_space,
    UnifiedActionSpace(width=32, payload=whole_body(gripper=GripperFormat.UNSIGNED)),
    WHOLE_BODY.replace(groups=(TORSO.replace(scale=(2.0,)), BASE.replace(frame=Frame.WORLD), arm())),
]


def there_and_back(declared, contract, states, actions):
    conversions, driver = plan(declared, contract), Driver(declared, contract)
    conversions.robot.begin(states[0])
    in_policy_form = InverseActionConverter(conversions)
    for state, action in zip(states, actions, strict=True):
        driver.act(lambda _, state=state: Observation(state))
        yield driver.answer(in_policy_form(action, state)).values


def targets(states, actions):
    """As RoboCasa's controller works them out."""
    target = None
    for state, action in zip(states, actions, strict=True):
        measured = state["ee_pose"][:3], Rotation.from_quat(state["ee_pose"][3:7])
        position, rotation = target if target and action[11] > 0.5 else measured
        target = position + 0.05 * action[:3], Rotation.from_rotvec(0.5 * action[3:6]) * rotation
        yield np.r_[target[0], target[1].as_matrix().ravel(), action[6:11]]


@pytest.mark.parametrize("space", MOBILE)
def test_a_mobile_robot_gets_the_same_targets(space):
    rng = np.random.default_rng(0)
    hand, yaw = turn(rng), rng.uniform(-3, 3)
    states = [
        {
            "ee_pose": np.r_[
                rng.normal(0.3, 0.002, 3), (Rotation.from_rotvec(rng.normal(0, 0.02, 3)) * hand).as_quat(), 0, 0
            ],
            "base_pose": np.r_[1 + 0.002 * step, 2, 0.7, Rotation.from_euler("z", yaw + 0.003 * step).as_quat()],
        }
        for step in range(8)
    ]
    actions = rng.uniform(-0.2, 0.2, (8, 12))
    actions[:, 6], actions[:, 11] = rng.choice([-1, 1], 8), [0, 0, 1, 1, 1, 0, 1, 0]
    again = list(there_and_back(signature(space), ROBOCASA, states, actions))
    assert np.array(list(targets(states, again))) == pytest.approx(np.array(list(targets(states, actions))), abs=1e-6)


@pytest.mark.parametrize(
    "space",
    [
        *(arm(**each, gripper=GripperFormat.SIGNED) for each in ARMS),
        JointActionSpace(dof=7, gripper=GripperFormat.SIGNED, delta=True, scale=0.1),
        JointActionSpace(dof=7, gripper=GripperFormat.SIGNED, delta=True, delta_origin=DeltaOrigin.PREVIOUS_TARGET),
    ],
)
def test_a_fixed_arm_gets_the_same_actions_through_a_normalisation(space):
    rng, width = np.random.default_rng(1), space.expected_length()
    poses = [np.r_[rng.uniform([0.3, -0.1, 0.9], [0.4, 0.1, 1.0]), turn(rng).as_quat(canonical=True)] for _ in range(8)]
    angles = rng.normal([0, 0, 0, -2, 0, 2, 0], 0.1, (8, 7))
    states = [{"ee_pose": pose, "joint_pos": joints} for pose, joints in zip(poses[:4], angles[:4], strict=True)]
    actions = np.c_[angles[4:] if space.kind == "joint" else poses[4:], rng.uniform(0, 1, 4)]
    statistics = Normalization(mean=rng.normal(size=width).tolist(), std=rng.uniform(1, 2, width).tolist())
    again = np.array(list(there_and_back(signature(space, action_normalization=statistics), FALLOW, states, actions)))
    if space.kind == "ee":
        again[:, 3:7] *= np.sign(again[:, 6:7])
    assert again == pytest.approx(actions, abs=1e-6)


def test_an_episode_that_drives_a_part_which_the_signature_lacks_is_refused():
    state = {"ee_pose": np.r_[0, 0, 0, 1.0, 0, 0, 0, 0, 0], "base_pose": np.r_[0, 0, 0, 0, 0, 0, 1.0]}
    driving = np.zeros(12)
    assert len(list(there_and_back(signature(arm()), ROBOCASA, [state], [driving]))) == 1
    driving[7] = 0.3
    with pytest.raises(UsageError, match="drives the mobile base"):
        list(there_and_back(signature(arm()), ROBOCASA, [state], [driving]))
