"""The third pass of a frame: lights the corners of the triangles that won a pixel, and no others.

A triangle's surface is a few linear functions of a pixel's ray `(x, y, 1)`. Each, times the pixel's depth (or 1 under
an orthographic lens), gives a colour or a texture coordinate there. Surfaces lie in batches, as triangles do.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trivet.render.lens import Lens
from trivet.render.raster.canvas import NOTHING, Canvas
from trivet.render.raster.geometry import BATCH, NORMALS, POSITIONS, TEXCOORDS
from trivet.render.raster.instances import HAZE, eye_point, transformed
from trivet.render.raster.lanes import (
    LANES,
    Floats,
    aligned_empty,
    counting,
    first_lane,
    floats,
    gather,
    inlined,
    inner_kernel,
    load,
    outer_kernel,
    store,
    where,
)
from trivet.render.raster.lighting import lit_colour
from trivet.render.raster.textures import Textures, prepare
from trivet.render.raster.vectors import Vector, cross, dot, minus, plus_scaled, scaled, unit

# Where each function's three coefficients start, then the slopes of nearness, then the texture's index or -1.
RED, GREEN, BLUE, S, T, R, ALPHA, SLOPES = range(0, 24 * LANES, 3 * LANES)
TEXTURE = SLOPES + 2 * LANES
SURFACE_BATCH = TEXTURE + LANES


class Surfaces(NamedTuple):
    shown: NDArray[np.int32]
    """For each batch of triangle ids, a bit for each that won a pixel."""
    addresses: NDArray[np.int32]
    """By triangle id, where its surface is in `values`. At 0 is the black of an empty pixel."""
    values: NDArray[np.float32]


def new_surfaces(batches: int) -> Surfaces:
    """With room for a frame of that many batches. Only the pages that are used take up memory."""
    values, addresses = (
        aligned_empty((batches + 1) * SURFACE_BATCH, np.float32),
        np.empty((batches + 1) * LANES, np.int32),
    )
    values[:SURFACE_BATCH], values[TEXTURE], addresses[NOTHING] = 0, -1, 0
    return Surfaces(np.empty(batches + 1, np.int32), addresses, values)


@outer_kernel
def light_surfaces(
    batches: Any,
    instances: Any,
    lights: Any,
    textures: Textures,
    canvas: Canvas,
    lens: Lens,
    surfaces: Surfaces,
) -> None:
    addresses, waiting = surfaces.addresses, canvas.whole
    address = SURFACE_BATCH
    for index in range(len(instances)):
        instance = instances[index]
        count, batch, shown = 0, -1, 0
        while instance.first_id >= 0 and batch < instance.batches:
            if shown:
                position = first_lane(shown)
                shown &= shown - 1
                addresses[instance.first_id + batch * LANES + position] = address + count
                waiting[count] = (instance.first_batch + batch) * BATCH + position
                count += 1
            else:
                batch += 1
                if batch < instance.batches:
                    shown = surfaces.shown[instance.first_id // LANES + batch] + 0
            if count == LANES or (count and batch == instance.batches):
                if instance.texture >= 0 and not textures.table[instance.texture].ready:
                    prepare(textures, instance.texture, canvas.whole[LANES:])
                store(waiting, 0, where(counting(0) < count, load(waiting, 0), waiting[0]))
                _light_batch(batches, waiting, instance, lights, lens, surfaces.values[address:])
                count, address = 0, address + SURFACE_BATCH


@inner_kernel
def _light_batch(batches: Any, at: Any, instance: Any, lights: Any, lens: Lens, out: Any) -> None:
    # Each function's three rows first hold its values at the three corners.
    zero = floats(0.0)
    a = b = c = (zero, zero, zero)
    for corner in range(3):
        point = _gather_vector(batches[POSITIONS + 3 * corner * LANES :], at)
        a, b, c = b, c, eye_point(instance, point)
        normal = _eye_normal(instance, _gather_vector(batches[NORMALS + 3 * corner * LANES :], at))
        red, green, blue = lit_colour(instance, c, normal, lights)
        row = corner * LANES
        store(out, RED + row, red)
        store(out, GREEN + row, green)
        store(out, BLUE + row, blue)
        texcoords = batches[TEXCOORDS + 2 * corner * LANES :]
        if instance.texture >= 0:
            if instance.has_texcoords:
                point = gather(texcoords, at, 0), gather(texcoords[LANES:], at, 0), zero
            s, t, r = transformed(instance.texture_from_shape, point)
            store(out, S + row, s)
            store(out, T + row, t)
            store(out, R + row, r)
        store(out, ALPHA + row, gather(texcoords, at, 0) if instance.layer == HAZE else floats(instance.alpha))

    ab, ac = minus(b, a), minus(c, a)
    normal = cross(ab, ac)
    per_area = scaled(normal, 1.0 / dot(normal, normal))
    toward_b, toward_c = cross(ac, per_area), cross(per_area, ab)
    # Depth (orthographic) or nearness (perspective), as a function of the ray.
    if lens.orthographic:
        depth = scaled((0.0 - normal[0], 0.0 - normal[1], dot(normal, a)), 1.0 / normal[2])
    else:
        depth = scaled(normal, 1.0 / dot(normal, a))
    for function in range(RED, SLOPES, 3 * LANES):
        if (S <= function <= R and instance.texture < 0) or (function == ALPHA and instance.layer < HAZE):
            continue
        at_a, at_b, at_c = load(out, function), load(out, function + LANES), load(out, function + 2 * LANES)
        gradient = plus_scaled(scaled(toward_b, at_b - at_a), toward_c, at_c - at_a)
        at_eye = at_a - dot(gradient, a)
        if lens.orthographic:
            gradient, at_eye = (gradient[0], gradient[1], at_eye), gradient[2]
        x, y, constant = plus_scaled(gradient, depth, at_eye)
        store(out, function, x)
        store(out, function + LANES, y)
        store(out, function + 2 * LANES, constant)
    store(out, SLOPES, zero if lens.orthographic else depth[0])
    store(out, SLOPES + LANES, zero if lens.orthographic else depth[1])
    store(out, TEXTURE, instance.texture)


@inlined
def _gather_vector(rows: Any, at: Any) -> Vector:
    return gather(rows, at, 0), gather(rows[LANES:], at, 0), gather(rows[2 * LANES :], at, 0)


@inlined
def _eye_normal(instance: Any, normal: Vector) -> Vector:
    matrix, scale = instance.eye_from_shape, instance.scale
    x, y, z = normal[0] * (1 / scale[0] ** 2), normal[1] * (1 / scale[1] ** 2), normal[2] * (1 / scale[2] ** 2)
    return unit((_row(matrix[0], x, y, z), _row(matrix[1], x, y, z), _row(matrix[2], x, y, z)))


@inlined
def _row(row: Any, x: Floats, y: Floats, z: Floats) -> Floats:
    return x * row[0] + y * row[1] + z * row[2]
