"""A planner that keeps a queue of actions behind the callable, and moves Fallow's hot pan.

    trivet run fallow-pan --policy examples/fallow_planner.py:make_policy

The runner asks for one action every 50 ms, but the planner thinks only when its queue is empty. Simulated time stands
still meanwhile, so `decide` may be as slow as a language model. This one follows rules, and works by feel.
"""

import math
from collections import deque

import numpy as np

from trivet import (
    EEActionSpace,
    EEObservationSpec,
    GripperFormat,
    GripperObservationSpec,
    Observation,
    PolicySignature,
    Proprioception,
    RotationFormat,
)

# It names no cameras, so none is rendered. An action is x, y, z, a quaternion as x, y, z, w, and the opening.
POLICY_SIGNATURE = PolicySignature(
    action_space=EEActionSpace(rotation=RotationFormat.QUATERNION, gripper=GripperFormat.UNSIGNED),
    proprioception=Proprioception(
        ee_pose=EEObservationSpec(rotation=RotationFormat.QUATERNION),
        gripper_open=GripperObservationSpec(dim=1, encoding=GripperFormat.UNSIGNED),
    ),
)

HANDLE_ON_HOB, HANDLE_ON_TRIVET = (-1.172, 1.78, 0.966), (-1.192, 1.4, 0.975)
ABOVE = np.array([0, 0, 0.07])
SPEED_M_S, STEP_SECONDS = 0.12, 0.05


class Planner:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.queue: deque[np.ndarray] = deque()
        self.history: list[str] = []

    def __call__(self, observation: Observation) -> np.ndarray:
        if not self.queue:
            self.history.append(self.decide(observation))
            self.enqueue(self.history[-1], observation)
        return self.queue.popleft()

    def decide(self, observation: Observation) -> str:
        """Choose the next skill. Ask your model here, with `observation.instruction` and `self.history`."""
        if "place" in self.history:
            return "wait"
        holding = 0.1 < observation.state["gripper_open"][0] < 0.9
        return "place" if holding else "pick"

    def enqueue(self, skill: str, observation: Observation) -> None:
        here, hob, trivet = observation.state["ee_pose"][:3], np.array(HANDLE_ON_HOB), np.array(HANDLE_ON_TRIVET)
        waypoints = {
            "pick": [(hob + ABOVE, 1), (hob, 1), (hob, 0), (hob + ABOVE, 0)],
            "place": [(trivet + ABOVE, 0), (trivet, 0), (trivet, 1), (trivet + ABOVE, 1)],
            "wait": [(here, 1)],
        }
        for goal, opening in waypoints[skill]:
            # A waypoint that goes nowhere gives the fingers a second to move.
            steps = math.ceil((math.dist(here, goal) / SPEED_M_S or 1.0) / STEP_SECONDS)
            self.queue.extend(np.array([*at, 1, 0, 0, 0, opening]) for at in np.linspace(here, goal, steps + 1)[1:])
            here = goal


def make_policy() -> Planner:
    return Planner()
