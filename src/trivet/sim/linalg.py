"""Small dense algebra for control loops. It allocates nothing: NumPy's routines would cost more than the physics."""

import math

import numpy as np
from numpy.typing import NDArray

from trivet.compiled import kernel

Array = NDArray[np.float64]


@kernel()
def cholesky(matrix: Array, first: int, stop: int, factor: Array) -> None:
    """Factor the diagonal block `first:stop` of a symmetric matrix, from and into lower triangles.

    The diagonal holds reciprocals. At a singularity the pivot is floored, so results are large but finite.
    """
    for row in range(first, stop):
        for column in range(first, row + 1):
            total = matrix[row, column]
            for k in range(first, column):
                total -= factor[row, k] * factor[column, k]
            if column < row:
                factor[row, column] = total * factor[column, column]
            else:
                factor[row, row] = 1.0 / math.sqrt(max(total, 1e-12))


@kernel()
def substitute_forward(factor: Array, first: int, stop: int, vector: Array) -> None:
    for row in range(first, stop):
        total = vector[row]
        for k in range(first, row):
            total -= factor[row, k] * vector[k]
        vector[row] = total * factor[row, row]


@kernel()
def solve(matrix: Array, first: int, stop: int, vector: Array, factor: Array) -> None:
    """Replace `vector[first:stop]` by the block's inverse times it. `factor` is scratch space."""
    cholesky(matrix, first, stop, factor)
    substitute_forward(factor, first, stop, vector)
    for row in range(stop - 1, first - 1, -1):
        total = vector[row]
        for k in range(row + 1, stop):
            total -= factor[k, row] * vector[k]
        vector[row] = total * factor[row, row]


@kernel()
def motion_at(motion: Array, origin: Array, point: Array, out: Array) -> None:
    """Move a row of `cdof` or `cvel` (angular, then linear at `origin`) to `point`, as linear then angular."""
    x, y, z = point[0] - origin[0], point[1] - origin[1], point[2] - origin[2]
    out[0] = motion[3] + motion[1] * z - motion[2] * y
    out[1] = motion[4] + motion[2] * x - motion[0] * z
    out[2] = motion[5] + motion[0] * y - motion[1] * x
    out[3], out[4], out[5] = motion[0], motion[1], motion[2]


@kernel()
def multiply(left: Array, right: Array, out: Array) -> None:
    """The product of two 3 x 3 matrices. `out` must be neither."""
    for row in range(3):
        for column in range(3):
            total = 0.0
            for k in range(3):
                total += left[row, k] * right[k, column]
            out[row, column] = total


@kernel()
def rotation_from_vector(x: float, y: float, z: float, out: Array) -> None:
    angle = math.sqrt(x * x + y * y + z * z)
    if angle > 0.0:
        x, y, z = x / angle, y / angle, z / angle
    cos, sin = math.cos(angle), math.sin(angle)
    rest = 1.0 - cos
    out[0, 0], out[0, 1], out[0, 2] = cos + x * x * rest, x * y * rest - z * sin, x * z * rest + y * sin
    out[1, 0], out[1, 1], out[1, 2] = y * x * rest + z * sin, cos + y * y * rest, y * z * rest - x * sin
    out[2, 0], out[2, 1], out[2, 2] = z * x * rest - y * sin, z * y * rest + x * sin, cos + z * z * rest
