"""The kitchen seen from above, for quick answers on where the base can be. `CollisionChecker` has the last word."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from trivet.compiled import kernel
from trivet.robots.mobile_panda.model import FOOTPRINT_M, YAW_AXIS_X_M
from trivet.sim.contacts import Mask
from trivet.sim.pose import Array
from trivet.sim.world import MujocoWorld

_CHASSIS_HEIGHT_M, _SHOULDER_HEIGHT_M = 0.39, 1.1
_HALF_LENGTH_M, _HALF_WIDTH_M = FOOTPRINT_M[0] / 2, FOOTPRINT_M[1] / 2
_COLUMN_RADIUS_M = 0.09
_STANDING_MARGIN_M, _PASSING_MARGIN_M = 0.035, 0.005


class FloorPlan:
    """Each obstacle is a rectangle: its middle, the direction of its length, its half sizes and its lowest height."""

    def __init__(self, world: MujocoWorld, obstacles: Mask) -> None:
        model, data = world.model, world.data
        frames, boxes = data.geom_xmat[obstacles].reshape(-1, 3, 3), model.geom_aabb[obstacles]
        centres = data.geom_xpos[obstacles] + np.einsum("nij,nj->ni", frames, boxes[:, :3])
        edges = frames * boxes[:, None, 3:]
        longest = edges[np.arange(len(edges)), :2, np.hypot(edges[:, 0], edges[:, 1]).argmax(axis=1)]
        along = longest / np.linalg.norm(longest, axis=1, keepdims=True)
        halves = [
            np.abs(np.einsum("ni,nij->nj", axis, edges[:, :2])).sum(axis=1)
            for axis in (along, along[:, ::-1] * (-1, 1))
        ]
        lowest = centres[:, 2] - np.abs(edges[:, 2]).sum(axis=1)
        self._rectangles = np.column_stack([centres[:, :2], along, *halves, lowest])[lowest < _SHOULDER_HEIGHT_M]

    def free(self, stances: Array) -> NDArray[np.bool_]:
        return _free(stances, self._rectangles)

    def joins(self, start: Array, end: Array) -> bool:
        """Whether the base might go straight from one stance to the other."""
        return _joins(np.ascontiguousarray(start), np.ascontiguousarray(end), self._rectangles)


@kernel(inline="always")
def _meets(x: float, y: float, cos: float, sin: float, margin_m: float, rectangles: Array, each: int) -> bool:
    along_x, along_y, length, width = rectangles[each, 2], rectangles[each, 3], rectangles[each, 4], rectangles[each, 5]
    x, y = rectangles[each, 0] - x, rectangles[each, 1] - y
    u, v = x * along_x + y * along_y, y * along_x - x * along_y
    if abs(u) > length + 0.5 or abs(v) > width + 0.5:
        return False
    dot, cross = cos * along_x + sin * along_y, sin * along_x - cos * along_y
    if rectangles[each, 6] > _CHASSIS_HEIGHT_M:
        gap_u, gap_v = abs(u + YAW_AXIS_X_M * dot) - length, abs(v + YAW_AXIS_X_M * cross) - width
        return math.hypot(max(gap_u, 0.0), max(gap_v, 0.0)) < _COLUMN_RADIUS_M + margin_m
    ahead, aside, dot, cross = _HALF_LENGTH_M + margin_m, _HALF_WIDTH_M + margin_m, abs(dot), abs(cross)
    return (
        abs(u) < length + ahead * dot + aside * cross
        and abs(v) < width + ahead * cross + aside * dot
        and abs(x * cos + y * sin) < ahead + length * dot + width * cross
        and abs(y * cos - x * sin) < aside + length * cross + width * dot
    )


@kernel()
def _is_free(x: float, y: float, yaw: float, margin_m: float, rectangles: Array) -> bool:
    cos, sin = math.cos(yaw), math.sin(yaw)
    for each in range(len(rectangles)):  # noqa: SIM110  numba has no generator expressions.
        if _meets(x, y, cos, sin, margin_m, rectangles, each):
            return False
    return True


@kernel()
def _free(stances: Array, rectangles: Array) -> NDArray[np.bool_]:
    free = np.empty(len(stances), dtype=np.bool_)
    for row in range(len(stances)):
        free[row] = _is_free(stances[row, 0], stances[row, 1], stances[row, 2], _STANDING_MARGIN_M, rectangles)
    return free


@kernel()
def _joins(start: Array, end: Array, rectangles: Array) -> bool:
    x, y, yaw = end[0] - start[0], end[1] - start[1], (end[2] - start[2] + math.pi) % (2 * math.pi) - math.pi
    samples = int(math.hypot(x, y) / 0.1 + abs(yaw) / 0.25)
    for sample in range(1, samples):
        share = sample / samples
        if not _is_free(
            start[0] + share * x, start[1] + share * y, start[2] + share * yaw, _PASSING_MARGIN_M, rectangles
        ):
            return False
    return True
