"""What Fallow sends and accepts."""

from __future__ import annotations

import numpy as np

from trivet.contract.action_spaces import ActionRange
from trivet.contract.benchmark import Contract, Embodiment
from trivet.contract.values import Action, Observation
from trivet.fallow.actions import EE_POSE, JOINT_HIGH_RAD, JOINT_LOW_RAD, JOINT_POSITIONS, parse_actions
from trivet.signatures import FALLOW, FALLOW_JOINTS

STEP_SECONDS = 0.05
SPLITS = ("heldout", "development")
HORIZON_STEPS = {"lid": 1200, "pan": 1200, "drawer": 2400, "pour": 2400, "oven": 2400}
BASE_POSITION_M = (-1.7, 1.6, 0.8)
"""Where the arm stands. Its axes are the world's: x toward the wall, y to the left and z up."""
IMAGE_HEIGHT, IMAGE_WIDTH = FALLOW.cameras[0].height_and_width


def _hold(observation: Observation) -> Action:
    return Action(np.concatenate([observation.state["ee_pose"], observation.state["gripper_open"]]), EE_POSE)


def _wander(observation: Observation, rng: np.random.Generator) -> Action:
    joints = np.clip(observation.state["joint_pos"] + rng.uniform(-0.1, 0.1, 7), JOINT_LOW_RAD, JOINT_HIGH_RAD)
    return Action(np.append(joints, rng.uniform()), JOINT_POSITIONS)


CONTRACT = Contract(
    embodiments=(
        Embodiment(
            name=EE_POSE,
            action=FALLOW.action_space,
            proprioception=FALLOW.proprioception,
            action_range=ActionRange(low=(-10,) * 3 + (-1,) * 4 + (0,), high=(10,) * 3 + (1,) * 5),
        ),
        Embodiment(
            name=JOINT_POSITIONS,
            action=FALLOW_JOINTS.action_space,
            proprioception=FALLOW.proprioception,
            action_range=ActionRange(low=(*JOINT_LOW_RAD, 0), high=(*JOINT_HIGH_RAD, 1)),
        ),
    ),
    cameras=FALLOW.cameras,
    step_seconds=STEP_SECONDS,
    hold=_hold,
    wander=_wander,
    parse_actions=parse_actions,
    cameras_can_be_absent=True,
    world_from_base=(*BASE_POSITION_M, 0.0, 0.0, 0.0, 1.0),
)
