"""The working memory of a frame.

Pixels lie in blocks of `LANES`, block after block and row after row. Depth is kept as nearness, which is linear across
a triangle on screen: one over the depth, or its negative under an orthographic lens.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trivet.render.lens import Lens
from trivet.render.raster.lanes import (
    LANES,
    Floats,
    Ints,
    aligned_empty,
    counting,
    floats,
    inlined,
    load,
    outer_kernel,
    store_rgb,
)

SIDE = math.isqrt(LANES)
"""Pixels along a block's side, and blocks along a tile's."""
SIDE_BITS = SIDE.bit_length() - 1

NOTHING = 0
"""The id of no triangle. Each that wins a pixel gets the next id, in the order of drawing."""
SURFACE = 32
"""From one id to the next. An id is also where the triangle's surface starts, and a surface has this many floats."""
FIRST_ID = SURFACE

_SCRATCH_ROWS = 128


class Blocks(NamedTuple):
    used: NDArray[np.int64]
    """One number. It counts on past the room that there is."""
    places: NDArray[np.int32]
    """`column | row << 16`."""
    nearness: NDArray[np.float32]
    """For each lane; minus infinity in those that are unused."""
    pixels: NDArray[np.int32]
    """For each lane: a triangle's id, until shading turns it into `red | green << 8 | blue << 16 | alpha << 24`."""


class Canvas(NamedTuple):
    rows: int
    columns: int
    opaque: Blocks
    """The whole image."""
    blended: Blocks
    """Each block that a blended triangle shows in, in the order of drawing."""
    farthest: NDArray[np.float32]
    """For each block, a nearness that none of its pixels is below. Blocks lie in tiles, as pixels do in blocks."""
    whole: NDArray[np.int32]
    """Scratch space, as is `real`."""
    real: NDArray[np.float32]


def new_canvas(height: int, width: int) -> Canvas:
    rows, columns = -(-height // SIDE), -(-width // SIDE)
    opaque = new_blocks(rows * columns)
    opaque.used[0], opaque.places[:] = rows * columns, (np.arange(columns) | np.arange(rows)[:, None] << 16).ravel()
    whole, real = (aligned_empty(_SCRATCH_ROWS * LANES, kind) for kind in (np.int32, np.float32))
    real[:] = 0
    farthest = aligned_empty(-(-rows // SIDE) * -(-columns // SIDE) * LANES, np.float32)
    return Canvas(rows, columns, opaque, new_blocks(rows * columns), farthest, whole, real)


def new_blocks(room: int) -> Blocks:
    by_lane = aligned_empty(room * LANES, np.float32), aligned_empty(room * LANES, np.int32)
    return Blocks(np.zeros(1, np.int64), np.empty(room, np.int32), *by_lane)


@inlined
def first_pixel(place: int, canvas: Canvas) -> int:
    return ((place >> 16) * canvas.columns + (place & 0xFFFF)) * LANES


@inlined
def block_offsets() -> tuple[Ints, Ints]:
    """Each lane's column and row within its block."""
    return counting(0) & (SIDE - 1), counting(0) >> SIDE_BITS


@inlined
def nearness_at(depth: Floats, lens: Lens) -> Floats:
    return 0.0 - depth if lens.orthographic else 1.0 / depth


@inlined
def rays(place: int, lens: Lens) -> tuple[Floats, Floats]:
    """The eye x and y, at a depth of 1, of the centres of a block's pixels."""
    x, y = block_offsets()
    return (
        (floats(x + (place & 0xFFFF) * SIDE) + (0.5 - lens.centre_x)) * (1 / lens.focal_x),
        (floats(y + (place >> 16) * SIDE) + (0.5 - lens.centre_y)) * (1 / lens.focal_y),
    )


def in_rows(canvas: Canvas, pixels: NDArray[Any], lens: Lens) -> NDArray[Any]:
    """An image of values that lie in blocks."""
    blocks = pixels.reshape(canvas.rows, canvas.columns, SIDE, SIDE).swapaxes(1, 2)
    return np.ascontiguousarray(blocks.reshape(canvas.rows * SIDE, -1)[: lens.height, : lens.width])


def read_colours(canvas: Canvas, lens: Lens) -> NDArray[np.uint8]:
    rgb = np.empty((canvas.rows * SIDE, canvas.columns * SIDE, 3), np.uint8)
    _unpack_colours(canvas.opaque.pixels, rgb)
    return np.ascontiguousarray(rgb[: lens.height, : lens.width])


@outer_kernel
def _unpack_colours(pixels: Any, rgb: Any) -> None:
    pixel, stride = 0, 3 * rgb.shape[1]
    for row in range(0, rgb.size, SIDE * stride):
        for corner in range(row, row + stride, 3 * SIDE):
            store_rgb(rgb, corner, stride, load(pixels, pixel))
            pixel += LANES
