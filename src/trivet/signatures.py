"""Ready signatures, to use as they are or to edit with `replace`.

from trivet.signatures import ROBOCASA365

POLICY_SIGNATURE = ROBOCASA365.replace(chunk_size=16, execution_steps=8)
"""

from trivet.contract.action_spaces import BodyActionSpace, CompositeActionSpace, EEActionSpace, JointActionSpace
from trivet.contract.cameras import Camera, CameraCalibration, CameraIntrinsics
from trivet.contract.conventions import (
    BodyPart,
    Command,
    Frame,
    GripperFormat,
    MissingDepth,
    Modality,
    ModeCut,
    Mount,
    RotationFormat,
)
from trivet.contract.signature import PolicySignature
from trivet.contract.state_specs import (
    EEObservationSpec,
    GripperObservationSpec,
    JointObservationSpec,
    Proprioception,
    StateVector,
)

__all__ = [
    "FALLOW",
    "FALLOW_JOINTS",
    "ROBOCASA365",
    "ROBOCASA365_ARM",
    "ROBOCASA365_BASE",
    "ROBOCASA365_DATASET",
    "ROBOCASA365_TORSO",
]

ROBOCASA365_ARM = EEActionSpace(
    rotation=RotationFormat.AXIS_ANGLE, gripper=GripperFormat.SIGNED_OPEN_LOW, frame=Frame.BASE, delta=True
)
ROBOCASA365_BASE = BodyActionSpace(part=BodyPart.MOBILE_BASE, dof=3, command=Command.VELOCITY, frame=Frame.BASE)
ROBOCASA365_TORSO = BodyActionSpace(part=BodyPart.TORSO, dof=1, command=Command.DELTA)

ROBOCASA365 = PolicySignature(
    action_space=CompositeActionSpace(
        groups=(ROBOCASA365_ARM, ROBOCASA365_BASE, ROBOCASA365_TORSO), mode_slot=ModeCut.BINARY_0_5
    ),
    proprioception=Proprioception(
        ee_pose=EEObservationSpec(
            rotation=RotationFormat.QUATERNION, gripper=GripperObservationSpec(dim=2), frame=Frame.BASE
        ),
        base_pose=EEObservationSpec(rotation=RotationFormat.QUATERNION, frame=Frame.WORLD),
    ),
    cameras=(
        Camera(name="agentview_left", shape=(256, 256, 3)),
        Camera(name="agentview_right", shape=(256, 256, 3)),
        Camera(name="wrist", shape=(256, 256, 3), mount=Mount.WRIST),
    ),
)
"""RoboCasa365's own form. The action is the arm (6), the gripper, the base (3), the torso and the mode."""

ROBOCASA365_DATASET = ROBOCASA365.replace(
    action_space=CompositeActionSpace(
        groups=(ROBOCASA365_BASE, ROBOCASA365_TORSO, ROBOCASA365_ARM), mode_slot=ModeCut.BINARY_0_5, mode_position=2
    ),
    state_vectors=(StateVector(name="state", parts=("base_pose", "ee_pose")),),
    cameras=(
        Camera(name="robot0_agentview_left", source="agentview_left", shape=(256, 256, 3)),
        Camera(name="robot0_eye_in_hand", source="wrist", shape=(256, 256, 3), mount=Mount.WRIST),
        Camera(name="robot0_agentview_right", source="agentview_right", shape=(256, 256, 3)),
    ),
)
"""The order of RoboCasa's own datasets, which put the base first in both the state and the action."""


def _fallow_cameras(name: str, mount: Mount, fovy_degrees: float) -> tuple[Camera, Camera]:
    calibration = CameraCalibration(intrinsics=CameraIntrinsics.from_fov(fovy_degrees, height=240, width=320))
    colour = Camera(name=name, shape=(240, 320, 3), mount=mount, calibration=calibration)
    return colour, colour.replace(
        name=f"{name}_depth",
        shape=(240, 320),
        dtype="float32",
        modality=Modality.DEPTH,
        missing_depth=MissingDepth.ZERO,
    )


FALLOW_FIELDS_OF_VIEW_DEG = {"fixed": 50.0, "wrist": 70.0}
"""From the top of each camera's image to its bottom."""

FALLOW = PolicySignature(
    action_space=EEActionSpace(rotation=RotationFormat.QUATERNION, gripper=GripperFormat.UNSIGNED),
    proprioception=Proprioception(
        ee_pose=EEObservationSpec(rotation=RotationFormat.QUATERNION),
        joint_pos=JointObservationSpec(dof=7),
        joint_vel=JointObservationSpec(dof=7),
        gripper_open=GripperObservationSpec(dim=1, encoding=GripperFormat.UNSIGNED),
    ),
    cameras=(
        *_fallow_cameras("fixed", Mount.SCENE, FALLOW_FIELDS_OF_VIEW_DEG["fixed"]),
        *_fallow_cameras("wrist", Mount.WRIST, FALLOW_FIELDS_OF_VIEW_DEG["wrist"]),
    ),
)
"""Fallow's own form. The action is the tool's pose in the world, and the gripper's opening."""

FALLOW_JOINTS = FALLOW.replace(action_space=JointActionSpace(dof=7, gripper=GripperFormat.UNSIGNED))
"""The same, with seven joint angles in place of the pose."""
