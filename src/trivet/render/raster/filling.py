"""Finds the pixels that triangles cover. They are set up a batch at a time, then filled a block at a time.

Corners snap to a fine grid and edges are tested in integers, so neighbours leave no cracks and never overlap.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from trivet.render.lens import Lens
from trivet.render.raster.canvas import (
    BLOCK_HEIGHT,
    BLOCK_WIDTH,
    COLUMN_SHIFT,
    NOTHING,
    ROW_SHIFT,
    Canvas,
    block_offsets,
)
from trivet.render.raster.lanes import (
    LANES,
    Floats,
    Ints,
    bits,
    counting,
    first_lane,
    floats,
    highest,
    inlined,
    ints,
    item,
    load,
    lowest,
    nearest,
    store,
    where,
)
from trivet.render.raster.vectors import Vector, cross, minus

# Rows of the canvas's scratch space. Each edge takes three, as does the plane of nearness.
_EDGES, _ID, _FIRST_PIXEL, _ROWS, _COLUMNS, _PER_COLUMN, _SPAN_PIXEL, _SPAN_END = (
    0,
    *range(9 * LANES, 16 * LANES, LANES),
)
_SPAN_EDGES = 16 * LANES
_PLANE, _PEAK, _SPAN_NEARNESS = 0, 3 * LANES, 4 * LANES

_SMALL_BLOCKS = 12
"""Up to this size, testing every block of a triangle's box is quicker than finding where each row starts and ends."""


@inlined
def fill_batch(
    corners: Any, ids: Ints, live: int, blended: bool, subpixel_bits: int, canvas: Canvas, lens: Lens
) -> None:
    """`corners` are x and y in pixels, and nearness. `live` has a bit for each lane to draw."""
    live = _set_up(corners, ids, live, subpixel_bits, canvas, lens)
    while live:
        at = first_lane(live)
        live &= live - 1
        whole = canvas.whole
        edges = (
            _triple(whole, at + _EDGES),
            _triple(whole, at + _EDGES + 3 * LANES),
            _triple(whole, at + _EDGES + 6 * LANES),
        )
        plane, paint = (
            _triple(canvas.real, at + _PLANE),
            (item(whole, at + _ID), item(canvas.real, at + _PEAK), blended),
        )
        box = _triple(whole, at + _FIRST_PIXEL)
        if box[1] * box[2] <= _SMALL_BLOCKS:
            _fill_box(edges, plane, box, item(whole, at + _PER_COLUMN), paint, canvas)
        else:
            _fill_spans(edges, plane, box, paint, canvas)


@inlined
def _set_up(corners: Any, ids: Ints, live: int, subpixel_bits: int, canvas: Canvas, lens: Lens) -> int:
    """Returns the lanes that face the camera and whose box holds a pixel."""
    a, b, c = corners
    p, q, r = _snapped(a, subpixel_bits), _snapped(b, subpixel_bits), _snapped(c, subpixel_bits)
    round_up = (1 << subpixel_bits) - 1
    left = highest((lowest(lowest(p[0], q[0]), r[0]) + round_up) >> subpixel_bits, 0)
    top = highest((lowest(lowest(p[1], q[1]), r[1]) + round_up) >> subpixel_bits, 0)
    right = lowest(highest(highest(p[0], q[0]), r[0]) >> subpixel_bits, lens.width - 1)
    bottom = lowest(highest(highest(p[1], q[1]), r[1]) >> subpixel_bits, lens.height - 1)
    facing = floats(q[0] - p[0]) * floats(r[1] - p[1]) >= floats(r[0] - p[0]) * floats(q[1] - p[1])
    live &= bits(facing & (left <= right) & (top <= bottom))
    if not live:
        return 0

    whole, real = canvas.whole, canvas.real
    left, top = left & -BLOCK_WIDTH, top & -BLOCK_HEIGHT
    columns = ((right - left) >> COLUMN_SHIFT) + 1
    store(whole, _ID, ids)
    store(whole, _FIRST_PIXEL, ((top >> ROW_SHIFT) * canvas.columns + (left >> COLUMN_SHIFT)) * LANES)
    store(whole, _ROWS, ((bottom - top) >> ROW_SHIFT) + 1)
    store(whole, _COLUMNS, columns)
    store(whole, _PER_COLUMN, ints(65536.0 / floats(highest(columns, 1))) + 1)
    _store_edge(whole, _EDGES, p, q, left, top, subpixel_bits)
    _store_edge(whole, _EDGES + 3 * LANES, q, r, left, top, subpixel_bits)
    _store_edge(whole, _EDGES + 6 * LANES, r, p, left, top, subpixel_bits)
    normal = cross(minus(b, a), minus(c, a))
    per_area = -1.0 / normal[2]
    slope_x, slope_y = normal[0] * per_area, normal[1] * per_area
    store(real, _PLANE, slope_x)
    store(real, _PLANE + LANES, slope_y)
    store(real, _PLANE + 2 * LANES, a[2] + slope_x * (floats(left) - a[0]) + slope_y * (floats(top) - a[1]))
    store(real, _PEAK, highest(highest(a[2], b[2]), c[2]))
    return live


@inlined
def _snapped(point: Vector, subpixel_bits: int) -> tuple[Ints, Ints]:
    # The limits only keep lanes that are not being drawn from overflowing.
    x = lowest(highest(point[0] * (1 << subpixel_bits), -1e9), 1e9)
    y = lowest(highest(point[1] * (1 << subpixel_bits), -1e9), 1e9)
    return ints(nearest(x)), ints(nearest(y))


