"""The second stage of a frame: which triangle is nearest at each pixel. Nothing is shaded yet.

Geoms are drawn from near to far, so most hidden ones are dismissed by their bounding box. Triangles are transformed
and culled a batch at a time; each survivor is then filled a block of pixels at a time. Corners snap to a fine grid and
edges are tested in integers, so neighbours leave no cracks and never overlap.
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
    Fragments,
    block_offsets,
    nearness_at,
)
from trivet.render.raster.clipping import clip_to_fan, guard_band
from trivet.render.raster.geometry import BATCH
from trivet.render.raster.instances import HAZE, eye_point
from trivet.render.raster.lanes import (
    LANES,
    Ints,
    bits,
    counting,
    first_lane,
    floats,
    highest,
    inlined,
    inner_kernel,
    ints,
    lane,
    load,
    lowest,
    magnitude,
    multiply_add,
    nearest,
    outer_kernel,
    store,
    where,
)
from trivet.render.raster.vectors import Vector, cross, dot, minus

_NARROW_BLOCKS = 3
"""Up to this width, testing every block of a triangle's box is quicker than finding where each row starts and ends."""


@outer_kernel
def clear(canvas: Canvas, lens: Lens) -> None:
    for pixel in range(0, len(canvas.ids), LANES):
        store(canvas.nearness, pixel, nearness_at(floats(lens.far), lens))
        store(canvas.ids, pixel, NOTHING)


@outer_kernel
def draw(
    batches: Any, instances: Any, order: Any, first_id: int, canvas: Canvas, fragments: Fragments, lens: Lens
) -> int:
    """Opaque instances go on the canvas, blended ones among the fragments. Returns the next unused triangle id."""
    fragments.total[0] = 0
    for index in order:
        instance = instances[index]
        instance.first_id, instance.fragments[0] = -1, fragments.total[0]
        if _may_show(instance, canvas, lens):
            instance.first_id = first_id
            first_id += instance.batches * LANES
            _draw_instance(batches, instance, canvas, fragments, lens)
        instance.fragments[1] = fragments.total[0]
    return first_id


@inlined
def _may_show(instance: Any, canvas: Canvas, lens: Lens) -> bool:
    box, nearness = instance.pixel_box, nearness_at(floats(instance.nearest), lens)
    for row in range(box[1] >> ROW_SHIFT, (box[3] >> ROW_SHIFT) + 1):
        for column in range(box[0] >> COLUMN_SHIFT, (box[2] >> COLUMN_SHIFT) + 1):
            if bits(load(canvas.nearness, (row * canvas.columns + column) * LANES) <= nearness):
                return True
    return False


@inner_kernel
def _draw_instance(batches: Any, instance: Any, canvas: Canvas, fragments: Fragments, lens: Lens) -> None:
    blended = instance.layer >= HAZE
    # With y pointing down, corners that ran anticlockwise give a negative area unless two are swapped.
    second, third = (3 * LANES, 6 * LANES) if instance.inside_out else (6 * LANES, 3 * LANES)
    reach, subpixel_bits = guard_band(lens)
    for batch in range(instance.batches):
        at = (instance.first_batch + batch) * BATCH
        a = eye_point(instance, _load_point(batches, at))
        b = eye_point(instance, _load_point(batches, at + second))
        c = eye_point(instance, _load_point(batches, at + third))
        ids = counting(instance.first_id + batch * LANES)
        whole = bits(_drawable(a, reach, lens) & _drawable(b, reach, lens) & _drawable(c, reach, lens))
        cut = 0 if whole == (1 << LANES) - 1 else ~whole & _may_be_in_view(a, b, c, lens)
        while True:
            if whole:
                _fill_batch(a, b, c, ids, whole, blended, subpixel_bits, canvas, fragments, lens)
            if not cut:
                break
            # The pieces of each triangle that needs clipping make a batch of their own.
            position = first_lane(cut)
            cut &= cut - 1
            ids = ints(instance.first_id + batch * LANES + position)
            whole, a, b, c = clip_to_fan(
                eye_point(instance, _load_point(batches, at)),
                eye_point(instance, _load_point(batches, at + second)),
                eye_point(instance, _load_point(batches, at + third)),
                position,
                canvas.polygons,
                lens,
            )


@inlined
def _load_point(batches: Any, at: int) -> Vector:
    return load(batches, at), load(batches, at + LANES), load(batches, at + 2 * LANES)


