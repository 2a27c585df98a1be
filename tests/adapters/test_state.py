import numpy as np
import pytest

from tests.adapters.support import (
    FALLOW,
    ROBOCASA,
    Scripted,
    driving,
    encoded,
    fallow_observation,
    only,
    pose,
    robocasa_observation,
    shown,
    signature,
)
from trivet import (
    EEObservationSpec,
    Frame,
    GripperFormat,
    GripperObservationSpec,
    JointObservationSpec,
    Normalization,
    Observation,
    Proprioception,
    QuaternionSign,
    RotationFormat,
    StateVector,
)

MOBILE = robocasa_observation(np.random.default_rng(0))
FIXED = fallow_observation(np.random.default_rng(0))
PUBLISHED = ROBOCASA.signature.proprioception


def hand(**fields):
    return Proprioception(ee_pose=EEObservationSpec(**{"rotation": RotationFormat.QUATERNION, **fields}))


@pytest.mark.parametrize("form", RotationFormat)
def test_the_hand_in_the_world_agrees_with_scipy(form):
    rng = np.random.default_rng(1)
    for observation in (robocasa_observation(rng) for _ in range(5)):
        base, tool = pose(observation.state["base_pose"]), pose(observation.state["ee_pose"])
        rotation = type(base[1]).from_quat((base[1] * tool[1]).as_quat(canonical=True))
        state = shown(observation, proprioception=hand(rotation=form, frame=Frame.WORLD)).state
        assert list(state) == ["ee_pose"]
        assert state["ee_pose"].dtype == np.float32
        expected = [*(base[0] + base[1].apply(tool[0])), *encoded(rotation, form)]
        np.testing.assert_allclose(state["ee_pose"], expected, atol=1e-5)


def test_robocasas_state_is_made_from_fallows():
    state = shown(FIXED, FALLOW, proprioception=PUBLISHED).state
    position, rotation = pose(FIXED.state["ee_pose"])
    expected = [*(position - FALLOW.world_from_base[:3]), *rotation.as_quat(canonical=True), 0.01, -0.01]
    np.testing.assert_allclose(state["ee_pose"], expected, atol=1e-6)
    np.testing.assert_allclose(state["base_pose"], FALLOW.world_from_base)


def test_the_mount_frame_is_where_the_base_began():
    base = Proprioception(base_pose=EEObservationSpec(rotation=RotationFormat.QUATERNION, frame=Frame.MOUNT))
    policy = Scripted(signature(proprioception=base), np.zeros(12))
    driver = driving(policy)
    position, heading = pose(MOBILE.state["base_pose"])
    moved = np.array([*(position + heading.apply([0.3, 0.1, 0])), *heading.as_quat()])
    for base_pose in (MOBILE.state["base_pose"], moved):
        driver.act(only(Observation({**MOBILE.state, "base_pose": base_pose})))
    seen = [observation.state["base_pose"] for observation in policy.seen]
    np.testing.assert_allclose(seen, [[0, 0, 0, 0, 0, 0, 1], [0.3, 0.1, 0, 0, 0, 0, 1]], atol=1e-6)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [[-0.8, 0, 0, 0.6], [0.96, 0, 0, 0.28]]),
        ({"quaternion_sign": QuaternionSign.POSITIVE_X}, [[0.8, 0, 0, -0.6], [0.96, 0, 0, 0.28]]),
        ({"quaternion_sign": QuaternionSign.CONTINUOUS}, [[-0.8, 0, 0, 0.6], [-0.96, 0, 0, -0.28]]),
        (
            {"quaternion_sign": QuaternionSign.POSITIVE_X, "rotation": RotationFormat.AXIS_ANGLE, "wrap": False},
            [[2 * np.arccos(-0.6), 0, 0], [2 * np.arccos(0.28), 0, 0]],
        ),
    ],
)
def test_a_hand_that_turns_through_pointing_down(fields, expected):
    policy = Scripted(signature(proprioception=hand(frame=Frame.BASE, **fields)), np.zeros(12))
    driver = driving(policy)
    for _ in range(2):
        for x, w in ((-0.8, 0.6), (0.96, 0.28)):
            driver.act(only(Observation({**MOBILE.state, "ee_pose": np.float32([0, 0, 0, x, 0, 0, w, 0, 0])})))
        driver.reset(1)
    np.testing.assert_allclose([each.state["ee_pose"][3:] for each in policy.seen], expected * 2, atol=1e-6)


@pytest.mark.parametrize(
    ("dim", "encoding", "expected"),
    [
        (1, None, [0.03]),
        (1, GripperFormat.UNSIGNED, [0.75]),
        (2, GripperFormat.SIGNED_OPEN_LOW, [-0.5, -0.5]),
        (1, GripperFormat.BINARY_OPEN_LOW, [0.0]),
    ],
)
def test_finger_positions_take_any_encoding(dim, encoding, expected):
    gripper = GripperObservationSpec(dim=dim, encoding=encoding)
    state = shown(MOBILE, proprioception=hand(gripper=gripper).replace(gripper_open=gripper)).state
    np.testing.assert_allclose([state["ee_pose"][7:], state["gripper_open"]], [expected] * 2, atol=1e-6)


def test_joints_can_end_with_the_gripper():
    joints = JointObservationSpec(dof=7, gripper=GripperObservationSpec(dim=1, encoding=GripperFormat.UNSIGNED))
    state = shown(FIXED, FALLOW, proprioception=Proprioception(joint_pos=joints)).state
    np.testing.assert_allclose(state["joint_pos"], [*FIXED.state["joint_pos"], 0.25], atol=1e-6)


def test_a_state_vector_is_packed_in_order_then_normalised_then_padded():
    parts = ("ee_pose.position", "ee_pose.rotation", "base_pose", "ee_pose.gripper")
    mean, std = np.arange(16.0), np.array([2.0] * 15 + [0.0])
    vectors = (
        StateVector(parts=parts),
        StateVector(name="model", parts=parts, width=32, normalization=Normalization(mean=mean, std=std)),
    )
    state = shown(MOBILE, proprioception=PUBLISHED, state_vectors=vectors).state
    expected = np.concatenate([MOBILE.state["ee_pose"][:7], MOBILE.state["base_pose"], MOBILE.state["ee_pose"][7:]])
    assert state["state"].tolist() == expected.tolist()
    np.testing.assert_allclose(state["model"], [*((expected - mean) / 2)[:15], *[0] * 17], atol=1e-6)


def test_a_policy_that_declines_the_instruction_does_not_get_it():
    assert shown(MOBILE).instruction == "Close the lid."
    assert shown(MOBILE, instruction=False).instruction is None
