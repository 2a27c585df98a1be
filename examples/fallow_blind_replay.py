r"""Replays one episode's actions, whatever is in front of the robot. A policy that sees should beat this score.

    trivet run fallow-lid demo --count 1 --split development
    trivet run fallow-lid --policy examples/fallow_blind_replay.py:make_policy \
        --policy-arg episode=demo/episodes/lid/0000.npz --seed 1000

It uses no camera and no state.
"""

import itertools

import numpy as np

from trivet import EEActionSpace, GripperFormat, Observation, PolicySignature, RotationFormat

POLICY_SIGNATURE = PolicySignature(
    action_space=EEActionSpace(rotation=RotationFormat.QUATERNION, gripper=GripperFormat.UNSIGNED)
)


class BlindReplay:
    def __init__(self, actions: np.ndarray) -> None:
        self.actions = actions
        self.reset()

    def reset(self) -> None:
        self.remaining = itertools.chain(self.actions, itertools.repeat(self.actions[-1]))

    def predict(self, observation: Observation) -> np.ndarray:
        return next(self.remaining)


def make_policy(episode: str) -> BlindReplay:
    """`episode` is the `.npz` of an episode whose actions were tool poses."""
    with np.load(episode) as series:
        return BlindReplay(series["actions"])
