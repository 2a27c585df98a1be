"""The fourth pass of a frame: colours each pixel once."""

from __future__ import annotations

from typing import Any

import numpy as np

from trivet.render.lens import Lens
from trivet.render.raster.canvas import NOTHING, Blocks, rays
from trivet.render.raster.lanes import (
    LANES,
    Floats,
    Ints,
    bits,
    first_lane,
    floats,
    gather_quads,
    highest,
    inlined,
    ints,
    item,
    load,
    long_kernel,
    lowest,
    magnitude,
    multiply_halves,
    odd_bytes,
    store,
    where,
)
from trivet.render.raster.surfaces import ALPHA, BLUE, GREEN, RED, SLOPE_X, SLOPE_Y, TEXTURE, R, S, T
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


@long_kernel
def shade(blocks: Blocks, with_alpha: bool, surfaces: Any, textures: Textures, queue: Any, lens: Lens) -> None:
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
    surfaces: Any,
    textures: Textures,
    queue: Any,
    end: Any,
    lens: Lens,
) -> bool:
    """Finds each lane's light, and its place in a texture. Says whether the block joined the queue."""
    pixel, ray = block * LANES, rays(item(blocks.places, block), lens)
    ids, nearness = load(blocks.pixels, pixel), load(blocks.nearness, pixel)
    depth = floats(1.0) if lens.orthographic else 1.0 / nearness
    # A blended block has one triangle, and so have most others.
    at = item(blocks.pixels, pixel + (first_lane(bits(ids > NOTHING)) if with_alpha else 0))
    if with_alpha or bits(ids == at) == (1 << LANES) - 1:
        red, green, blue = (
            _evaluate(surfaces, at + RED, ray),
            _evaluate(surfaces, at + GREEN, ray),
            _evaluate(surfaces, at + BLUE, ray),
        )
        left, is_mixed = int(item(surfaces, at + TEXTURE) >= 0), False
    else:
        red, texture = _evaluate_each(surfaces, blocks.pixels, pixel, RED, ray)
        green, _ = _evaluate_each(surfaces, blocks.pixels, pixel, GREEN, ray)
        blue, _ = _evaluate_each(surfaces, blocks.pixels, pixel, BLUE, ray)
        left, is_mixed = bits(texture >= 0.0), True
    even, odd = _byte(red * depth) | _byte(blue * depth) << 16, _byte(green * depth)
    if with_alpha:
        odd |= where(ids > NOTHING, _byte(_evaluate(surfaces, at + ALPHA, ray) * depth) << 16, 0)
    if not left:
        store(blocks.pixels, pixel, even | odd << 8)
        return False
    store(queue, end + _EVEN_LIGHT, even)
    store(queue, end + _ODD_LIGHT, odd)
    store(queue, end + _PIXEL, pixel)
    if is_mixed:
        origin, size, place = ints(WHITE_ORIGIN), ints(WHITE_SIZE), (floats(0.0), floats(0.0), floats(0.0))
        while left:
            at = item(blocks.pixels, pixel + first_lane(left))
            own_origin, own_size, own_place = _place_in_texture(surfaces, at, ray, depth, textures, lens)
            here = ids == at
            origin, size = where(here, own_origin, origin), where(here, own_size, size)
            place, left = _choose(here, own_place, place), left & ~bits(here)
    else:
        origin, size, place = _place_in_texture(surfaces, at, ray, depth, textures, lens)
    locate(origin, size, nearest_level(place[2] * (depth * depth)), place[0], place[1], queue, end)
    return True


@inlined
def _byte(light: Floats) -> Ints:
    return ints(saturated(light) * 255.0 + 0.5)


@inlined
def _evaluate(surfaces: Any, at: int, ray: Any) -> Floats:
    return ray[0] * item(surfaces, at) + (ray[1] * item(surfaces, at + 1) + item(surfaces, at + 2))


@inlined
def _evaluate_each(surfaces: Any, ids: Any, pixel: int, function: int, ray: Any) -> tuple[Floats, Floats]:
    """Each lane on its own surface: the function's value, and the number that follows its coefficients."""
    across, down, constant, fourth = gather_quads(surfaces, ids, pixel, function)
    return ray[0] * across + (ray[1] * down + constant), fourth


@inlined
def _coordinate(surfaces: Any, at: int, function: int, ray: Any, depth: Floats) -> Vector:
    """Its value, and its change with the ray's x and y, over the depth."""
    value = _evaluate(surfaces, at + function, ray) * depth
    across = item(surfaces, at + function) - value * item(surfaces, at + SLOPE_X)
    return value, across, item(surfaces, at + function + 1) - value * item(surfaces, at + SLOPE_Y)


@inlined
def _place_in_texture(
    surfaces: Any, at: int, ray: Any, depth: Floats, textures: Textures, lens: Lens
) -> tuple[Ints, Ints, Vector]:
    """The image's origin and size. Then u, v, and the square of a pixel's width in texels over the depth."""
    texture = textures.table[np.uintp(np.int32(item(surfaces, at + TEXTURE)))]
    u, v = _coordinate(surfaces, at, S, ray, depth), _coordinate(surfaces, at, T, ray, depth)
    origin, size = ints(texture.origin), ints(texture.packed_size)
    if texture.cube:
        face, u, v = _on_cube(u, v, _coordinate(surfaces, at, R, ray, depth))
        origin += face * texture.face_stride
    width, height = floats(texture.width), floats(texture.height)
    across = _squared_length(u[1] * width, v[1] * height) * (1 / lens.focal_x**2)
    down = _squared_length(u[2] * width, v[2] * height) * (1 / lens.focal_y**2)
    return origin, size, (u[0], v[0], highest(across, down))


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
