"""Postures of the whole robot, and paths between them.

A stance is four numbers: the x and y of the base's turning axis in the world, its heading, and the torso's lift.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trivet.robots.mobile_panda.model import MOUNT_HEIGHT_M, YAW_AXIS_X_M
from trivet.robots.mobile_panda.robot import MobilePanda
from trivet.sim.pose import Array, Pose, turn_between, wrap_angle
from trivet.skills.planning.kinematics import arms_along, grip_pose, grip_poses, swept

SAMPLE_SECONDS = 0.04
"""Between the samples of a path, at full speed."""
STANCE_SPEEDS = np.array([0.62, 0.62, 1.08, 0.25])
GRIP_SPEED_M_S, GRIP_TURN_RAD_S = 0.23, 1.3


@dataclass(frozen=True, eq=False)
class Posture:
    stance: Array
    arm_rad: Array
    base_from_grip: Pose

    @classmethod
    def of(cls, robot: MobilePanda) -> Posture:
        return cls(stance_at(robot.world_from_base), robot.arm_rad, robot.base_from_grip)

    @classmethod
    def with_arm(cls, stance: Array, arm_rad: Array) -> Posture:
        return cls(stance, arm_rad, grip_pose(arm_rad))

    @property
    def world_from_grip(self) -> Pose:
        return world_from_base(self.stance) @ self.base_from_grip

    def seconds_to(self, other: Posture) -> float:
        turn = turn_between(self.base_from_grip.rotation, other.base_from_grip.rotation)
        return max(
            _stance_seconds(self.stance, other.stance),
            math.dist(self.base_from_grip.position, other.base_from_grip.position) / GRIP_SPEED_M_S,
            math.hypot(*turn) / GRIP_TURN_RAD_S,
        )


@dataclass(frozen=True, eq=False)
class Path:
    """One row for each sample. The grip's positions and rotations are in the base frame."""

    stances: Array
    arms_rad: Array
    positions: Array
    rotations: Array

    def __len__(self) -> int:
        return len(self.stances)

    def __getitem__(self, row: int) -> Posture:
        return Posture(self.stances[row], self.arms_rad[row], Pose(self.positions[row], self.rotations[row]))

    def backward(self) -> Path:
        return Path(self.stances[::-1], self.arms_rad[::-1], self.positions[::-1], self.rotations[::-1])


def stance_at(base: Pose) -> Array:
    x, y, z = base.apply((YAW_AXIS_X_M, 0, 0))
    return np.array([x, y, base.yaw_rad, z - MOUNT_HEIGHT_M])


def world_from_base(stance: Array) -> Pose:
    x, y, yaw, lift = stance.tolist()
    return Pose.at((x - YAW_AXIS_X_M * math.cos(yaw), y - YAW_AXIS_X_M * math.sin(yaw), MOUNT_HEIGHT_M + lift), yaw)


def stance_change(start: Array, end: Array) -> Array:
    """With the shorter turn."""
    change = end - start
    change[2] = wrap_angle(change[2])
    return change


def straight_path(start: Posture, end: Posture) -> Path | None:
    """The grip moves on a straight line in the base frame, and turns about one axis."""
    shares = _shares(start.seconds_to(end))
    return _joining(start, end, shares, *_between(start.base_from_grip, end.base_from_grip, shares))


def swinging_path(start: Posture, end: Posture) -> Path | None:
    """The grip moves as it would with every joint turning evenly, which unwinds a twisted wrist."""
    change = end.arm_rad - start.arm_rad
    shares = _shares(max(1.2 * start.seconds_to(end), np.abs(change).max() / GRIP_TURN_RAD_S))
    return _joining(start, end, shares, *grip_poses(start.arm_rad + shares[:, None] * change))


def path_through(start: Posture, keys: Sequence[Pose], end_stance: Array) -> tuple[Path, Array] | None:
    """The grip passes through poses in the world, the first being `start`'s, while the base moves evenly.

    Also gives each sample's place among the keys, from 0 to 1.
    """
    least_seconds = _stance_seconds(start.stance, end_stance) * 2 / (len(keys) - 1)
    pieces = []
    for number, (first, second) in enumerate(itertools.pairwise(keys)):
        seconds = max(
            least_seconds,
            math.dist(first.position, second.position) / GRIP_SPEED_M_S,
            math.hypot(*turn_between(first.rotation, second.rotation)) / GRIP_TURN_RAD_S,
        )
        shares = _shares(seconds)[1 if number else 0 :]
        pieces.append((*_between(first, second, shares), (number + shares) / (len(keys) - 1)))
    positions, rotations, progress = (np.concatenate(each) for each in zip(*pieces, strict=True))
    stances = start.stance + progress[:, None] * stance_change(start.stance, end_stance)
    headings = swept(np.eye(3), np.array([0, 0, -1.0]), stances[:, 2].copy())
    positions = np.einsum("nij,nj->ni", headings, positions - stances[:, [0, 1, 3]])
    positions += (YAW_AXIS_X_M, 0, -MOUNT_HEIGHT_M)
    rotations = headings @ rotations
    arms = arms_along(start.arm_rad, positions, rotations)
    return None if arms is None else (Path(stances, arms, positions, rotations), progress)


def _stance_seconds(start: Array, end: Array) -> float:
    x, y, yaw, lift = np.abs(stance_change(start, end)) / STANCE_SPEEDS
    return max(math.hypot(x, y), yaw, lift)


def _shares(seconds: float) -> Array:
    steps = max(math.ceil(seconds / SAMPLE_SECONDS), 1)
    return np.arange(steps + 1) / steps


def _between(first: Pose, second: Pose, shares: Array) -> tuple[Array, Array]:
    positions = first.position + shares[:, None] * (second.position - first.position)
    return positions, swept(first.rotation.copy(), turn_between(first.rotation, second.rotation), shares)


def _joining(start: Posture, end: Posture, shares: Array, positions: Array, rotations: Array) -> Path | None:
    arms = arms_along(start.arm_rad, positions, rotations)
    if arms is None or np.abs(arms[-1] - end.arm_rad).max() > 0.6:
        return None
    return Path(start.stance + shares[:, None] * stance_change(start.stance, end.stance), arms, positions, rotations)
