"""Finds the pixels that triangles cover. They are set up a batch at a time, then filled a block at a time.

Corners snap to a fine grid and edges are tested in integers, so neighbours leave no cracks and never overlap.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from trivet.render.lens import Lens
from trivet.render.raster.canvas import (
    NOTHING,
    SIDE,
    SIDE_BITS,
    Canvas,
    block_offsets,
)
from trivet.render.raster.lanes import (
    LANES,
    Floats,
    Ints,
    Mask,
    bits,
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
_EDGES = 0
_ID, _LEFT, _TOP, _COLUMNS, _ROWS, _PER_COLUMN = range(9 * LANES, 15 * LANES, LANES)
_TILE_EDGES, _BLOCK_EDGES = 15 * LANES, 18 * LANES
_PLANE, _PEAK, _BLOCK_NEARNESS = 0, 3 * LANES, 4 * LANES

_TILE = SIDE * SIDE
"""Pixels along a tile's side."""
_LEAST, _MOST = 0, 1
_SMALL_BLOCKS = 8
"""Up to this size, filling every block of a triangle's box is quicker than choosing among them."""


@inlined
def fill_batch(
    corners: Any, ids: Ints, live: int, blended: bool, subpixel_bits: int, canvas: Canvas, lens: Lens
) -> int:
    """`corners` are x and y in pixels, and nearness. Of the lanes that are `live`, returns those that won a pixel."""
    live, shown = _set_up(corners, ids, live, subpixel_bits, canvas, lens), 0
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
        box = item(whole, at + _LEFT), item(whole, at + _TOP), item(whole, at + _COLUMNS), item(whole, at + _ROWS)
        if box[2] * box[3] <= _SMALL_BLOCKS:
            won = _fill_box(edges, plane, box, item(whole, at + _PER_COLUMN), paint, canvas)
        else:
            won = _fill_tiles(edges, plane, box, paint, canvas)
        shown |= min(won, 1) << at
    return shown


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
    left, top = left & -SIDE, top & -SIDE
    columns = ((right - left) >> SIDE_BITS) + 1
    store(whole, _ID, ids)
    store(whole, _LEFT, left >> SIDE_BITS)
    store(whole, _TOP, top >> SIDE_BITS)
    store(whole, _ROWS, ((bottom - top) >> SIDE_BITS) + 1)
    store(whole, _COLUMNS, columns)
    store(whole, _PER_COLUMN, ints(65536.0 / floats(highest(columns, 1))) + 1)
    _store_edge(whole, _EDGES, p, q, left, top, subpixel_bits)
    _store_edge(whole, _EDGES + 3 * LANES, q, r, left, top, subpixel_bits)
    _store_edge(whole, _EDGES + 6 * LANES, r, p, left, top, subpixel_bits)
    normal = cross(minus(b, a), minus(c, a))
    per_area = -1.0 / normal[2]
    slope_x, slope_y = normal[0] * per_area, normal[1] * per_area
    at_corner = a[2] + slope_x * (floats(left) - a[0]) + slope_y * (floats(top) - a[1])
    _store_triple(real, _PLANE, (slope_x, slope_y, at_corner))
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
    _store_triple(whole, at, (a, b, a * (x >> subpixel_bits) + b * (y >> subpixel_bits) + remainder))


@inlined
def _triple(rows: Any, at: int) -> Any:
    return item(rows, at), item(rows, at + LANES), item(rows, at + 2 * LANES)


@inlined
def _store_triple(rows: Any, at: int, triple: Any) -> None:
    for index in range(3):
        store(rows, at + index * LANES, triple[index])


@inlined
def _fill_box(edges: Any, plane: Any, box: Any, per_column: int, paint: Any, canvas: Canvas) -> int:
    """In one loop, since the end of each would be mispredicted."""
    left, top, columns, rows = box
    (a0, b0, c0), (a1, b1, c1), (a2, b2, c2) = edges
    won = 0
    for block in range(rows * columns):
        row = block * per_column >> 16
        column = block - row * columns
        x, y = block_offsets()
        x, y = x + column * SIDE, y + row * SIDE
        inside = (x * a0 + y * b0 + c0) | (x * a1 + y * b1 + c1) | (x * a2 + y * b2 + c2)
        nearness = floats(x) * plane[0] + (floats(y) * plane[1] + plane[2])
        won |= _fill_block(((top + row) * canvas.columns + left + column) * LANES, inside, nearness, paint, canvas)
    return won


