"""Where an action takes the robot if nothing is in its way, roughly, for drawing a policy's plan."""

from __future__ import annotations

import numpy as np

from trivet.adapters.robot import State
from trivet.contract.values import Action
from trivet.robocasa365.contract import CONTRACT
from trivet.robots.mobile_panda import control
from trivet.robots.mobile_panda.model import DEAD_BAND, TORSO_DEAD_BAND, TORSO_FULL_SPEED_M_S
from trivet.sim.pose import Pose, rotation_matrix

_SHARE_IN_A_STEP = 0.266
"""Of the offset from the measured pose. The critically damped arm covers no more before its target is set again."""
_POSES = ("ee_pose", "base_pose")


def foresee(state: State, action: Action) -> State:
    values, seconds = action.values.clip(-1, 1), CONTRACT.step_seconds
    # With the mode high, each offset is added to the last target, which the arm keeps up with.
    share = 1.0 if values[11] >= control.SWITCH_THRESHOLD else _SHARE_IN_A_STEP
    hand, base = (Pose(state[name][:3], rotation_matrix(state[name][[6, 3, 4, 5]].astype(float))) for name in _POSES)
    hand = hand.shifted(share * control.OFFSET_M * values[:3]).turned(share * control.OFFSET_RAD * values[3:6])
    asked = values[7:10] * (control.BASE_SPEED_M_S, control.BASE_SPEED_M_S, control.BASE_TURN_RAD_S)
    ahead_m, left_m, turn_rad = seconds * np.sign(asked) * np.maximum(np.abs(asked) - DEAD_BAND, 0)
    rise = np.sign(values[10]) * max(abs(values[10]) - TORSO_DEAD_BAND, 0) / (1 - TORSO_DEAD_BAND)
    base = base @ Pose.at((ahead_m, left_m, seconds * TORSO_FULL_SPEED_M_S * rise), turn_rad)
    return {**state, "ee_pose": np.append(hand.xyz_xyzw, state["ee_pose"][7:]), "base_pose": base.xyz_xyzw}