@inlined
def _drawable(point: Vector, reach: int, lens: Lens) -> Any:
    """Beyond the near plane and within the guard band."""
    x, y, z = point
    w = floats(1.0) if lens.orthographic else z
    x = magnitude(x * lens.focal_x + w * (lens.centre_x - lens.width / 2))
    y = magnitude(y * lens.focal_y + w * (lens.centre_y - lens.height / 2))
    return (z >= lens.near) & (highest(x, y) <= w * reach)


@inlined
def _may_be_in_view(a: Vector, b: Vector, c: Vector, lens: Lens) -> int:
    normal = cross(minus(b, a), minus(c, a))
    facing = (normal[2] if lens.orthographic else dot(normal, a)) > 0.0
    return bits(facing & ((_sides_passed(a, lens) | _sides_passed(b, lens) | _sides_passed(c, lens)) == 31))


@inlined
def _sides_passed(point: Vector, lens: Lens) -> Ints:
    """One bit for each side of the view, the near plane included, that the point is inside of."""
    w = floats(1.0) if lens.orthographic else point[2]
    x, y = point[0] * lens.focal_x + w * lens.centre_x, point[1] * lens.focal_y + w * lens.centre_y
    sides = where(x > 0.0, ints(1), 0) | where(x < w * lens.width, ints(2), 0) | where(y > 0.0, ints(4), 0)
    return sides | where(y < w * lens.height, ints(8), 0) | where(point[2] > lens.near, ints(16), 0)


@inlined
def _on_screen(point: Vector, lens: Lens) -> Vector:
    """x and y in pixels, counted from the centre of the first, and nearness."""
    nearness = nearness_at(point[2], lens)
    scale = floats(1.0) if lens.orthographic else nearness
    x = multiply_add(point[0] * lens.focal_x, scale, lens.centre_x - 0.5)
    return x, multiply_add(point[1] * lens.focal_y, scale, lens.centre_y - 0.5), nearness


@inlined
def _snapped(point: Vector, subpixel_bits: int) -> tuple[Ints, Ints]:
    # The limits only keep lanes that are not being drawn from overflowing.
    x = lowest(highest(point[0] * (1 << subpixel_bits), -1e9), 1e9)
    y = lowest(highest(point[1] * (1 << subpixel_bits), -1e9), 1e9)
    return ints(nearest(x)), ints(nearest(y))


@inlined
def _edge(start: Any, end: Any, left: Ints, top: Ints, subpixel_bits: int) -> tuple[Ints, Ints, Ints]:
    """`(a, b, c)` such that a pixel is inside if `a * (x - left) + b * (y - top) + c >= 0`."""
    a, b = start[1] - end[1], end[0] - start[0]
    x, y = (left << subpixel_bits) - start[0], (top << subpixel_bits) - start[1]
    # A pixel exactly on an edge belongs to only one of the two triangles that share it.
    tie = where((a > 0) | ((a == 0) & (b < 0)), ints(0), 1)
    fraction = (1 << subpixel_bits) - 1
    remainder = (a * (x & fraction) + b * (y & fraction) - tie) >> subpixel_bits
    return a, b, a * (x >> subpixel_bits) + b * (y >> subpixel_bits) + remainder


@inlined
def _fill_batch(
    a: Vector,
    b: Vector,
    c: Vector,
    ids: Ints,
    live: int,
    blended: bool,
    subpixel_bits: int,
    canvas: Canvas,
    fragments: Fragments,
    lens: Lens,
) -> None:
    a, b, c = _on_screen(a, lens), _on_screen(b, lens), _on_screen(c, lens)
    p, q, r = _snapped(a, subpixel_bits), _snapped(b, subpixel_bits), _snapped(c, subpixel_bits)
    round_up = (1 << subpixel_bits) - 1
    left = highest((lowest(lowest(p[0], q[0]), r[0]) + round_up) >> subpixel_bits, 0)
    top = highest((lowest(lowest(p[1], q[1]), r[1]) + round_up) >> subpixel_bits, 0)
    right = lowest(highest(highest(p[0], q[0]), r[0]) >> subpixel_bits, lens.width - 1)
    bottom = lowest(highest(highest(p[1], q[1]), r[1]) >> subpixel_bits, lens.height - 1)
    facing = floats(q[0] - p[0]) * floats(r[1] - p[1]) >= floats(r[0] - p[0]) * floats(q[1] - p[1])
    live &= bits(facing & (left <= right) & (top <= bottom))
    if not live:
        return

    left, top = left & -BLOCK_WIDTH, top & -BLOCK_HEIGHT
    edges = (
        _edge(p, q, left, top, subpixel_bits),
        _edge(q, r, left, top, subpixel_bits),
        _edge(r, p, left, top, subpixel_bits),
    )
    normal = cross(minus(b, a), minus(c, a))
    slope_x, slope_y = (0.0 - normal[0]) / normal[2], (0.0 - normal[1]) / normal[2]
    plane = slope_x, slope_y, a[2] + slope_x * (floats(left) - a[0]) + slope_y * (floats(top) - a[1])
    peak = highest(highest(a[2], b[2]), c[2])
    first_pixel = ((top >> ROW_SHIFT) * canvas.columns + (left >> COLUMN_SHIFT)) * LANES
    columns, rows = ((right - left) >> COLUMN_SHIFT) + 1, ((bottom - top) >> ROW_SHIFT) + 1
    while live:
        at = first_lane(live)
        live &= live - 1
        _fill_triangle(
            (_one_lane(edges[0], at), _one_lane(edges[1], at), _one_lane(edges[2], at)),
            _one_lane(plane, at),
            lane(peak, at),
            (lane(first_pixel, at), lane(rows, at), lane(columns, at)),
            lane(ids, at),
            blended,
            canvas,
            fragments,
        )


