import dataclasses

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.adapters.support import (
    ARM,
    BASE,
    FALLOW,
    METRES,
    ROBOCASA,
    TORSO,
    WHOLE_BODY,
    Scripted,
    arm,
    converted,
    driving,
    encoded,
    fallow_observation,
    only,
    pose,
    robocasa_observation,
    signature,
    whole_body,
)
from trivet import (
    ActionScale,
    CompositeActionSpace,
    DeltaOrigin,
    Frame,
    GripperFormat,
    JointActionSpace,
    ModeCut,
    Normalization,
    RotationFormat,
    UnifiedActionSpace,
)
from trivet.contract.errors import InvalidActionError

MOBILE = robocasa_observation(np.random.default_rng(0))
FIXED = fallow_observation(np.random.default_rng(0))
ACTION = np.array([0.1, -0.2, 0.3, 0.4, -0.5, 0.6, 1.0, 0.7, -0.8, 0.9, 0.25, 1.0])
STILL = [0.0] * 6


def test_the_benchmarks_own_signature_passes_every_value_untouched():
    values = np.array([1.7, -3, 0.3, 9, 0, 0, 0.3, 0.1, 0.2, 0.3, 0.4, 0.3])
    driver = driving(Scripted(ROBOCASA.signature, values))
    assert driver.conversions == []
    assert driver.act(only(MOBILE)).values.tolist() == values.tolist()


@pytest.mark.parametrize("form", RotationFormat)
@pytest.mark.parametrize("frame", [Frame.BASE, Frame.WORLD, Frame.TOOL])
@pytest.mark.parametrize("delta", [True, False])
def test_one_target_in_any_convention_gives_the_same_command_on_both_suites(form, frame, delta):
    if frame is Frame.TOOL and not delta:
        frame = Frame.MOUNT
    space = arm(rotation=form, frame=frame, delta=delta, scale=METRES)
    rng = np.random.default_rng(2)

    def expressed(base, tool, target):
        """The policy's values for moving `tool` to `target`, all three given in the world."""
        origin, axes = {Frame.WORLD: (np.zeros(3), Rotation.identity()), Frame.TOOL: tool}.get(frame, base)
        if delta:
            position, rotation = target[0] - tool[0], axes.inv() * target[1] * tool[1].inv() * axes
        else:
            position, rotation = target[0] - origin, axes.inv() * target[1]
        return [*axes.inv().apply(position), *encoded(rotation, form), 1.0]

    for _ in range(3):
        command, observation = rng.uniform(-0.9, 0.9, 6), robocasa_observation(rng)
        base, tool = pose(observation.state["base_pose"]), pose(observation.state["ee_pose"])
        target = (tool[0] + 0.05 * command[:3], Rotation.from_rotvec(0.5 * command[3:]) * tool[1])
        tool, target = ((base[0] + base[1].apply(at), base[1] * turned) for at, turned in (tool, target))
        np.testing.assert_allclose(converted(space, expressed(base, tool, target), observation)[:6], command, atol=1e-5)

        tool = pose(FIXED.state["ee_pose"])
        turned_station = dataclasses.replace(FALLOW, world_from_base=tuple(observation.state["base_pose"].tolist()))
        target = (tool[0] + 0.05 * command[:3], Rotation.from_rotvec(command[3:]) * tool[1])
        position, rotation = pose(converted(space, expressed(base, tool, target), FIXED, turned_station))
        np.testing.assert_allclose(position, target[0], atol=1e-6)
        assert rotation.approx_equal(target[1], atol=1e-6)


def test_a_delta_in_controller_units_is_unscaled_before_it_is_encoded_again():
    euler = np.array([0.9, -0.8, 0.7])
    rotation = converted(arm(rotation=RotationFormat.EULER_XYZ), [0, 0, 0, *euler, 1], MOBILE)[3:6]
    np.testing.assert_allclose(rotation, np.clip(Rotation.from_euler("xyz", 0.5 * euler).as_rotvec() / 0.5, -1, 1))
    assert not np.allclose(rotation, Rotation.from_euler("xyz", euler).as_rotvec(), atol=0.05)


