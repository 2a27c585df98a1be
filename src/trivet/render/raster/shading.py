"""The last stage of a frame: colours each pixel once, then blends what is transparent over it."""

from __future__ import annotations

from typing import Any

import numpy as np

from trivet.render.lens import Lens
from trivet.render.raster.canvas import Canvas, Fragments, rays
from trivet.render.raster.instances import TRANSPARENT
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
    lane,
    load,
    lowest,
    magnitude,
    outer_kernel,
    store,
    where,
)
from trivet.render.raster.surfaces import ALPHA, BLUE, GREEN, RED, SLOPES, TEXTURE, R, S, Surfaces, T
from trivet.render.raster.textures import WHITE, Textures, mix_colours, sample
from trivet.render.raster.vectors import Vector, saturated


@outer_kernel
def shade(surfaces: Surfaces, textures: Textures, canvas: Canvas, lens: Lens) -> None:
    for row in range(canvas.rows):
        for column in range(canvas.columns):
            pixel = (row * canvas.columns + column) * LANES
            ids, nearness = load(canvas.ids, pixel), load(canvas.nearness, pixel)
            colours = _shade_block(ids, nearness, rays(row, column, lens), False, surfaces, textures, lens)
            store(canvas.colours, pixel, colours)


@outer_kernel
def blend(
    instances: Any, order: Any, surfaces: Surfaces, textures: Textures, fragments: Fragments, canvas: Canvas, lens: Lens
) -> None:
    """MuJoCo draws transparent geoms twice: from near to far, and back again."""
    for fragment in range(fragments.total[0]):
        row, column = divmod(fragments.pixels[fragment] // LANES, canvas.columns)
        ids, nearness = ints(fragments.ids[fragment]), load(fragments.nearness, fragment * LANES)
        colours = _shade_block(ids, nearness, rays(row, column, lens), True, surfaces, textures, lens)
        store(fragments.colours, fragment * LANES, where(nearness > -np.inf, colours, 0))
        _blend_fragment(fragments, fragment, canvas)
    for position in range(len(order) - 1, -1, -1):
        instance = instances[order[position]]
        if instance.layer == TRANSPARENT:
            for fragment in range(instance.fragments[0], instance.fragments[1]):
                _blend_fragment(fragments, fragment, canvas)


@inlined
def _blend_fragment(fragments: Fragments, fragment: int, canvas: Canvas) -> None:
    pixel, colours = fragments.pixels[fragment], load(fragments.colours, fragment * LANES)
    alpha = colours >> 24 & 255
    store(canvas.colours, pixel, mix_colours(load(canvas.colours, pixel), colours, alpha + (alpha >> 7)))


@inlined
def _shade_block(
    ids: Ints, nearness: Floats, ray: Any, with_alpha: bool, surfaces: Surfaces, textures: Textures, lens: Lens
) -> Ints:
    """Goes through the block's few triangles to find each lane's values, then reads textures for all lanes at once."""
    values = surfaces.values
    depth = floats(1.0) if lens.orthographic else 1.0 / nearness
    red = green = blue = alpha = u = v = footprint = floats(0.0)
    image, textured = ints(WHITE), False
    left = (1 << LANES) - 1
    while left:
        triangle = lane(ids, first_lane(left))
        here = ids == triangle
        left &= ~bits(here)
        at = item(surfaces.addresses, triangle)
        red = where(here, _evaluate(values, at + RED, ray), red)
        green = where(here, _evaluate(values, at + GREEN, ray), green)
        blue = where(here, _evaluate(values, at + BLUE, ray), blue)
        if with_alpha:
            alpha = _evaluate(values, at + ALPHA, ray)
        if item(values, at + TEXTURE) >= 0:
            place = _place_in_texture(values, at, ray, depth, textures, lens)
            image, u, v = where(here, place[0], image), where(here, place[1], u), where(here, place[2], v)
            footprint, textured = where(here, place[3], footprint), True
    red_blue = green_alpha = ints(0x00FF00FF)
    if textured:
        red_blue, green_alpha = sample(textures, image, u, v, footprint)
    colours = _channel(red * depth, red_blue & 255) | _channel(green * depth, green_alpha & 255) << 8
    colours |= _channel(blue * depth, red_blue >> 16) << 16
    return colours | _channel(alpha * depth, green_alpha >> 16) << 24 if with_alpha else colours


@inlined
def _channel(light: Floats, texel: Ints) -> Ints:
    return ints(saturated(light) * floats(texel) + 0.5)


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
) -> tuple[Ints, Floats, Floats, Floats]:
    """The image, u, v, and the square of a pixel's width in texels."""
    texture = textures.table[np.uintp(np.int32(item(values, at + TEXTURE)))]
    u, v = _coordinate(values, at, S, ray, depth), _coordinate(values, at, T, ray, depth)
    image = ints(texture.first_image)
    if texture.cube:
        face, u, v = _on_cube(u, v, _coordinate(values, at, R, ray, depth))
        image += face if texture.images > 1 else ints(0)
    width, height = floats(ints(texture.width)), floats(ints(texture.height))
    across = _squared_length(u[1] * width, v[1] * height) * (1 / lens.focal_x**2)
    down = _squared_length(u[2] * width, v[2] * height) * (1 / lens.focal_y**2)
    return image, u[0], v[0], highest(across, down) * depth * depth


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


@outer_kernel
def nearest_geoms(instances: Any, order: Any, fragments: Fragments, nearness: Any, geoms: Any) -> None:
    """Brings transparent geoms into copies of what the opaque ones left."""
    for index in order:
        instance = instances[index]
        if instance.layer == TRANSPARENT:
            for fragment in range(instance.fragments[0], instance.fragments[1]):
                pixel, own = fragments.pixels[fragment], load(fragments.nearness, fragment * LANES)
                nearer = own > load(nearness, pixel)
                store(nearness, pixel, where(nearer, own, load(nearness, pixel)))
                store(geoms, pixel, where(nearer, instance.geom, load(geoms, pixel)))
