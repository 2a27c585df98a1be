"""What Fallow sends and accepts."""

from __future__ import annotations

import numpy as np

from trivet.contract.action_spaces import ActionRange, EEActionSpace, JointActionSpace
from trivet.contract.benchmark import Contract, Embodiment
from trivet.contract.cameras import Camera, CameraCalibration, CameraIntrinsics
from trivet.contract.conventions import GripperFormat, MissingDepth, Modality, Mount, RotationFormat
from trivet.contract.state_specs import EEObservationSpec, GripperObservationSpec, JointObservationSpec, Proprioception
from trivet.contract.values import Action, Observation
from trivet.fallow.actions import EE_POSE, JOINT_HIGH_RAD, JOINT_LOW_RAD, JOINT_POSITIONS, parse_actions

STEP_SECONDS = 0.05
SPLITS = ("heldout", "development")
HORIZON_STEPS = {"lid": 1200, "pan": 1200, "drawer": 2400, "pour": 2400, "oven": 2400}
BASE_POSITION_M = (-1.7, 1.6, 0.8)
"""Where the arm stands. Its axes are the world's: x toward the wall, y to the left and z up."""
IMAGE_HEIGHT, IMAGE_WIDTH = 240, 320
FIELDS_OF_VIEW_DEG = {"fixed": 50.0, "wrist": 70.0}
"""From the top of each camera's image to its bottom."""

_PROPRIOCEPTION = Proprioception(
    ee_pose=EEObservationSpec(rotation=RotationFormat.QUATERNION),
    joint_pos=JointObservationSpec(dof=7),
    joint_vel=JointObservationSpec(dof=7),
    gripper_open=GripperObservationSpec(dim=1, encoding=GripperFormat.UNSIGNED),
)


def _colour_and_depth(name: str, mount: Mount) -> tuple[Camera, Camera]:
    intrinsics = CameraIntrinsics.from_fov(FIELDS_OF_VIEW_DEG[name], IMAGE_HEIGHT, IMAGE_WIDTH)
    colour = Camera(
        name=name,
        shape=(IMAGE_HEIGHT, IMAGE_WIDTH, 3),
        mount=mount,
        calibration=CameraCalibration(intrinsics=intrinsics),
    )
    return colour, colour.replace(
        name=f"{name}_depth",
        shape=(IMAGE_HEIGHT, IMAGE_WIDTH),
        dtype="float32",
        modality=Modality.DEPTH,
        missing_depth=MissingDepth.ZERO,
    )


def _hold(observation: Observation) -> Action:
    return Action(np.concatenate([observation.state["ee_pose"], observation.state["gripper_open"]]), EE_POSE)


def _wander(observation: Observation, rng: np.random.Generator) -> Action:
    joints = np.clip(observation.state["joint_pos"] + rng.uniform(-0.1, 0.1, 7), JOINT_LOW_RAD, JOINT_HIGH_RAD)
    return Action(np.append(joints, rng.uniform()), JOINT_POSITIONS)


CONTRACT = Contract(
    embodiments=(
        Embodiment(
            name=EE_POSE,
            action=EEActionSpace(rotation=RotationFormat.QUATERNION, gripper=GripperFormat.UNSIGNED),
            proprioception=_PROPRIOCEPTION,
            action_range=ActionRange(low=(-10,) * 3 + (-1,) * 4 + (0,), high=(10,) * 3 + (1,) * 5),
        ),
        Embodiment(
            name=JOINT_POSITIONS,
            action=JointActionSpace(dof=7, gripper=GripperFormat.UNSIGNED),
            proprioception=_PROPRIOCEPTION,
            action_range=ActionRange(low=(*JOINT_LOW_RAD, 0), high=(*JOINT_HIGH_RAD, 1)),
        ),
    ),
    cameras=(*_colour_and_depth("fixed", Mount.SCENE), *_colour_and_depth("wrist", Mount.WRIST)),
    step_seconds=STEP_SECONDS,
    hold=_hold,
    wander=_wander,
    parse_actions=parse_actions,
    cameras_can_be_absent=True,
    world_from_base=(*BASE_POSITION_M, 0.0, 0.0, 0.0, 1.0),
)