@inlined
def _store_edge(whole: Any, at: int, start: Any, end: Any, left: Ints, top: Ints, subpixel_bits: int) -> None:
    """`a`, `b` and `c` such that a pixel is inside if `a * (x - left) + b * (y - top) + c >= 0`."""
    a, b = start[1] - end[1], end[0] - start[0]
    x, y = (left << subpixel_bits) - start[0], (top << subpixel_bits) - start[1]
    # A pixel exactly on an edge belongs to only one of the two triangles that share it.
    tie = where((a > 0) | ((a == 0) & (b < 0)), ints(0), 1)
    fraction = (1 << subpixel_bits) - 1
    remainder = (a * (x & fraction) + b * (y & fraction) - tie) >> subpixel_bits
    store(whole, at, a)
    store(whole, at + LANES, b)
    store(whole, at + 2 * LANES, a * (x >> subpixel_bits) + b * (y >> subpixel_bits) + remainder)


@inlined
def _triple(rows: Any, at: int) -> Any:
    return item(rows, at), item(rows, at + LANES), item(rows, at + 2 * LANES)


@inlined
def _fill_box(edges: Any, plane: Any, box: Any, per_column: int, paint: Any, canvas: Canvas) -> None:
    """In one loop, since the end of each would be mispredicted."""
    first_pixel, rows, columns = box
    (a0, b0, c0), (a1, b1, c1), (a2, b2, c2) = edges
    for block in range(rows * columns):
        row = block * per_column >> 16
        column = block - row * columns
        x, y = block_offsets()
        x, y = x + column * BLOCK_WIDTH, y + row * BLOCK_HEIGHT
        inside = (x * a0 + y * b0 + c0) | (x * a1 + y * b1 + c1) | (x * a2 + y * b2 + c2)
        nearness = floats(x) * plane[0] + (floats(y) * plane[1] + plane[2])
        _fill_block(first_pixel + (row * canvas.columns + column) * LANES, inside, nearness, paint, canvas)


@inlined
def _fill_spans(edges: Any, plane: Any, box: Any, paint: Any, canvas: Canvas) -> None:
    whole = canvas.whole
    (a0, b0, _), (a1, b1, _), (a2, b2, _) = edges
    x, y = block_offsets()
    e0, e1, e2 = x * a0 + y * b0, x * a1 + y * b1, x * a2 + y * b2
    slant = floats(x) * plane[0] + floats(y) * plane[1]
    for first_row in range(0, box[1], LANES):
        rows = _find_spans(edges, plane, box, first_row, canvas)
        while rows:
            row = first_lane(rows)
            rows &= rows - 1
            c0, c1, c2 = _triple(whole, row + _SPAN_EDGES)
            inside0, inside1, inside2 = e0 + c0, e1 + c1, e2 + c2
            nearness, across = slant + item(canvas.real, row + _SPAN_NEARNESS), floats(0.0)
            pixel, end = item(whole, row + _SPAN_PIXEL) + 0, item(whole, row + _SPAN_END)
            while pixel < end:
                _fill_block(pixel, inside0 | inside1 | inside2, nearness + across * plane[0], paint, canvas)
                inside0, inside1 = inside0 + a0 * BLOCK_WIDTH, inside1 + a1 * BLOCK_WIDTH
                inside2, across, pixel = inside2 + a2 * BLOCK_WIDTH, across + BLOCK_WIDTH, pixel + LANES


@inlined
def _find_spans(edges: Any, plane: Any, box: Any, first_row: int, canvas: Canvas) -> int:
    """Stores where each of `LANES` rows of blocks starts and ends, and the values there. Returns those with any."""
    first_pixel, rows, columns = box
    row = counting(first_row)
    y = row * BLOCK_HEIGHT
    start, end = floats(0), floats(ints(columns))
    for a, b, c in edges:
        at_best_corner = y * b + c + highest(ints(a), 0) * (BLOCK_WIDTH - 1) + highest(ints(b), 0) * (BLOCK_HEIGHT - 1)
        crossing = floats(at_best_corner) / (floats(ints(a)) * -BLOCK_WIDTH)
        start = where(ints(a) > 0, highest(crossing + 0.99, start), start)
        end = where(ints(a) < 0, lowest(crossing + 1.01, end), end)
    first, last = ints(lowest(start, 1e6)), ints(highest(end, 0.0))
    x, pixel = first * BLOCK_WIDTH, row * (canvas.columns * LANES) + first_pixel
    store(canvas.whole, _SPAN_PIXEL, pixel + first * LANES)
    store(canvas.whole, _SPAN_END, pixel + last * LANES)
    at = _SPAN_EDGES
    for a, b, c in edges:
        store(canvas.whole, at, x * a + y * b + c)
        at += LANES
    store(canvas.real, _SPAN_NEARNESS, floats(x) * plane[0] + (floats(y) * plane[1] + plane[2]))
    return bits((row < rows) & (first < last))


@inlined
def _fill_block(pixel: int, inside: Ints, nearness: Floats, paint: Any, canvas: Canvas) -> None:
    triangle, peak, is_blended = paint
    opaque, blended = canvas.opaque, canvas.blended
    nearness = lowest(nearness, peak)  # A sliver's plane can be far off at the pixels that snapping gives it.
    before = load(opaque.nearness, pixel)
    shows = (inside >= 0) & (nearness > before)
    if not is_blended:
        store(opaque.nearness, pixel, where(shows, nearness, before))
        store(opaque.pixels, pixel, where(shows, triangle, load(opaque.pixels, pixel)))
    elif bits(shows):
        slot = min(blended.used[0], len(blended.places) - 1)
        blended.places[slot] = item(opaque.places, pixel // LANES)
        store(blended.nearness, slot * LANES, where(shows, nearness, -np.inf))
        store(blended.pixels, slot * LANES, where(shows, ints(triangle), NOTHING))
        blended.used[0] += 1