@inlined
def _fill_tiles(edges: Any, plane: Any, box: Any, paint: Any, canvas: Canvas) -> int:
    """Tests `LANES` tiles at once by their corners, then the blocks of those that the triangle touches."""
    left, top, columns, rows = box
    (a0, b0, c0), (a1, b1, c1), (a2, b2, c2) = edges
    x, y = block_offsets()
    within = x * a0 + y * b0, x * a1 + y * b1, x * a2 + y * b2
    gains = _gains(ints(a0), ints(b0)), _gains(ints(a1), ints(b1)), _gains(ints(a2), ints(b2))
    won = 0
    for first_row in range((top & -SIDE) - top, rows, _TILE):
        for first_column in range((left & -SIDE) - left, columns, _TILE):
            u, v = first_column * SIDE, first_row * SIDE
            e0 = within[0] * _TILE + (a0 * u + b0 * v + c0)
            e1 = within[1] * _TILE + (a1 * u + b1 * v + c1)
            e2 = within[2] * _TILE + (a2 * u + b2 * v + c2)
            in_box = (x * SIDE < columns - first_column) & (y * SIDE < rows - first_row)
            tiles = bits(in_box & _inside((e0, e1, e2), gains, _MOST, _TILE))
            _store_triple(canvas.whole, _TILE_EDGES, (e0, e1, e2))
            while tiles:
                at = first_lane(tiles)
                tiles &= tiles - 1
                place = first_column + (at & (SIDE - 1)) * SIDE, first_row + (at & -SIDE)
                corner = _triple(canvas.whole, at + _TILE_EDGES)
                won |= _fill_tile(corner, place, within, gains, plane, box, paint, canvas)
    return won


@inlined
def _fill_tile(
    corner: Any, place: Any, within: Any, gains: Any, plane: Any, box: Any, paint: Any, canvas: Canvas
) -> int:
    """Fills the blocks that the triangle touches, unless it is behind all that they hold."""
    left, top = box[0] + place[0], box[1] + place[1]
    _, peak, is_blended = paint
    x, y = block_offsets()
    edges = within[0] * SIDE + corner[0], within[1] * SIDE + corner[1], within[2] * SIDE + corner[2]
    slant, (loss, gain) = floats(x) * plane[0] + floats(y) * plane[1], _gains(floats(plane[0]), floats(plane[1]))
    column, row = x + place[0], y + place[1]
    nearness = floats(column * SIDE) * plane[0] + (floats(row * SIDE) * plane[1] + plane[2])
    tile = (top * ((canvas.columns + SIDE - 1) & -SIDE)) + left * SIDE
    farthest = load(canvas.farthest, tile)
    in_box = ((column | row) >= 0) & (column < box[2]) & (row < box[3])
    blocks = bits(in_box & _inside(edges, gains, _MOST, SIDE) & (lowest(nearness + gain * (SIDE - 1), peak) > farthest))
    if not is_blended:
        covering = highest(lowest(nearness + loss * (SIDE - 1), peak), farthest)
        store(canvas.farthest, tile, where(_inside(edges, gains, _LEAST, SIDE), covering, farthest))
    _store_triple(canvas.whole, _BLOCK_EDGES, edges)
    store(canvas.real, _BLOCK_NEARNESS, nearness)
    won = 0
    while blocks:
        at = first_lane(blocks)
        blocks &= blocks - 1
        e0, e1, e2 = _triple(canvas.whole, at + _BLOCK_EDGES)
        inside = (within[0] + e0) | (within[1] + e1) | (within[2] + e2)
        block = (top + (at >> SIDE_BITS)) * canvas.columns + left + (at & (SIDE - 1))
        won |= _fill_block(block * LANES, inside, slant + item(canvas.real, at + _BLOCK_NEARNESS), paint, canvas)
    return won


@inlined
def _gains(across: Any, down: Any) -> Any:
    """The least and the most that a function with these slopes gains from one corner of a unit square to another."""
    return lowest(across, 0) + lowest(down, 0), highest(across, 0) + highest(down, 0)


@inlined
def _inside(edges: Any, gains: Any, corner: int, pixels: int) -> Mask:
    """Of squares of that many pixels a side: whether each edge is passed where it is `_LEAST`, or `_MOST`."""
    steps = pixels - 1
    return (
        (edges[0] + gains[0][corner] * steps)
        | (edges[1] + gains[1][corner] * steps)
        | (edges[2] + gains[2][corner] * steps)
    ) >= 0


@inlined
def _fill_block(pixel: int, inside: Ints, nearness: Floats, paint: Any, canvas: Canvas) -> int:
    """Returns the lanes that the triangle won."""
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
    return bits(shows)
