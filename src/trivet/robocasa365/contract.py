"""What RoboCasa365 sends and accepts, in either simulator."""

from dataclasses import replace

import numpy as np

from trivet.contract.action_spaces import ActionRange
from trivet.contract.benchmark import Contract, Embodiment
from trivet.contract.cameras import Camera, CameraCalibration, CameraIntrinsics
from trivet.contract.conventions import MissingDepth, Modality
from trivet.contract.errors import InvalidActionError
from trivet.contract.state_specs import JointObservationSpec
from trivet.contract.values import Action
from trivet.signatures import ROBOCASA365

ACTION_WIDTH = 12
IMAGE_SIZE = ROBOCASA365.cameras[0].shape[0]
_FIELDS_OF_VIEW_DEG = {"agentview_left": 60.0, "agentview_right": 60.0, "wrist": 75.0}

PANDA_ON_MOBILE_BASE = Embodiment(
    name="panda_omron_whole_body",
    action=ROBOCASA365.action_space,
    proprioception=ROBOCASA365.proprioception,
    gripper_cut=0.5,
    action_range=ActionRange(
        low=(-1.0,) * ACTION_WIDTH,
        high=(1.0,) * ACTION_WIDTH,
        scale=(0.05, 0.05, 0.05, 0.5, 0.5, 0.5, 1.0, 1.0, 1.0, 1.5, 0.05, 1.0),
    ),
)

_STANDARD = Contract(
    embodiments=(PANDA_ON_MOBILE_BASE,),
    cameras=ROBOCASA365.cameras,
    step_seconds=0.05,
    hold=lambda observation: Action(np.zeros(ACTION_WIDTH)),
    wander=lambda observation, rng: Action(rng.uniform(-1.0, 1.0, ACTION_WIDTH)),
)


def _calibrated(camera: Camera) -> Camera:
    lens = CameraIntrinsics.from_fov(_FIELDS_OF_VIEW_DEG[camera.name], IMAGE_SIZE, IMAGE_SIZE)
    return camera.replace(calibration=CameraCalibration(intrinsics=lens))


def _depth(camera: Camera) -> Camera:
    return _calibrated(camera).replace(
        name=f"{camera.name}_depth",
        shape=camera.height_and_width,
        dtype="float32",
        modality=Modality.DEPTH,
        missing_depth=MissingDepth.ZERO,
    )


_WITH_JOINTS = ROBOCASA365.proprioception.replace(
    joint_pos=JointObservationSpec(dof=7), torso_pos=JointObservationSpec(dof=1)
)
EXTENDED_CONTRACT = replace(
    _STANDARD,
    embodiments=(PANDA_ON_MOBILE_BASE.replace(proprioception=_WITH_JOINTS),),
    cameras=(*map(_calibrated, _STANDARD.cameras), *map(_depth, _STANDARD.cameras)),
)
"""Under `--extra-sensors`."""
CONTRACT = replace(_STANDARD, extended=EXTENDED_CONTRACT)


def checked_values(action: Action) -> np.ndarray:
    """The action's 12 values. Those out of range are left for the controllers to clip, as the official ones do."""
    values = np.asarray(action.values, dtype=np.float64)
    if values.shape != (ACTION_WIDTH,):
        raise InvalidActionError(f"An action has {ACTION_WIDTH} values, but this one has shape {values.shape}.")
    if not np.isfinite(values).all():
        raise InvalidActionError(f"An action's values must be finite, but they are {values.tolist()}.")
    return values
