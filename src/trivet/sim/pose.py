"""Rigid poses, light enough to use on every control step."""

from __future__ import annotations

import math
from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False, slots=True)
class Pose:
    """Compose as the names read: `world_from_lid = world_from_jar @ jar_from_lid`."""

    position: Array
    rotation: Array

    @classmethod
    def at(cls, position: ArrayLike, yaw_rad: float = 0.0) -> Pose:
        cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
        return cls(np.array(position, dtype=np.float64), np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1.0]]))

    @classmethod
    def from_axes(cls, position: ArrayLike, y_axis: ArrayLike, z_axis: ArrayLike) -> Pose:
        """Neither axis need be a unit vector, and y is made perpendicular to z."""
        z = np.asarray(z_axis) / np.linalg.norm(z_axis)
        y = np.asarray(y_axis) - z * (z @ np.asarray(y_axis))
        y /= np.linalg.norm(y)
        x = np.empty(3)
        mujoco.mju_cross(x, y, z)
        return cls(np.array(position, dtype=np.float64), np.array([x, y, z]).T)

    def __matmul__(self, other: Pose) -> Pose:
        return Pose(self.position + self.rotation @ other.position, self.rotation @ other.rotation)

    def inverse(self) -> Pose:
        return Pose(-self.position @ self.rotation, self.rotation.T)

    def apply(self, points: ArrayLike) -> Array:
        return np.asarray(points) @ self.rotation.T + self.position

    def shifted(self, offset: ArrayLike) -> Pose:
        """Moved along the outer frame's axes."""
        return Pose(self.position + np.asarray(offset), self.rotation)

    def advanced(self, offset: ArrayLike) -> Pose:
        """Moved along its own axes."""
        return Pose(self.apply(offset), self.rotation)

    def turned(self, vector_rad: ArrayLike) -> Pose:
        """Turned where it stands, by a rotation vector in the outer frame."""
        return Pose(self.position, rotation_about(vector_rad) @ self.rotation)

    @property
    def roll_pitch_rad(self) -> tuple[float, float]:
        """Of R = Rz(yaw) Ry(pitch) Rx(roll)."""
        x, y, z = self.rotation[2]
        return math.atan2(y, z), math.atan2(-x, math.hypot(y, z))

    @property
    def tilt_deg(self) -> float:
        """How far its z axis is from the outer frame's."""
        return math.degrees(math.acos(min(max(self.rotation[2, 2], -1.0), 1.0)))

    @property
    def yaw_rad(self) -> float:
        return math.atan2(self.rotation[1, 0], self.rotation[0, 0])

    @property
    def quat_wxyz(self) -> Array:
        """With w at least 0."""
        quat = np.empty(4)
        mujoco.mju_mat2Quat(quat, self.rotation.ravel())
        return quat if quat[0] >= 0 else -quat

    @property
    def xyz_xyzw(self) -> Array:
        w, x, y, z = self.quat_wxyz.tolist()
        return np.array([*self.position.tolist(), x, y, z, w])

    @property
    def rotation_vector(self) -> Array:
        return turn_between(np.eye(3), self.rotation)


def flat_distance_m(first: Array, second: Array) -> float:
    """The distance between two points, seen from above."""
    return math.dist(first[:2], second[:2])


def turn_between(start: Array, end: Array) -> Array:
    """The shortest rotation vector, in the outer frame, that takes one rotation matrix to another."""
    quat, vector = np.empty(4), np.empty(3)
    mujoco.mju_mat2Quat(quat, (end @ start.T).ravel())
    mujoco.mju_quat2Vel(vector, quat, 1.0)
    return vector


def rotation_about(vector_rad: ArrayLike) -> Array:
    """The matrix of a rotation vector."""
    quat, matrix = np.array([1.0, 0, 0, 0]), np.empty(9)
    mujoco.mju_quatIntegrate(quat, np.asarray(vector_rad, dtype=np.float64), 1.0)
    mujoco.mju_quat2Mat(matrix, quat)
    return matrix.reshape(3, 3)


def rotation_matrix(quat_wxyz: Array) -> Array:
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, quat_wxyz)
    return matrix.reshape(3, 3)


def wrap_angle(angle_rad: float) -> float:
    """Into [-pi, pi]."""
    return math.remainder(angle_rad, math.tau)
