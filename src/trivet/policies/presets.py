"""What `--signature` knows by name: the ready signatures, and those of published checkpoints."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from trivet.contract.cameras import Camera
from trivet.contract.conventions import (
    ImageFit,
    Mount,
    Prompt,
)
from trivet.contract.signature import PolicySignature
from trivet.contract.state_specs import StateVector
from trivet.signatures import FALLOW, FALLOW_JOINTS, ROBOCASA365, ROBOCASA365_DATASET


@dataclass(frozen=True)
class Preset:
    protocol: str | None
    """That of the servers which it is for. None if it suits any policy."""
    signature: PolicySignature
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """For the protocol's client."""
    trained_in: str | None = "robocasa"
    caveat: str | None = None
    """What it assumes without its authors' word, to be read with any score."""


def _cameras(left: str, right: str, wrist: str, side: int) -> tuple[Camera, ...]:
    return tuple(
        Camera(name=name, source=source, shape=(side, side, 3), fit=ImageFit.PAD, mount=mount)
        for name, source, mount in (
            (left, "agentview_left", Mount.SCENE),
            (right, "agentview_right", Mount.SCENE),
            (wrist, "wrist", Mount.WRIST),
        )
    )


_OPENPI = ROBOCASA365.replace(
    cameras=_cameras("observation/image", "observation/right_image", "observation/wrist_image", 224),
    state_vectors=(
        StateVector(
            name="observation/state", parts=("ee_pose.position", "ee_pose.rotation", "base_pose", "ee_pose.gripper")
        ),
    ),
    chunk_size=50,
    execution_steps=5,
)

# The keys of RoboCasa's Gymnasium wrapper, which GR00T and vla-eval both keep.
_NAMED_KEYS = ROBOCASA365.replace(
    cameras=_cameras("video.robot0_agentview_left", "video.robot0_agentview_right", "video.robot0_eye_in_hand", 256),
    state_vectors=(
        StateVector(name="state.end_effector_position_relative", parts=("ee_pose.position",)),
        StateVector(name="state.end_effector_rotation_relative", parts=("ee_pose.rotation",)),
        StateVector(name="state.gripper_qpos", parts=("ee_pose.gripper",)),
        StateVector(name="state.base_position", parts=("base_pose.position",)),
        StateVector(name="state.base_rotation", parts=("base_pose.rotation",)),
    ),
)

_GR00T_ACTIONS = {"action_keys": "end_effector_position,end_effector_rotation,gripper_close,base_motion,control_mode"}

# Its server writes each image's name into the prompt, in the order in which they arrive: here, the datasets' order.
_PRTS = ROBOCASA365_DATASET.replace(
    cameras=(
        Camera(name="observation/robot0_eye_in_hand", source="wrist", shape=(256, 256, 3), mount=Mount.WRIST),
        Camera(name="observation/robot0_agentview_left", source="agentview_left", shape=(256, 256, 3)),
        Camera(name="observation/robot0_agentview_right", source="agentview_right", shape=(256, 256, 3)),
    ),
    state_vectors=(StateVector(name="observation/state", parts=("base_pose", "ee_pose")),),
    chunk_size=32,
    execution_steps=32,
)

PRESETS = {
    "robocasa365": Preset(None, ROBOCASA365, trained_in=None),
    "robocasa365-dataset": Preset(None, ROBOCASA365_DATASET, trained_in=None),
    "fallow": Preset(None, FALLOW, trained_in=None),
    "fallow-joints": Preset(None, FALLOW_JOINTS, trained_in=None),
    "smolvla-robocasa": Preset(
        None,
        ROBOCASA365_DATASET.replace(
            cameras=[camera.replace(name=f"camera{n}") for n, camera in enumerate(ROBOCASA365_DATASET.cameras, 1)],
            prompt=Prompt.TASK_NAME,
        ),
    ),
    "openpi-robocasa365": Preset("openpi", _OPENPI),
    "gr00t-robocasa365": Preset("gr00t", _NAMED_KEYS.replace(chunk_size=16, execution_steps=16), _GR00T_ACTIONS),
    # Its server keeps each chunk, and answers every step with the next action of it.
    "vla-eval-robocasa365": Preset("vla-eval", _NAMED_KEYS),
    "rldx-robocasa365": Preset(
        "gr00t",
        _NAMED_KEYS.replace(
            cameras=[camera.replace(shape=(4, *camera.shape), history_stride=2) for camera in _NAMED_KEYS.cameras],
            chunk_size=16,
            execution_steps=8,
        ),
        _GR00T_ACTIONS,
    ),
    "prts-robocasa365": Preset(
        "openpi",
        _PRTS,
        caveat="The PRTS preset takes its camera names and its orders of cameras, state and action from RoboCasa's "
        "datasets. They were not checked against its authors' RoboCasa365 client. Compare them with the checkpoint's "
        "norm_stats.json.",
    ),
}