def test_a_declared_scale_is_converted_and_what_exceeds_the_range_is_clipped_and_counted():
    driver = driving(Scripted(signature(arm(scale=ActionScale(position=0.01, rotation=0.1))), [1, 2, 20, 1, 0, 0, 1]))
    np.testing.assert_allclose(driver.act(only(MOBILE)).values[:6], [0.2, 0.4, 1.0, 0.2, 0, 0])
    assert driver.statistics()["clipped_values"] == 1


def test_the_way_to_a_distant_pose_stays_straight():
    target = MOBILE.state["ee_pose"][:7] + np.array([0.4, -0.2, 0.1, 0, 0, 0, 0])
    command = converted(whole_body(rotation="quaternion", delta=False), [*target, *ACTION[6:]], MOBILE)
    np.testing.assert_allclose(command[:6], [1, -0.5, 0.25, 0, 0, 0], atol=1e-5)
    assert command[11] == -1, "an offset from the measured pose needs the low mode, whatever the policy's"


@pytest.mark.parametrize(
    ("origin", "expected"),
    [(DeltaOrigin.MEASURED, [1, 4, 7]), (DeltaOrigin.PREVIOUS_TARGET, [1, 2, 3]), (DeltaOrigin.CHUNK_START, [1, 1, 1])],
)
@pytest.mark.parametrize("key", ["ee_pose", "joint_pos"])
def test_each_row_of_a_chunk_starts_from_its_declared_origin(origin, expected, key):
    joints = JointActionSpace(dof=7, gripper=GripperFormat.UNSIGNED, delta=True, delta_origin=origin)
    space = joints if key == "joint_pos" else arm(scale=METRES, delta_origin=origin)
    chunk = np.zeros((3, space.expected_length()))
    chunk[:, 0] = 0.01
    driver = driving(Scripted(signature(space, chunk_size=3, execution_steps=3), chunk), FALLOW)
    for _ in range(2):
        observation, targets = fallow_observation(np.random.default_rng(3), frames=False), []
        start = observation.state[key][0]
        for _ in range(3):
            action = driver.act(only(observation))
            targets.append(action.values[0] - start)
            observation.state[key][0] += 0.03
        np.testing.assert_allclose(targets, np.array(expected) * 0.01, atol=1e-9)
        assert action.kind == {"ee_pose": "ee_pose", "joint_pos": "joint_positions"}[key]
        driver.reset(1)


def test_deltas_from_the_previous_target_use_robocasas_own_mode():
    command = converted(arm(delta_origin=DeltaOrigin.PREVIOUS_TARGET), ACTION[:7], MOBILE)
    assert command.tolist() == [*ACTION[:7], 0, 0, 0, 0, 1]


def test_a_high_mode_value_moves_the_previous_target_on_fallow_too():
    space = CompositeActionSpace(groups=(arm(scale=METRES),), mode_slot=ModeCut.BINARY_0)
    driver = driving(Scripted(signature(space), *([0.01, *STILL, mode] for mode in (1, 1, -1))), FALLOW)
    moves = [driver.act(only(FIXED)).values[0] - FIXED.state["ee_pose"][0] for _ in range(3)]
    assert moves == pytest.approx([0.01, 0.02, 0.01])


@pytest.mark.parametrize(
    ("form", "threshold", "opening", "closing"),
    [
        (GripperFormat.SIGNED_OPEN_LOW, None, [-1, 0.3, 0.49], [0.5, 1]),
        (GripperFormat.SIGNED_OPEN_LOW, 0.0, [-1, -0.01], [0, 0.3, 1]),
        (GripperFormat.SIGNED, None, [0.01, 1.4], [0, -0.2, -1]),
        (GripperFormat.UNSIGNED, None, [0.51, 1], [0.5, 0.4, 0]),
        (GripperFormat.UNSIGNED, 0.8, [0.81], [0.8, 0.6]),
        (GripperFormat.UNSIGNED_OPEN_LOW, None, [0, 0.49], [0.5, 0.6, 1]),
        (GripperFormat.BINARY, None, [1], [0]),
        (GripperFormat.BINARY_OPEN_LOW, None, [0], [1]),
    ],
)
def test_every_gripper_format_keeps_the_policys_decision(form, threshold, opening, closing):
    space = arm(gripper=form, gripper_threshold=threshold, scale=METRES)
    for value in opening + closing:
        assert (converted(space, [*STILL, value], MOBILE)[6] >= 0.5) == (value in closing)
        if threshold is not None:
            assert converted(space, [*STILL, value], FIXED, FALLOW)[7] == (value in opening)


