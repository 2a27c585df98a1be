"""The fourth pass of a frame: colours each pixel once."""

from __future__ import annotations

from typing import Any

import numpy as np

from trivet.render.lens import Lens
from trivet.render.raster.canvas import Blocks, rays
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
    magnitude,
    multiply_halves,
    odd_bytes,
    outer_kernel,
    store,
    where,
)
from trivet.render.raster.surfaces import ALPHA, BLUE, GREEN, RED, SLOPES, TEXTURE, R, S, Surfaces, T
from trivet.render.raster.textures import (
    LOOKUP,
    WHITE_ORIGIN,
    WHITE_SIZE,
    Textures,
    filtered,
    locate,
    nearest_level,
)
from trivet.render.raster.vectors import Vector, saturated

# Textured blocks wait in a queue, so that many reads from memory can be under way at once.
_EVEN_LIGHT, _ODD_LIGHT, _PIXEL, _ENTRY = range(LOOKUP, LOOKUP + 4 * LANES, LANES)
_QUEUE = 16 * _ENTRY


@outer_kernel
def shade(blocks: Blocks, with_alpha: bool, surfaces: Surfaces, textures: Textures, queue: Any, lens: Lens) -> None:
    """Turns the blocks' triangle ids into colours."""
    end, last = np.intp(0), blocks.used[0] - 1  # From a plain 0, numba would compile `_light_block` twice.
    for block in range(last + 1):
        end += _ENTRY * _light_block(blocks, block, with_alpha, surfaces, textures, queue, end, lens)
        if end == _QUEUE or block == last:
            for at in range(0, end, _ENTRY):
                even, odd = filtered(textures.texels, queue, at)
                even = odd_bytes(multiply_halves(even + 0x00010001, load(queue, at + _EVEN_LIGHT)))
                odd = odd_bytes(multiply_halves(odd + 0x00010001, load(queue, at + _ODD_LIGHT)))
                store(blocks.pixels, item(queue, at + _PIXEL), even | odd << 8)
            end = np.intp(0)


@inlined
def _light_block(
    blocks: Blocks,
    block: int,
    with_alpha: bool,
    surfaces: Surfaces,
    textures: Textures,
    queue: Any,
    end: Any,
    lens: Lens,
) -> bool:
    """Goes through the block's few triangles to find each lane's values. Says whether it joined the queue."""
    values, pixel, ray = surfaces.values, block * LANES, rays(item(blocks.places, block), lens)
    ids, nearness = load(blocks.pixels, pixel), load(blocks.nearness, pixel)
    depth = floats(1.0) if lens.orthographic else 1.0 / nearness
    red = green = blue = alpha = u = v = footprint = floats(0.0)
    origin, size, textured = ints(WHITE_ORIGIN), ints(WHITE_SIZE), False
    left = bits(nearness > -np.inf) if with_alpha else (1 << LANES) - 1
    while left:
        triangle = item(blocks.pixels, pixel + first_lane(left))
        here = ids == triangle
        left &= ~bits(here)
        at = item(surfaces.addresses, triangle)
        red = where(here, _evaluate(values, at + RED, ray), red)
        green = where(here, _evaluate(values, at + GREEN, ray), green)
        blue = where(here, _evaluate(values, at + BLUE, ray), blue)
        if with_alpha:
            alpha = where(here, _evaluate(values, at + ALPHA, ray), alpha)
        if item(values, at + TEXTURE) >= 0:
            place = _place_in_texture(values, at, ray, depth, textures, lens)
            origin, size = where(here, place[0], origin), where(here, place[1], size)
            u, v = where(here, place[2], u), where(here, place[3], v)
            footprint, textured = where(here, place[4], footprint), True
    even, odd = _byte(red * depth) | _byte(blue * depth) << 16, _byte(green * depth)
    if with_alpha:
        odd |= _byte(alpha * depth) << 16
    if textured:
        locate(origin, size, nearest_level(footprint * (depth * depth)), u, v, queue, end)
        store(queue, end + _EVEN_LIGHT, even)
        store(queue, end + _ODD_LIGHT, odd)
        store(queue, end + _PIXEL, pixel)
    else:
        store(blocks.pixels, pixel, even | odd << 8)
    return textured


