"""A policy that drives to a goal on the floor, knowing only where its base is."""

import numpy as np
from scipy.spatial.transform import Rotation

from trivet.robocasa365.contract import CONTRACT

POLICY_SIGNATURE = CONTRACT.signature


def drive(base_pose, goal):
    """`goal` is x, y and yaw. The arm and gripper move too, with values on both sides of the 0.5 that switches."""
    heading = Rotation.from_quat(base_pose[3:]).as_euler("xyz")[2]
    offset = Rotation.from_euler("z", -heading).apply([*(np.asarray(goal[:2]) - base_pose[:2]), 0])[:2]
    turn = (goal[2] - heading + np.pi) % (2 * np.pi) - np.pi
    switch = 0.5 if abs(turn) < 0.8 else 0.3
    return np.array([-0.2, 0.1, 1.5, 0.1, 0, -0.1, switch, *np.clip([*6 * offset, 3 * turn], -1, 1), 0.3, switch])


def make(goal):
    return lambda observation: drive(observation.state["base_pose"], goal)
