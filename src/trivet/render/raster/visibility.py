"""The second pass of a frame: which triangle is nearest at each pixel. Nothing is shaded yet.

Geoms are drawn from near to far, so most hidden ones are dismissed by their bounding box. Triangles are transformed,
clipped and projected a batch at a time.
"""

from __future__ import annotations

from typing import Any

from trivet.render.lens import Lens
from trivet.render.raster.canvas import (
    NOTHING,
    SIDE_BITS,
    Canvas,
    nearness_at,
)
from trivet.render.raster.clipping import clip_to_fan, guard_band
from trivet.render.raster.filling import fill_batch
from trivet.render.raster.geometry import BATCH, TRIANGLE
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
    load,
    long_kernel,
    magnitude,
    multiply_add,
    prefetch,
    store,
    where,
)
from trivet.render.raster.vectors import Vector, cross, dot, minus


@long_kernel
def draw(
    batches: Any, instances: Any, order: Any, next_id: int, clear: bool, canvas: Canvas, lens: Lens, sources: Any
) -> int:
    """Returns the next unused id. For each that it gives out, `sources` gets where its triangle lies."""
    if clear:
        for pixel in range(0, len(canvas.opaque.pixels), LANES):
            store(canvas.opaque.nearness, pixel, nearness_at(floats(lens.far), lens))
            store(canvas.opaque.pixels, pixel, NOTHING)
        for block in range(0, len(canvas.farthest), LANES):
            store(canvas.farthest, block, nearness_at(floats(lens.far), lens))
    canvas.blended.used[0] = 0
    for index in order:
        instance = instances[index]
        instance.ids[0], instance.blended[0] = next_id, canvas.blended.used[0]
        if _may_show(instance, canvas, lens):
            next_id = _draw_instance(batches, instance, next_id, canvas, lens, sources)
        instance.ids[1], instance.blended[1] = next_id, canvas.blended.used[0]
    return next_id


@inlined
def _may_show(instance: Any, canvas: Canvas, lens: Lens) -> bool:
    box, nearness = instance.pixel_box, nearness_at(floats(instance.nearest), lens)
    for row in range(box[1] >> SIDE_BITS, (box[3] >> SIDE_BITS) + 1):
        for column in range(box[0] >> SIDE_BITS, (box[2] >> SIDE_BITS) + 1):
            if bits(load(canvas.opaque.nearness, (row * canvas.columns + column) * LANES) <= nearness):
                return True
    return False


@inner_kernel
def _draw_instance(batches: Any, instance: Any, next_id: int, canvas: Canvas, lens: Lens, sources: Any) -> int:
    blended = instance.layer >= HAZE
    # With y pointing down, corners that ran anticlockwise give a negative area unless two are swapped.
    second, third = (3 * LANES, 6 * LANES) if instance.inside_out else (6 * LANES, 3 * LANES)
    reach, subpixel_bits = guard_band(lens)
    for batch in range(instance.first_batch, instance.first_batch + instance.batches):
        at = batch * BATCH
        for row in range(0, BATCH, LANES):
            prefetch(batches, at + BATCH + row)
        a = eye_point(instance, _load_point(batches, at))
        b = eye_point(instance, _load_point(batches, at + second))
        c = eye_point(instance, _load_point(batches, at + third))
        triangles = counting(batch * LANES) * TRIANGLE
        whole, cut = (1 << LANES) - 1, 0
        if instance.may_need_clipping:
            whole = bits(_drawable(a, reach, lens) & _drawable(b, reach, lens) & _drawable(c, reach, lens))
            cut = 0 if whole == (1 << LANES) - 1 else ~whole & _may_be_in_view(a, b, c, lens)
        while True:
            if whole:
                corners = _on_screen(a, lens), _on_screen(b, lens), _on_screen(c, lens)
                next_id = fill_batch(
                    corners, (triangles, sources), whole, next_id, blended, subpixel_bits, canvas, lens
                )
            if not cut:
                break
            # The pieces of each triangle that needs clipping make a batch of their own.
            position = first_lane(cut)
            cut &= cut - 1
            triangles = ints((batch * LANES + position) * TRIANGLE)
            whole, a, b, c = clip_to_fan(
                eye_point(instance, _load_point(batches, at)),
                eye_point(instance, _load_point(batches, at + second)),
                eye_point(instance, _load_point(batches, at + third)),
                position,
                canvas.real,
                lens,
            )
    return next_id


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
