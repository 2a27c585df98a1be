"""Cuts the few triangles that cross the near plane, or reach so far off screen that their edges would overflow."""

from __future__ import annotations

from typing import Any

from trivet.render.lens import Lens
from trivet.render.raster.lanes import LANES, floats, inlined, inner_kernel, lane, load
from trivet.render.raster.vectors import Vector

LEAST_REACH = 1024
MOST_PIECES = 6
"""Into which one triangle is cut."""

_ROW = 2 * LANES
_POLYGON = 3 * _ROW


@inlined
def guard_band(lens: Lens) -> tuple[int, int]:
    """How many pixels from the image's centre a corner may lie, and the bits of a pixel that then fit in an int32."""
    reach, subpixel_bits = LEAST_REACH, 8
    while 2 * reach < max(lens.height, lens.width) + 2:
        reach, subpixel_bits = 2 * reach, subpixel_bits - 2
    return reach, subpixel_bits


@inlined
def clip_to_fan(
    a: Vector, b: Vector, c: Vector, position: int, polygons: Any, lens: Lens
) -> tuple[int, Vector, Vector, Vector]:
    """What is left of the triangle in one lane, as a batch: the bits of its lanes in use, and its corners."""
    for axis in range(3):
        at = axis * _ROW
        polygons[at], polygons[at + 1] = lane(a[axis], position), lane(b[axis], position)
        polygons[at + 2] = lane(c[axis], position)
    corners = _clip(polygons, lens)
    x, y, z = _POLYGON, _POLYGON + _ROW, _POLYGON + 2 * _ROW
    return (
        (1 << max(corners - 2, 0)) - 1,
        (floats(polygons[x]), floats(polygons[y]), floats(polygons[z])),
        (load(polygons, x + 1), load(polygons, y + 1), load(polygons, z + 1)),
        (load(polygons, x + 2), load(polygons, y + 2), load(polygons, z + 2)),
    )


@inner_kernel
def _clip(polygons: Any, lens: Lens) -> int:
    """Cuts by five planes, to and fro between two polygons, and ends in the second. Returns its number of corners."""
    reach, _ = guard_band(lens)
    corners = 3
    for plane in range(5):
        source, target = plane % 2 * _POLYGON, (plane + 1) % 2 * _POLYGON
        kept = 0
        for corner in range(corners):
            here, after = source + corner, source + (corner + 1) % corners
            margin, margin_after = (
                _margin(polygons, here, plane, reach, lens),
                _margin(polygons, after, plane, reach, lens),
            )
            if margin >= 0:
                for row in range(0, _POLYGON, _ROW):
                    polygons[target + kept + row] = polygons[here + row]
                kept += 1
            if (margin >= 0) != (margin_after >= 0):
                # Always from the inside out, so that the neighbour along this edge finds the same point.
                if margin < 0:
                    here, after, margin, margin_after = after, here, margin_after, margin
                share = margin / (margin - margin_after)
                for row in range(0, _POLYGON, _ROW):
                    start = polygons[here + row]
                    polygons[target + kept + row] = start + share * polygons[after + row] - share * start
                kept += 1
        corners = min(kept, MOST_PIECES + 2)
    return corners


@inlined
def _margin(polygons: Any, at: int, plane: int, reach: int, lens: Lens) -> float:
    z = polygons[at + 2 * _ROW]
    if plane == 0:
        return z - lens.near
    w = 1.0 if lens.orthographic else z
    if plane <= 2:
        offset = polygons[at] * lens.focal_x + w * (lens.centre_x - lens.width / 2)
    else:
        offset = polygons[at + _ROW] * lens.focal_y + w * (lens.centre_y - lens.height / 2)
    return w * reach + (offset if plane % 2 else -offset)