def test_fallows_gripper_follows_the_value_in_proportion():
    assert converted(arm(scale=METRES), [*STILL, 0.5], FIXED, FALLOW)[7] == pytest.approx(0.25)


@pytest.mark.parametrize(("value", "high"), [(0.0, False), (0.2, True)])
def test_a_mode_that_is_cut_at_zero_keeps_its_decision(value, high):
    command = converted(WHOLE_BODY.replace(mode_slot=ModeCut.BINARY_0), [*ACTION[:11], value], MOBILE)
    assert (command[11] >= 0.5) == high


def test_the_datasets_base_first_order():
    space = WHOLE_BODY.replace(groups=(BASE, TORSO, ARM), mode_position=2)
    assert converted(space, np.roll(ACTION, 5), MOBILE).tolist() == ACTION.tolist()


def test_an_arm_only_policy_leaves_the_base_and_torso_still():
    assert converted(ARM, ACTION[:7], MOBILE).tolist() == [*ACTION[:7], 0, 0, 0, 0, -1]
    assert converted(arm(gripper=None), ACTION[:6], MOBILE)[6] == -1


def test_a_base_only_policy_leaves_the_arm_still():
    command = converted(CompositeActionSpace(groups=(BASE,)), [0.1, 0.2, 0.3], MOBILE)
    assert command.tolist() == [*STILL, -1, 0.1, 0.2, 0.3, 0, -1]


def test_a_base_velocity_in_the_world_and_in_si_units():
    space = CompositeActionSpace(groups=(BASE.replace(frame=Frame.WORLD, scale=(1.0, 1.0, 1.0)),))
    velocity = pose(MOBILE.state["base_pose"])[1].apply([0.5, -0.2, 0.75])
    np.testing.assert_allclose(converted(space, velocity, MOBILE)[7:10], [0.5, -0.2, 0.5], atol=1e-6)


def test_padding_is_dropped_whatever_it_holds():
    space = UnifiedActionSpace(width=32, payload=WHOLE_BODY)
    assert converted(space, [*ACTION, *[np.nan] * 20], MOBILE).tolist() == ACTION.tolist()


def test_normalisation_is_undone_except_where_masked():
    mean, std, mask = np.linspace(-0.1, 0.1, 12), np.linspace(0.2, 0.4, 12), np.arange(12) != 6
    statistics = Normalization(mean=mean, std=std, mask=mask.tolist())
    values = np.where(mask, (ACTION - mean) / std, ACTION)
    np.testing.assert_allclose(converted(WHOLE_BODY, values, MOBILE, action_normalization=statistics), ACTION)
    quantiles = Normalization(low=mean - std, high=mean + std)
    np.testing.assert_allclose(converted(WHOLE_BODY, -np.ones(12), MOBILE, action_normalization=quantiles), mean - std)


def test_on_fallow_slight_excesses_are_put_right_and_counted():
    driver = driving(Scripted(FALLOW.signature, [0, 0, 1, 1.02, 0, 0, 0, 1.05]), FALLOW)
    assert driver.act(only(FIXED)).values.tolist() == [0, 0, 1, 1, 0, 0, 0, 1]
    assert driver.statistics().items() >= {"clipped_values": 1, "normalized_quaternions": 1}.items()


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([0, 0, 1, 1, 0, 0, 0, -1], "far outside 0 to 1"),
        ([0, 0, 1, 0, 0, 0, 0, 1], "length 0"),
        ([np.inf, 0, 1, 1, 0, 0, 0, 1], "not finite"),
    ],
)
def test_well_shaped_nonsense_is_an_invalid_action(values, cause):
    with pytest.raises(InvalidActionError, match=cause):
        driving(Scripted(FALLOW.signature, values), FALLOW).act(only(FIXED))


def test_values_too_large_to_convert_are_an_invalid_action():
    space = arm(rotation=RotationFormat.EULER_XYZ, scale=ActionScale(position=10.0, rotation=10.0))
    with pytest.raises(InvalidActionError):
        converted(space, [1e308] * 7, MOBILE)
