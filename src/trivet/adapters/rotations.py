"""Rotations and poses on plain floats: one at a time, that is many times quicker than NumPy."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from trivet.contract.conventions import RotationFormat

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
"""x, y, z, w, of unit length."""

NO_TURN: Quaternion = (0.0, 0.0, 0.0, 1.0)
_DEGENERATE = 1e-8


def multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    """`b`, then `a`."""
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def inverse(q: Quaternion) -> Quaternion:
    return (-q[0], -q[1], -q[2], q[3])


def facing(q: Quaternion, reference: Quaternion) -> Quaternion:
    """Whichever of `q` and its negative lies nearer to `reference`."""
    return q if _dot(q, reference) >= 0 else (-q[0], -q[1], -q[2], -q[3])


def rotate(q: Quaternion, vector: Sequence[float]) -> Vector:
    return multiply(multiply(q, (vector[0], vector[1], vector[2], 0.0)), inverse(q))[:3]


def add(a: Sequence[float], b: Sequence[float], weight: float = 1.0) -> Vector:
    return (a[0] + weight * b[0], a[1] + weight * b[1], a[2] + weight * b[2])


def decode(values: Sequence[float], form: RotationFormat) -> Quaternion:
    """Keeps a quaternion's sign. Raises `ValueError` for values that name no rotation."""
    match form:
        case RotationFormat.AXIS_ANGLE:
            angle = math.hypot(*values)
            gain = math.sin(angle / 2) / angle if angle else 0.5
            return (gain * values[0], gain * values[1], gain * values[2], math.cos(angle / 2))
        case RotationFormat.EULER_XYZ:
            (sx, cx), (sy, cy), (sz, cz) = ((math.sin(angle / 2), math.cos(angle / 2)) for angle in values)
            return multiply((0.0, 0.0, sz, cz), multiply((0.0, sy, 0.0, cy), (sx, 0.0, 0.0, cx)))
        case RotationFormat.ROTATION_6D:
            first = _unit(values[:3])
            return _from_columns(first, _unit(add(values[3:], first, -_dot(first, values[3:]))))
        case RotationFormat.QUATERNION_WXYZ:
            w, x, y, z = _unit(values)
        case RotationFormat.QUATERNION:
            x, y, z, w = _unit(values)
    return (x, y, z, w)


def encode(q: Quaternion, form: RotationFormat, *, wrap: bool = True) -> tuple[float, ...]:
    """Without `wrap`, an axis-angle's length is 2 acos(w), which passes pi where w is negative."""
    match form:
        case RotationFormat.AXIS_ANGLE:
            x, y, z, w = facing(q, NO_TURN) if wrap else q
            sine = math.hypot(x, y, z)
            gain = 2 * math.atan2(sine, w) / sine if sine else 0.0
            return (gain * x, gain * y, gain * z)
        case RotationFormat.EULER_XYZ:
            return _euler_xyz(q)
        case RotationFormat.ROTATION_6D:
            return rotate(q, (1.0, 0.0, 0.0)) + rotate(q, (0.0, 1.0, 0.0))
        case RotationFormat.QUATERNION_WXYZ:
            return (q[3], *q[:3])
        case RotationFormat.QUATERNION:
            return q


class QuaternionPose(NamedTuple):
    position: Vector = (0.0, 0.0, 0.0)
    rotation: Quaternion = NO_TURN

    @classmethod
    def read(cls, values: Sequence[float], form: RotationFormat = RotationFormat.QUATERNION) -> QuaternionPose:
        """From x, y, z and a rotation. Any further values are ignored."""
        return cls((values[0], values[1], values[2]), decode(values[3 : 3 + form.width], form))

    def __matmul__(self, other: QuaternionPose) -> QuaternionPose:
        return QuaternionPose(
            add(self.position, rotate(self.rotation, other.position)), multiply(self.rotation, other.rotation)
        )

    def inverse(self) -> QuaternionPose:
        back = inverse(self.rotation)
        return QuaternionPose(rotate(back, [-each for each in self.position]), back)


def _dot(a: Sequence[float], b: Sequence[float]) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


def _unit(values: Sequence[float]) -> list[float]:
    length = math.hypot(*values)
    if length < _DEGENERATE:
        raise ValueError("the values name no rotation")
    return [value / length for value in values]


def _from_columns(a: Sequence[float], b: Sequence[float]) -> Quaternion:
    c = (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])
    # Each row is the quaternion times four times one of its components. The largest loses the least precision.
    rows = (
        (1 + a[0] - b[1] - c[2], a[1] + b[0], a[2] + c[0], b[2] - c[1]),
        (a[1] + b[0], 1 - a[0] + b[1] - c[2], b[2] + c[1], c[0] - a[2]),
        (a[2] + c[0], b[2] + c[1], 1 - a[0] - b[1] + c[2], a[1] - b[0]),
        (b[2] - c[1], c[0] - a[2], a[1] - b[0], 1 + a[0] + b[1] + c[2]),
    )
    x, y, z, w = _unit(rows[max(range(4), key=lambda index: rows[index][index])])
    return facing((x, y, z, w), NO_TURN)


def _euler_xyz(q: Quaternion) -> Vector:
    x_axis, y_axis = rotate(q, (1.0, 0.0, 0.0)), rotate(q, (0.0, 1.0, 0.0))
    level = math.hypot(x_axis[0], x_axis[1])
    pitch = math.atan2(-x_axis[2], level)
    if level < _DEGENERATE:
        # At a pitch of a right angle, roll and yaw turn about one axis, so roll takes all of it.
        return (math.atan2(-x_axis[2] * y_axis[0], y_axis[1]), pitch, 0.0)
    roll = math.atan2(y_axis[2], x_axis[0] * y_axis[1] - x_axis[1] * y_axis[0])
    return (roll, pitch, math.atan2(x_axis[1], x_axis[0]))
