"""The working memory of a frame.

Pixels lie in blocks of `LANES`, block after block and row after row. Depth is kept as nearness, which is linear across
a triangle on screen: one over the depth, or its negative under an orthographic lens.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trivet.render.lens import Lens
from trivet.render.raster.lanes import LANES, Floats, Ints, aligned_empty, counting, floats, inlined, outer_kernel

BLOCK_WIDTH = 4
BLOCK_HEIGHT = LANES // BLOCK_WIDTH
COLUMN_SHIFT, ROW_SHIFT = BLOCK_WIDTH.bit_length() - 1, BLOCK_HEIGHT.bit_length() - 1

NOTHING = 0
"""The id of no triangle. Those of a frame's triangles start at `LANES`."""


class Canvas(NamedTuple):
    rows: int
    columns: int
    nearness: NDArray[np.float32]
    ids: NDArray[np.int32]
    """The nearest triangle at each pixel."""
    colours: NDArray[np.int32]
    """`red | green << 8 | blue << 16`."""
    polygons: NDArray[np.float32]
    """Room to clip a triangle in."""


class Fragments(NamedTuple):
    """The blocks that blended triangles show in, in the order of drawing."""

    total: NDArray[np.int64]
    """One number. It counts on past the room that there is."""
    pixels: NDArray[np.int32]
    """Where the block starts."""
    ids: NDArray[np.int32]
    nearness: NDArray[np.float32]
    """For each lane; minus infinity where the triangle does not show."""
    colours: NDArray[np.int32]
    """For each lane, with alpha in the top byte."""


def new_canvas(height: int, width: int) -> Canvas:
    rows, columns = -(-height // BLOCK_HEIGHT), -(-width // BLOCK_WIDTH)
    nearness, ids, colours = (aligned_empty(rows * columns * LANES, kind) for kind in ("f4", "i4", "i4"))
    return Canvas(rows, columns, nearness, ids, colours, np.zeros(6 * 2 * LANES + 6, np.float32))


def new_fragments(room: int) -> Fragments:
    by_lane = aligned_empty(room * LANES, np.float32), aligned_empty(room * LANES, np.int32)
    return Fragments(np.zeros(1, np.int64), np.empty(room, np.int32), np.empty(room, np.int32), *by_lane)


@inlined
def block_offsets() -> tuple[Ints, Ints]:
    """Each lane's column and row within its block."""
    return counting(0) & (BLOCK_WIDTH - 1), counting(0) >> COLUMN_SHIFT


@inlined
def nearness_at(depth: Floats, lens: Lens) -> Floats:
    return 0.0 - depth if lens.orthographic else 1.0 / depth


@inlined
def rays(row: int, column: int, lens: Lens) -> tuple[Floats, Floats]:
    """The eye x and y, at a depth of 1, of the centres of a block's pixels."""
    x, y = block_offsets()
    return (
        (floats(x + column * BLOCK_WIDTH) + (0.5 - lens.centre_x)) * (1 / lens.focal_x),
        (floats(y + row * BLOCK_HEIGHT) + (0.5 - lens.centre_y)) * (1 / lens.focal_y),
    )


def in_rows(canvas: Canvas, pixels: NDArray[Any], lens: Lens) -> NDArray[Any]:
    """An image of values that lie in blocks."""
    blocks = pixels.reshape(canvas.rows, canvas.columns, BLOCK_HEIGHT, BLOCK_WIDTH).swapaxes(1, 2)
    return np.ascontiguousarray(blocks.reshape(canvas.rows * BLOCK_HEIGHT, -1)[: lens.height, : lens.width])


@outer_kernel
def read_colours(canvas: Canvas, rgb: Any) -> None:
    for y in range(rgb.shape[0]):
        blocks = canvas.colours[(y >> ROW_SHIFT) * canvas.columns * LANES + y % BLOCK_HEIGHT * BLOCK_WIDTH :]
        for x in range(rgb.shape[1]):
            colour = blocks[np.uintp((x >> COLUMN_SHIFT) * LANES + (x & (BLOCK_WIDTH - 1)))]
            rgb[y, x, 0], rgb[y, x, 1], rgb[y, x, 2] = colour, colour >> 8, colour >> 16
