import numpy as np
import pytest
from pydantic import ValidationError

import trivet
from trivet import (
    ActionScale,
    BodyActionSpace,
    BodyPart,
    Camera,
    CameraIntrinsics,
    CameraOrientation,
    Command,
    CompositeActionSpace,
    EEActionSpace,
    EEObservationSpec,
    Frame,
    GripperFormat,
    GripperObservationSpec,
    JointActionSpace,
    ModeCut,
    Mount,
    Normalization,
    PolicySignature,
    Proprioception,
    RotationFormat,
    StateHistory,
    StateVector,
    UnifiedActionSpace,
)
from trivet.contract.spec import Spec
from trivet.robocasa365.contract import CONTRACT

ARM = EEActionSpace(
    rotation=RotationFormat.AXIS_ANGLE, gripper=GripperFormat.SIGNED_OPEN_LOW, frame=Frame.BASE, delta=True
)
BASE = BodyActionSpace(part=BodyPart.MOBILE_BASE, dof=3, command=Command.VELOCITY, frame=Frame.BASE)
TORSO = BodyActionSpace(part=BodyPart.TORSO, dof=1, command=Command.DELTA)
PUBLISHED = PolicySignature(
    action_space=CompositeActionSpace(groups=(ARM, BASE, TORSO), mode_slot=ModeCut.BINARY_0_5),
    proprioception=Proprioception(
        ee_pose=EEObservationSpec(
            rotation=RotationFormat.QUATERNION, gripper=GripperObservationSpec(dim=2), frame=Frame.BASE
        ),
        base_pose=EEObservationSpec(rotation=RotationFormat.QUATERNION, frame=Frame.WORLD),
    ),
    cameras=tuple(
        Camera(name=name, shape=(256, 256, 3), mount=mount, orientation=CameraOrientation.UPRIGHT)
        for name, mount in [("agentview_left", Mount.SCENE), ("agentview_right", Mount.SCENE), ("wrist", Mount.WRIST)]
    ),
    instruction=True,
)
ELABORATE = PUBLISHED.replace(
    action_space=UnifiedActionSpace(width=32, payload=ARM.replace(scale=ActionScale(position=1, rotation=1))),
    action_normalization=Normalization(low=np.zeros(7), high=np.ones(7)),
    cameras=[Camera(name="eye", source=("a", "b"), shape=(2, 3, 64, 64), layout="chw", dtype=np.float32)],
    state_vectors=[StateVector(parts=["ee_pose.gripper", "base_pose"], width=32)],
    state_history=StateHistory(steps=2),
    adapters=["Mine"],
)


def test_robocasas_published_signature_is_the_benchmarks_own():
    assert CONTRACT.signature == PUBLISHED


@pytest.mark.parametrize("signature", [PUBLISHED, ELABORATE])
def test_a_signature_is_frozen_hashable_and_survives_json(signature):
    copy = PolicySignature.model_validate_json(signature.model_dump_json())
    assert {copy} == {signature}
    with pytest.raises(ValidationError, match="frozen"):
        signature.instruction = False


def test_every_public_spec_rejects_an_unknown_keyword():
    exported = [getattr(trivet, name) for name in trivet.__all__ if name[0].isupper()]
    specs = [each for each in exported if isinstance(each, type) and issubclass(each, Spec)]
    assert len(specs) > 15
    for spec in specs:
        with pytest.raises(ValidationError, match="detla\n  Extra inputs"):
            spec(detla=True)


@pytest.mark.parametrize(
    ("spec", "changes", "cause"),
    [
        (ARM, {"chunk_size": 8}, "give chunk_size to the PolicySignature"),
        (ARM, {"gripper_threshold": 1.0}, "between -1 and 1"),
        (ARM, {"gripper": None, "gripper_threshold": 0.0}, "needs a gripper"),
        (ARM, {"delta": False, "delta_origin": "chunk_start"}, "needs delta=True"),
        (BASE, {"frame": None}, "needs a frame"),
        (BASE, {"scale": (1.0,)}, "each of the 3"),
        (TORSO, {"frame": Frame.BASE}, "has no frame"),
        (JointActionSpace(dof=7), {"arm_count": 2}, "must divide"),
        (PUBLISHED.action_space, {"mode_position": 4}, "at most 3"),
        (ELABORATE.action_space, {"width": 6}, "more than width"),
        (PUBLISHED.proprioception, {"base_pose": PUBLISHED.proprioception.ee_pose}, "neither a gripper"),
        (PUBLISHED.cameras[0], {"shape": (3, 224, 224)}, "ImageLayout.CHW"),
        (PUBLISHED.cameras[0], {"dtype": "object"}, "number type"),
        (PUBLISHED.cameras[0], {"value_range": (-1, 1)}, "float32"),
        (PUBLISHED.cameras[0], {"history_stride": 2}, "four axes"),
        (PUBLISHED.cameras[0], {"shape": (100_000, 100_000, 3)}, "at most"),
        (PUBLISHED, {"execution_steps": 2}, "exceeds chunk_size"),
        (PUBLISHED, {"cameras": PUBLISHED.cameras * 2}, "name of its own"),
        (PUBLISHED, {"action_normalization": ELABORATE.action_normalization}, "7 entries, for 12"),
        (PUBLISHED, {"state_vectors": [StateVector(parts=["joint_pos"])]}, "ee_pose.position"),
        (PUBLISHED, {"state_vectors": [StateVector(parts=["ee_pose"], width=8)]}, "9 values"),
        (ELABORATE.action_normalization, {"mean": [0] * 7}, "either mean and std"),
        (ELABORATE.action_normalization, {"high": [1]}, "lengths"),
        (ELABORATE.action_normalization, {"high": [-1] * 7}, "at most its high"),
        (ELABORATE.action_normalization, {"high": [np.nan] * 7}, "finite"),
    ],
)
def test_a_contradictory_declaration_says_what_is_wrong(spec, changes, cause):
    with pytest.raises(ValidationError, match=cause):
        spec.replace(**changes)


def test_a_composite_says_where_its_values_lie():
    space = PUBLISHED.action_space
    assert space.slices() == (("ee", 0, 7), ("mobile_base", 7, 10), ("torso", 10, 11), ("mode_slot", 11, 12))
    assert [space.mode_is_high([0] * 11 + [value]) for value in (0.49, 0.5)] == [False, True]
    reordered = space.replace(groups=(BASE, ARM, ARM), mode_position=1)
    assert reordered.slices() == (("mobile_base", 0, 3), ("mode_slot", 3, 4), ("ee0", 4, 11), ("ee1", 11, 18))
    with pytest.raises(ValueError, match="no mode_slot"):
        space.replace(mode_slot=None).mode_index()


@pytest.mark.parametrize("spec", [ARM.replace(chunk_size=1), PUBLISHED.proprioception.ee_pose, ELABORATE.cameras[0]])
def test_a_spec_accepts_its_example_and_no_other_shape(spec):
    spec.validate_value(spec.example())
    with pytest.raises(ValueError, match="not"):
        spec.validate_value(spec.example()[1:])


def test_intrinsics_follow_a_resize_and_a_crop():
    lens = CameraIntrinsics.from_fov(90, 200, 400)
    np.testing.assert_allclose(lens.scaled(0.5, 0.25).translated(-10, 5).matrix, [[50, 0, 90], [0, 25, 30], [0, 0, 1]])
    assert lens.scaled(0.5, 0.5).is_close_to(CameraIntrinsics.from_fov(90, 100, 200))
    assert not lens.translated(1, 0).is_close_to(lens)