@inlined
def _byte(light: Floats) -> Ints:
    return ints(saturated(light) * 255.0 + 0.5)


@inlined
def _evaluate(values: Any, at: int, ray: Any) -> Floats:
    return ray[0] * item(values, at) + (ray[1] * item(values, at + LANES) + item(values, at + 2 * LANES))


@inlined
def _coordinate(values: Any, at: int, function: int, ray: Any, depth: Floats) -> Vector:
    """Its value, and its change with the ray's x and y, over the depth."""
    value = _evaluate(values, at + function, ray) * depth
    across = item(values, at + function) - value * item(values, at + SLOPES)
    return value, across, item(values, at + function + LANES) - value * item(values, at + SLOPES + LANES)


@inlined
def _place_in_texture(
    values: Any, at: int, ray: Any, depth: Floats, textures: Textures, lens: Lens
) -> tuple[Ints, Ints, Floats, Floats, Floats]:
    """The image's origin and size, u, v, and the square of a pixel's width in texels over the depth."""
    texture = textures.table[np.uintp(np.int32(item(values, at + TEXTURE)))]
    u, v = _coordinate(values, at, S, ray, depth), _coordinate(values, at, T, ray, depth)
    origin, size = ints(texture.origin), ints(texture.packed_size)
    if texture.cube:
        face, u, v = _on_cube(u, v, _coordinate(values, at, R, ray, depth))
        origin += face * texture.face_stride
    width, height = floats(size & 0xFFFF), floats(size >> 16)
    across = _squared_length(u[1] * width, v[1] * height) * (1 / lens.focal_x**2)
    down = _squared_length(u[2] * width, v[2] * height) * (1 / lens.focal_y**2)
    return origin, size, u[0], v[0], highest(across, down)


@inlined
def _squared_length(x: Floats, y: Floats) -> Floats:
    return x * x + y * y


@inlined
def _on_cube(x: Vector, y: Vector, z: Vector) -> tuple[Ints, Vector, Vector]:
    """The face that a direction points at and the coordinates on it, as OpenGL lays them out, with their changes."""
    on_z = magnitude(z[0]) >= highest(magnitude(x[0]), magnitude(y[0]))
    on_y = (magnitude(y[0]) >= magnitude(x[0])) & (magnitude(z[0]) < magnitude(y[0]))
    on_x = (magnitude(x[0]) > magnitude(y[0])) & (magnitude(x[0]) > magnitude(z[0]))
    major = _choose(on_z, z, _choose(on_y, y, x))
    half_inverse = 0.5 / major[0]
    half_outward = magnitude(half_inverse)
    u = _projected(_choose(on_x, z, x), major, half_inverse)
    v = _projected(_choose(on_y, z, y), major, half_inverse)
    face = where(on_z, 4, where(on_y, ints(2), 0)) + where(major[0] < 0.0, ints(1), 0)
    u_scale = where(on_y, half_outward, where(on_x, 0.0 - half_inverse, half_inverse))
    v_scale = where(on_y, half_inverse, 0.0 - half_outward)
    return face, (_within_face(u[0] * u_scale), u[1], u[2]), (_within_face(v[0] * v_scale), v[1], v[2])


@inlined
def _choose(mask: Any, a: Vector, b: Vector) -> Vector:
    return where(mask, a[0], b[0]), where(mask, a[1], b[1]), where(mask, a[2], b[2])


@inlined
def _projected(minor: Vector, major: Vector, half_inverse: Floats) -> Vector:
    ratio = minor[0] * half_inverse * 2.0
    return minor[0], (minor[1] - ratio * major[1]) * half_inverse, (minor[2] - ratio * major[2]) * half_inverse


@inlined
def _within_face(offset: Floats) -> Floats:
    return lowest(highest(offset + 0.5, 0.0), 0.99999)
