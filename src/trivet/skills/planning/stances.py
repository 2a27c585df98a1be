"""Places to stand that suit a pose of the hand."""

from __future__ import annotations

import math

import numpy as np

from trivet.robots.mobile_panda.model import MOUNT_HEIGHT_M, TORSO_TRAVEL_M, YAW_AXIS_X_M
from trivet.robots.panda import FLANGE_M, GRIP_M, LINKS
from trivet.sim.pose import Array, Pose
from trivet.skills.planning.floor_plan import FloorPlan
from trivet.skills.planning.paths import STANCE_SPEEDS

_SHOULDER_HEIGHT_M = MOUNT_HEIGHT_M + LINKS[0].position[2]
_DETOUR_SECONDS = 3.0
_EASY_REACH_M = 0.52
"""From the shoulder to the wrist."""


def stances_around(point: Array, floor: FloorPlan, present: Array, rng: np.random.Generator) -> Array:
    """Free stances within reach of a point, with the present one first.

    In place of a lift, each has the seconds that a detour would add to the way there.
    """
    count = 2000
    bearings, distances = rng.uniform(-math.pi, math.pi, count), np.sqrt(rng.uniform(0.04, 1.0, count))
    square_on = np.round(bearings / (math.pi / 2) + rng.normal(0, 0.25, count)) * math.pi / 2
    yaws = np.where(rng.random(count) < 0.7, square_on, bearings + rng.normal(0, 0.6, count))
    x = point[0] - distances * np.cos(bearings) + YAW_AXIS_X_M * np.cos(yaws)
    y = point[1] - distances * np.sin(bearings) + YAW_AXIS_X_M * np.sin(yaws)
    stances = np.column_stack([x, y, yaws, np.zeros(count)])
    stances = stances[floor.free(stances)][:500]
    stances[:, 3] = [_DETOUR_SECONDS * (not floor.joins(present, stance)) for stance in stances]
    return np.vstack([present * (1, 1, 1, 0), stances])


def suited_to(
    grip: Pose, stances: Array, present: Array, rng: np.random.Generator, count: int, exploration: float
) -> Array:
    """The likeliest few, with lifts chosen. `exploration`, from 0 to 1, is how much chance has a say."""
    pointing = grip.rotation[:, 2]
    wrist = grip.position - (FLANGE_M + GRIP_M) * pointing
    easy_lift = wrist[2] - _SHOULDER_HEIGHT_M - 0.2 + rng.normal(0, 0.03 + 0.15 * exploration, len(stances))
    lifts = np.clip(easy_lift, 0.0, TORSO_TRAVEL_M - 0.005)
    cos, sin = np.cos(stances[:, 2]), np.sin(stances[:, 2])
    x, y = wrist[0] - stances[:, 0] + YAW_AXIS_X_M * cos, wrist[1] - stances[:, 1] + YAW_AXIS_X_M * sin
    across = np.hypot(x, y)
    reach = np.hypot(across, wrist[2] - _SHOULDER_HEIGHT_M - lifts)
    turn = np.abs((stances[:, 2] - present[2] + math.pi) % math.tau - math.pi)
    seconds = np.hypot(*(stances[:, :2] - present[:2]).T) / STANCE_SPEEDS[0] + turn / STANCE_SPEEDS[2] + stances[:, 3]
    costs = (
        0.5 * seconds
        + ((reach - _EASY_REACH_M) / 0.17) ** 2
        + 100 * ((reach > 0.76) | (across < 0.2))
        + 1.2 * (1 - (x * cos + y * sin) / across)  # The hand is best in front of the robot,
        + 1.0 * (math.hypot(*pointing[:2]) - (x * pointing[0] + y * pointing[1]) / across)  # and pointing away from it.
        - rng.gumbel(0, 0.05 + 0.7 * exploration, len(stances))
    )
    best = np.argsort(costs)[:count]
    return np.column_stack([stances[best, :3], lifts[best]])
