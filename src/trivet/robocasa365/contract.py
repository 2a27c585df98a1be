"""What RoboCasa365 sends and accepts, in either simulator."""

import numpy as np

from trivet.contract.action_spaces import ActionRange, BodyActionSpace, CompositeActionSpace, EEActionSpace
from trivet.contract.benchmark import Contract, Embodiment
from trivet.contract.cameras import Camera
from trivet.contract.conventions import BodyPart, Command, Frame, GripperFormat, ModeCut, Mount, RotationFormat
from trivet.contract.errors import InvalidActionError
from trivet.contract.state_specs import EEObservationSpec, GripperObservationSpec, Proprioception
from trivet.contract.values import Action

ACTION_WIDTH = 12
IMAGE_SIZE = 256

PANDA_ON_MOBILE_BASE = Embodiment(
    name="panda_omron_whole_body",
    action=CompositeActionSpace(
        groups=(
            EEActionSpace(
                rotation=RotationFormat.AXIS_ANGLE, gripper=GripperFormat.SIGNED_OPEN_LOW, frame=Frame.BASE, delta=True
            ),
            BodyActionSpace(part=BodyPart.MOBILE_BASE, dof=3, command=Command.VELOCITY, frame=Frame.BASE),
            BodyActionSpace(part=BodyPart.TORSO, dof=1, command=Command.DELTA),
        ),
        mode_slot=ModeCut.BINARY_0_5,
    ),
    proprioception=Proprioception(
        ee_pose=EEObservationSpec(
            rotation=RotationFormat.QUATERNION, gripper=GripperObservationSpec(dim=2), frame=Frame.BASE
        ),
        base_pose=EEObservationSpec(rotation=RotationFormat.QUATERNION, frame=Frame.WORLD),
    ),
    gripper_cut=0.5,
    action_range=ActionRange(
        low=(-1.0,) * ACTION_WIDTH,
        high=(1.0,) * ACTION_WIDTH,
        scale=(0.05, 0.05, 0.05, 0.5, 0.5, 0.5, 1.0, 1.0, 1.0, 1.5, 0.05, 1.0),
    ),
)

CONTRACT = Contract(
    embodiments=(PANDA_ON_MOBILE_BASE,),
    cameras=tuple(
        Camera(name=name, shape=(IMAGE_SIZE, IMAGE_SIZE, 3), mount=mount)
        for name, mount in (("agentview_left", Mount.SCENE), ("agentview_right", Mount.SCENE), ("wrist", Mount.WRIST))
    ),
    step_seconds=0.05,
    hold=lambda observation: Action(np.zeros(ACTION_WIDTH)),
    wander=lambda observation, rng: Action(rng.uniform(-1.0, 1.0, ACTION_WIDTH)),
)


def checked_values(action: Action) -> np.ndarray:
    """The action's 12 values. Those out of range are left for the controllers to clip, as the official ones do."""
    values = np.asarray(action.values, dtype=np.float64)
    if values.shape != (ACTION_WIDTH,):
        raise InvalidActionError(f"An action has {ACTION_WIDTH} values, but this one has shape {values.shape}.")
    if not np.isfinite(values).all():
        raise InvalidActionError(f"An action's values must be finite, but they are {values.tolist()}.")
    return values