@inlined
def _one_lane(triple: Any, position: int) -> Any:
    return lane(triple[0], position), lane(triple[1], position), lane(triple[2], position)


@inlined
def _fill_triangle(
    edges: Any, plane: Any, peak: float, box: Any, triangle: int, blended: bool, canvas: Canvas, fragments: Fragments
) -> None:
    first_pixel, rows, columns = box
    (a0, b0, c0), (a1, b1, c1), (a2, b2, c2) = edges
    x, y = block_offsets()
    e0, e1, e2 = x * a0 + y * b0 + c0, x * a1 + y * b1 + c1, x * a2 + y * b2 + c2
    corner_nearness = floats(x) * plane[0] + floats(y) * plane[1] + plane[2]
    starts, ends = ints(0), ints(columns)
    for row in range(rows):
        if columns > _NARROW_BLOCKS and row % LANES == 0:
            starts, ends = _spans(edges, row, columns)
        start, end = lane(starts, row % LANES), lane(ends, row % LANES)
        x0, y0 = start * BLOCK_WIDTH, row * BLOCK_HEIGHT
        inside0, inside1, inside2 = e0 + (a0 * x0 + b0 * y0), e1 + (a1 * x0 + b1 * y0), e2 + (a2 * x0 + b2 * y0)
        row_nearness, across = corner_nearness + floats(ints(y0)) * plane[1], floats(ints(x0))
        pixel = first_pixel + (row * canvas.columns + start) * LANES
        last = pixel + (end - start) * LANES
        while pixel < last:
            # A sliver's plane can be far off at the pixels that snapping gives it.
            nearness = lowest(row_nearness + across * plane[0], peak)
            before = load(canvas.nearness, pixel)
            shows = ((inside0 | inside1 | inside2) >= 0) & (nearness > before)
            if not blended:
                store(canvas.nearness, pixel, where(shows, nearness, before))
                store(canvas.ids, pixel, where(shows, triangle, load(canvas.ids, pixel)))
            elif bits(shows):
                slot = min(fragments.total[0], len(fragments.ids) - 1)
                fragments.pixels[slot], fragments.ids[slot] = pixel, triangle
                store(fragments.nearness, slot * LANES, where(shows, nearness, -np.inf))
                fragments.total[0] += 1
            inside0, inside1 = inside0 + a0 * BLOCK_WIDTH, inside1 + a1 * BLOCK_WIDTH
            inside2, across, pixel = inside2 + a2 * BLOCK_WIDTH, across + BLOCK_WIDTH, pixel + LANES


@inlined
def _spans(edges: Any, first_row: int, columns: int) -> tuple[Ints, Ints]:
    """For `LANES` rows of blocks: the first column that the triangle may touch, and the one after the last."""
    y = floats(counting(first_row) * BLOCK_HEIGHT)
    start, end = floats(0), floats(columns)
    for a, b, c in edges:
        at_best_corner = y * b + (c + max(a, 0) * (BLOCK_WIDTH - 1) + max(b, 0) * (BLOCK_HEIGHT - 1))
        crossing = at_best_corner / floats(-a * BLOCK_WIDTH)
        start = where(ints(a) > 0, highest(crossing + 0.99, start), start)
        end = where(ints(a) < 0, lowest(crossing + 1.01, end), end)
    return ints(lowest(start, columns)), ints(highest(end, 0.0))
