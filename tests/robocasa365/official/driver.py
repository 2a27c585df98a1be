"""A policy that plays a list of actions."""

import numpy as np

from trivet.robocasa365.contract import CONTRACT

POLICY_SIGNATURE = CONTRACT.signature


def at_the_switch(actions):
    """The same commands, with the gripper's and the mode's values just either side of the 0.5 that switches."""
    actions = np.array(actions)
    actions[:, [6, 11]] = np.where(actions[:, [6, 11]] < 0.5, 0.3, 0.5)
    return list(actions)


def make(actions):
    return lambda observation: actions[min(round(observation.time / CONTRACT.step_seconds), len(actions) - 1)]
