"""The third pass of a frame: lights the corners of the triangles that won a pixel, and no others.

A triangle's surface is a few linear functions of a pixel's ray `(x, y, 1)`. Each, times the pixel's depth (or 1 under
an orthographic lens), gives a colour or a texture coordinate there. It lies at the triangle's id.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.render.lens import Lens
from trivet.render.raster.canvas import SURFACE, Canvas
from trivet.render.raster.geometry import CORNER, TRIANGLE
from trivet.render.raster.instances import HAZE, eye_point, transformed
from trivet.render.raster.lanes import (
    LANES,
    Floats,
    aligned_empty,
    counting,
    floats,
    gather_quads,
    inlined,
    inner_kernel,
    load,
    long_kernel,
    outer_kernel,
    prefetch,
    store,
    store_quads,
    where,
)
from trivet.render.raster.lighting import lit_colour
from trivet.render.raster.textures import Textures, prepare
from trivet.render.raster.vectors import Vector, cross, dot, minus, plus_scaled, scaled, unit

# Where each function's three coefficients start. A fourth number follows each, and three of those are used.
RED, GREEN, BLUE, ALPHA, S, T, R = range(0, 28, 4)
TEXTURE, SLOPE_X, SLOPE_Y = RED + 3, S + 3, T + 3
"""The texture's index or -1, and the slopes of nearness."""


def new_surfaces(next_id: int) -> NDArray[np.float32]:
    """With room for the ids below that. The first is the black of an empty pixel."""
    surfaces = aligned_empty(next_id + LANES * SURFACE, np.float32)
    surfaces[:SURFACE], surfaces[TEXTURE] = 0, -1
    return surfaces


@outer_kernel
def prepare_textures(instances: Any, textures: Textures, scratch: Any) -> None:
    """Those that show for the first time."""
    for instance in instances:
        if instance.ids[0] < instance.ids[1] and instance.texture >= 0 and not textures.table[instance.texture].ready:
            prepare(textures, instance.texture, scratch)


@long_kernel
def light_surfaces(
    triangles: Any,
    instances: Any,
    order: Any,
    sources: Any,
    lights: Any,
    canvas: Canvas,
    lens: Lens,
    surfaces: Any,
) -> None:
    """In the order of drawing, since a batch that is not full writes over the surfaces after it."""
    for index in order:
        instance = instances[index]
        first, stop = instance.ids[0] // SURFACE, instance.ids[1] // SURFACE
        for start in range(first, stop, LANES):
            for ahead in range(start + LANES, start + 2 * LANES):
                prefetch(triangles, sources[ahead])
                prefetch(triangles, sources[ahead] + TRIANGLE - 1)
            store(canvas.whole, 0, where(counting(start) < stop, load(sources, start), sources[start]))
            _light_batch(triangles, canvas.whole, instance, lights, lens, canvas.real, surfaces[start * SURFACE :])


@inner_kernel
def _light_batch(triangles: Any, at: Any, instance: Any, lights: Any, lens: Lens, corners: Any, out: Any) -> None:
    """`corners` is scratch space for each function's values at the three corners."""
    zero = floats(0.0)
    a = b = c = (zero, zero, zero)
    for corner in range(3):
        x, y, z, normal_x = gather_quads(triangles, at, 0, corner * CORNER)
        normal_y, normal_z, u, v = gather_quads(triangles, at, 0, corner * CORNER + 4)
        a, b, c = b, c, eye_point(instance, (x, y, z))
        colour = lit_colour(instance, c, _eye_normal(instance, (normal_x, normal_y, normal_z)), lights)
        for channel, function in enumerate((RED, GREEN, BLUE)):
            store(corners, (function + corner) * LANES, colour[channel])
        store(corners, (ALPHA + corner) * LANES, u if instance.layer == HAZE else floats(instance.alpha))
        if instance.texture >= 0:
            place = transformed(instance.texture_from_shape, (u, v, zero) if instance.has_texcoords else (x, y, z))
            for axis, function in enumerate((S, T, R)):
                store(corners, (function + corner) * LANES, place[axis])

    ab, ac = minus(b, a), minus(c, a)
    normal = cross(ab, ac)
    per_area = scaled(normal, 1.0 / dot(normal, normal))
    toward_b, toward_c = cross(ac, per_area), cross(per_area, ab)
    # Depth (orthographic) or nearness (perspective), as a function of the ray.
    if lens.orthographic:
        depth = scaled((0.0 - normal[0], 0.0 - normal[1], dot(normal, a)), 1.0 / normal[2])
    else:
        depth = scaled(normal, 1.0 / dot(normal, a))
    store(corners, TEXTURE * LANES, instance.texture)
    store(corners, SLOPE_X * LANES, zero if lens.orthographic else depth[0])
    store(corners, SLOPE_Y * LANES, zero if lens.orthographic else depth[1])
    for function in range(RED, R + 4 if instance.texture >= 0 else S, 4):
        if function == ALPHA and instance.layer < HAZE:
            continue
        row = function * LANES
        at_a, at_b, at_c = load(corners, row), load(corners, row + LANES), load(corners, row + 2 * LANES)
        gradient = plus_scaled(scaled(toward_b, at_b - at_a), toward_c, at_c - at_a)
        at_eye = at_a - dot(gradient, a)
        if lens.orthographic:
            gradient, at_eye = (gradient[0], gradient[1], at_eye), gradient[2]
        x, y, constant = plus_scaled(gradient, depth, at_eye)
        store_quads(out, function, SURFACE, x, y, constant, load(corners, row + 3 * LANES))


@inlined
def _eye_normal(instance: Any, normal: Vector) -> Vector:
    matrix, scale = instance.eye_from_shape, instance.scale
    x, y, z = normal[0] * (1 / scale[0] ** 2), normal[1] * (1 / scale[1] ** 2), normal[2] * (1 / scale[2] ** 2)
    return unit((_row(matrix[0], x, y, z), _row(matrix[1], x, y, z), _row(matrix[2], x, y, z)))


@inlined
def _row(row: Any, x: Floats, y: Floats, z: Floats) -> Floats:
    return x * row[0] + y * row[1] + z * row[2]
