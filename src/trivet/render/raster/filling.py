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
    SURFACE,
    Canvas,
    block_offsets,
)
from trivet.render.raster.lanes import (
    LANES,
    Floats,
    Ints,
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
    reinterpret,
    store,
    where,
)
from trivet.render.raster.vectors import Vector, cross, minus

# Rows of the canvas's scratch space. Each edge takes three, as does the plane of nearness.
_EDGES = 0
_SOURCE, _LEFT, _TOP, _COLUMNS, _ROWS, _PER_COLUMN = range(9 * LANES, 15 * LANES, LANES)
_TILE_EDGES, _BLOCK_EDGES, _BLOCK_PIXEL, _TILE_BLOCKS = 15 * LANES, 18 * LANES, 21 * LANES, 22 * LANES
_PLANE, _PEAK, _BLOCK_NEARNESS, _TILE_NEARNESS = 0, 3 * LANES, 4 * LANES, 5 * LANES

_TILE = SIDE * SIDE
"""Pixels along a tile's side."""
_SMALL_BLOCKS = 8
"""Up to this size, filling every block of a triangle's box is quicker than choosing among them."""
_FIRST_COLUMN = sum(1 << row * SIDE for row in range(SIDE))
"""The bits of the lanes in a square's first column."""


@inlined
def fill_batch(
    corners: Any, sources: Any, live: int, next_id: int, blended: bool, subpixel_bits: int, canvas: Canvas, lens: Lens
) -> int:
    """Fills the lanes that are `live`, and returns the next unused id. `corners` are x and y in pixels, and nearness.

    `sources` is where each lane's triangle lies in the geometry, and the array that keeps this by id.
    """
    live, whole = _set_up(corners, live, subpixel_bits, canvas, lens), canvas.whole
    if not live:
        return next_id
    by_lane, by_id = sources
    store(whole, _SOURCE, by_lane)
    # Each size has a loop of its own, so that the processor need not guess which comes next.
    small = 0 if blended else live & bits(load(whole, _COLUMNS) * load(whole, _ROWS) <= _SMALL_BLOCKS)
    large = live & ~small
    while large:
        at = first_lane(large)
        large &= large - 1
        by_id[np.uintp(next_id) // np.uintp(SURFACE)] = item(whole, at + _SOURCE)
        next_id += SURFACE * _fill_tiles(at, next_id, blended, canvas)
    while small:
        at = first_lane(small)
        small &= small - 1
        by_id[np.uintp(next_id) // np.uintp(SURFACE)] = item(whole, at + _SOURCE)
        next_id += SURFACE * _fill_box(at, next_id, canvas)
    return next_id


@inlined
def _set_up(corners: Any, live: int, subpixel_bits: int, canvas: Canvas, lens: Lens) -> int:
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
def _triangle(at: int, canvas: Canvas) -> Any:
    """What `_set_up` stored for one lane: its three edges, its plane of nearness, and its box of blocks."""
    whole = canvas.whole
    edges = (
        _triple(whole, at + _EDGES),
        _triple(whole, at + _EDGES + 3 * LANES),
        _triple(whole, at + _EDGES + 6 * LANES),
    )
    box = item(whole, at + _LEFT), item(whole, at + _TOP), item(whole, at + _COLUMNS), item(whole, at + _ROWS)
    return edges, _triple(canvas.real, at + _PLANE), box


@inlined
def _fill_box(at: int, triangle: int, canvas: Canvas) -> bool:
    """Fills every block of a small triangle's box. In one loop, since the end of each would be mispredicted."""
    ((a0, b0, c0), (a1, b1, c1), (a2, b2, c2)), plane, (left, top, columns, rows) = _triangle(at, canvas)
    peak, per_column = item(canvas.real, at + _PEAK), item(canvas.whole, at + _PER_COLUMN)
    won = ints(0)
    for block in range(rows * columns):
        row = block * per_column >> 16
        column = block - row * columns
        x, y = block_offsets()
        x, y = x + column * SIDE, y + row * SIDE
        inside = (x * a0 + y * b0 + c0) | (x * a1 + y * b1 + c1) | (x * a2 + y * b2 + c2)
        nearness = floats(x) * plane[0] + (floats(y) * plane[1] + plane[2])
        pixel = ((top + row) * canvas.columns + left + column) * LANES
        won |= _fill_block(pixel, _covered(inside, nearness, peak), triangle, canvas)
    return bits(won < 0) != 0


@inlined
def _fill_tiles(at: int, triangle: int, blended: bool, canvas: Canvas) -> bool:
    """Tests `LANES` tiles at once by their corners, then the blocks of those that the triangle touches."""
    ((a0, b0, c0), (a1, b1, c1), (a2, b2, c2)), plane, (left, top, columns, rows) = _triangle(at, canvas)
    x, y = block_offsets()
    # Each function at a block's pixels, less its value at the first. Times `SIDE`, it is the same for a tile's blocks.
    within = x * a0 + y * b0, x * a1 + y * b1, x * a2 + y * b2, floats(x) * plane[0] + floats(y) * plane[1]
    slopes = (ints(a0), ints(b0)), (ints(a1), ints(b1)), (ints(a2), ints(b2)), (floats(plane[0]), floats(plane[1]))
    most = _most_gain(slopes[0]), _most_gain(slopes[1]), _most_gain(slopes[2]), _most_gain(slopes[3])
    least = _least_gain(slopes[0]), _least_gain(slopes[1]), _least_gain(slopes[2]), _least_gain(slopes[3])
    paint, won = (triangle, item(canvas.real, at + _PEAK), blended), ints(0)
    for first_row in range((top & -SIDE) - top, rows, _TILE):
        for first_column in range((left & -SIDE) - left, columns, _TILE):
            u, v = first_column * SIDE, first_row * SIDE
            e0 = within[0] * _TILE + (a0 * u + b0 * v + c0)
            e1 = within[1] * _TILE + (a1 * u + b1 * v + c1)
            e2 = within[2] * _TILE + (a2 * u + b2 * v + c2)
            column, row = x * SIDE + first_column, y * SIDE + first_row
            # For each tile, a bit for each of its blocks that is in the triangle's box.
            in_box = _lanes_between(column, columns, 1) * _lanes_between(row, rows, SIDE)
            nearness = floats(column * SIDE) * plane[0] + (floats(row * SIDE) * plane[1] + plane[2])
            _store_triple(canvas.whole, _TILE_EDGES, (e0, e1, e2))
            store(canvas.whole, _TILE_BLOCKS, in_box)
            store(canvas.real, _TILE_NEARNESS, nearness)
            tiles = bits((_outside((e0, e1, e2), most, _TILE) | in_box - 1) >= 0)
            while tiles:
                lane = first_lane(tiles)
                tiles &= tiles - 1
                place = left + first_column + (lane & (SIDE - 1)) * SIDE, top + first_row + (lane & -SIDE)
                won = _fill_tile(lane, place, (within, most, least), paint, won, canvas)
    return bits(won < 0) != 0


@inlined
def _fill_tile(lane: int, place: Any, functions: Any, paint: Any, won: Ints, canvas: Canvas) -> Ints:
    """Fills the blocks that the triangle touches, unless it is behind all that they hold. Adds to `won`."""
    (column, row), (within, most, least), (triangle, peak, blended) = place, functions, paint
    corner = _triple(canvas.whole, lane + _TILE_EDGES)
    edges = within[0] * SIDE + corner[0], within[1] * SIDE + corner[1], within[2] * SIDE + corner[2]
    nearness = within[3] * SIDE + item(canvas.real, lane + _TILE_NEARNESS)
    tile = (row * ((canvas.columns + SIDE - 1) & -SIDE)) + column * SIDE
    farthest = load(canvas.farthest, tile)
    lead = reinterpret(lowest(nearness + most[3] * (SIDE - 1), peak) - farthest)  # Only its sign is used.
    blocks = item(canvas.whole, lane + _TILE_BLOCKS) & ~bits((_outside(edges, most, SIDE) | lead) < 0)
    if not blocks:
        return won

    x, y = block_offsets()
    _store_triple(canvas.whole, _BLOCK_EDGES, edges)
    store(canvas.whole, _BLOCK_PIXEL, (y * canvas.columns + x) * LANES + (row * canvas.columns + column) * LANES)
    store(canvas.real, _BLOCK_NEARNESS, nearness)
    if blended:
        while blocks:
            pixel, covered = _block(first_lane(blocks), within, peak, canvas)
            blocks &= blocks - 1
            won |= _add_blended_block(pixel, covered, triangle, canvas)
        return won
    covering = _covered(_outside(edges, least, SIDE), nearness + least[3] * (SIDE - 1), peak)
    store(canvas.farthest, tile, highest(covering, farthest))
    while blocks:
        pixel, covered = _block(first_lane(blocks), within, peak, canvas)
        blocks &= blocks - 1
        won |= _fill_block(pixel, covered, triangle, canvas)
    return won


@inlined
def _lanes_between(first: Ints, stop: int, stride: int) -> Ints:
    """Of `SIDE` places from `first` on, `stride` bits apart: a bit for each that lies from 0 up to `stop`."""
    start, end = lowest(highest(0 - first, 0), SIDE), lowest(highest(stop - first, 0), SIDE)
    return ((ints(1) << end * stride) - (ints(1) << start * stride)) & (_FIRST_COLUMN if stride > 1 else -1)


@inlined
def _block(lane: int, within: Any, peak: float, canvas: Canvas) -> tuple[int, Floats]:
    """Its first pixel, and what the triangle has `_covered` there."""
    e0, e1, e2 = _triple(canvas.whole, lane + _BLOCK_EDGES)
    inside = (within[0] + e0) | (within[1] + e1) | (within[2] + e2)
    nearness = within[3] + item(canvas.real, lane + _BLOCK_NEARNESS)
    return item(canvas.whole, lane + _BLOCK_PIXEL), _covered(inside, nearness, peak)


@inlined
def _most_gain(slopes: Any) -> Any:
    """The most that a function with these slopes gains from the first corner of a unit square to another."""
    return highest(slopes[0], 0) + highest(slopes[1], 0)


@inlined
def _least_gain(slopes: Any) -> Any:
    return lowest(slopes[0], 0) + lowest(slopes[1], 0)


@inlined
def _outside(edges: Any, gains: Any, pixels: int) -> Ints:
    """Of squares of that many pixels a side: negative where the corner with these gains is outside an edge."""
    steps = pixels - 1
    return (edges[0] + gains[0] * steps) | (edges[1] + gains[1] * steps) | (edges[2] + gains[2] * steps)


@inlined
def _covered(inside: Ints, nearness: Floats, peak: float) -> Floats:
    """The triangle's nearness where it covers a pixel, and minus infinity elsewhere."""
    # A sliver's plane can be far off at the pixels that snapping gives it.
    return where(inside < 0, -np.inf, lowest(nearness, peak))


@inlined
def _fill_block(pixel: int, covered: Floats, triangle: int, canvas: Canvas) -> Ints:
    """Returns -1 in the lanes that the triangle won, and 0 in the others."""
    opaque = canvas.opaque
    before, ids = load(opaque.nearness, pixel), load(opaque.pixels, pixel)
    shows = covered > before
    store(opaque.nearness, pixel, highest(covered, before))
    store(opaque.pixels, pixel, where(shows, triangle, ids))
    return where(shows, ints(-1), 0)


@inlined
def _add_blended_block(pixel: int, covered: Floats, triangle: int, canvas: Canvas) -> Ints:
    opaque, blended = canvas.opaque, canvas.blended
    shows = covered > load(opaque.nearness, pixel)
    won, slot = where(shows, ints(triangle), NOTHING), min(blended.used[0], len(blended.places) - 1)
    blended.places[slot] = item(opaque.places, pixel // LANES)
    store(blended.nearness, slot * LANES, where(shows, covered, -np.inf))
    store(blended.pixels, slot * LANES, won)
    blended.used[0] += bits(shows) != 0
    return where(shows, ints(-1), 0)
