"""The first pass of a frame: which geoms are in view, where, in how much detail and with what material.

"Eye" coordinates are the camera's optical frame: x right, y down, z forward.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from trivet.render.lens import Lens
from trivet.render.raster.clipping import LEAST_REACH
from trivet.render.raster.geometry import BOX, CAPSULE, CYLINDER, ELLIPSOID, LEVELS, PLANE, SPHERE, Geometry
from trivet.render.raster.lanes import (
    LANES,
    bits,
    counting,
    floats,
    greatest_lane,
    highest,
    inlined,
    inner_kernel,
    lowest,
    magnitude,
    multiply_add,
    outer_kernel,
)
from trivet.render.raster.materials import Materials, map_texture, paint, rgba_of
from trivet.render.raster.textures import Textures
from trivet.render.raster.vectors import Vector

OPAQUE, SKY, HAZE, TRANSPARENT = range(4)
"""Layers, in the order of drawing."""

INSTANCE = np.dtype(
    [
        ("geom", np.int32),
        ("layer", np.int32),
        ("first_batch", np.int32),
        ("batches", np.int32),
        ("inside_out", np.bool_),
        ("eye_from_shape", np.float32, (3, 4)),
        ("scale", np.float32, 3),
        ("stretch", np.float32),  # Added to z at the ends of a capsule's shaft.
        ("nearest", np.float32),
        ("farthest", np.float32),
        ("pixel_box", np.int32, 4),  # Left, top, right and bottom, all inside the image.
        ("may_need_clipping", np.bool_),
        ("colour", np.float32, 3),
        ("glow", np.float32, 3),
        ("alpha", np.float32),
        ("specular", np.float32),
        ("shininess", np.float32),
        ("texture", np.int32),
        ("has_texcoords", np.bool_),
        ("texture_from_shape", np.float32, (3, 4)),  # Applied to its texture coordinates, or else to its points.
        ("ids", np.int32, 2),  # The range of those that its triangles got in this frame.
        ("blended", np.int32, 2),  # Its range of the frame's blended blocks.
    ],
    align=True,
)

_VISIBLE_GROUPS = 3
_OPAQUE_FROM_ALPHA = 0.995
_SKY_SHARE_OF_FAR = 0.7
# The half-sizes in pixels from which a primitive gets its second and third levels of detail.
_ROUND_FROM_PIXELS = (2.0, 5.0)
_DIVIDED_FROM_PIXELS = (20.0, 40.0)


@outer_kernel
def place_eye(positions: Any, rotations: Any, camera: int, eye_from_world: Any) -> None:
    for row in range(3):
        eye_from_world[row, 3] = 0
        for column in range(3):
            # MuJoCo's cameras look along -z with y up.
            eye_from_world[row, column] = rotations[camera, 3 * column + row] * (-1 if row else 1)
            eye_from_world[row, 3] -= eye_from_world[row, column] * positions[camera, column]


@outer_kernel
def place_geoms(
    model: Materials,
    geometry: Geometry,
    textures: Textures,
    positions: Any,
    rotations: Any,
    eye_from_world: Any,
    lens: Lens,
    cull: bool,
    instances: Any,
    sort_keys: Any,
) -> tuple[int, int]:
    """Returns how many instances there are, and how many opaque. The keys sort them by layer, then from near to far."""
    count = opaque = 0
    for geom in range(len(model.geom_type)):
        if model.geom_group[geom] >= _VISIBLE_GROUPS or rgba_of(model, geom)[3] == 0:
            continue
        instance, kind, size = instances[count], model.geom_type[geom], model.geom_size[geom]
        sizes = size[0], size[1], size[2]
        if kind in (SPHERE, CAPSULE, CYLINDER):
            sizes = size[0], size[0], size[0 if kind == SPHERE else 1]
        matrix = instance.eye_from_shape
        _pose(matrix, eye_from_world, positions[geom], rotations[geom])
        instance.inside_out = cull and kind == PLANE and _offset_along(matrix, 2) > 0
        distance = math.sqrt(matrix[0, 3] ** 2 + matrix[1, 3] ** 2 + matrix[2, 3] ** 2)
        if SPHERE <= kind <= BOX:
            _scale(instance, sizes[0], sizes[1], sizes[0] if kind == CAPSULE else sizes[2])
            instance.stretch = sizes[2] / sizes[0] - 1 if kind == CAPSULE else 0
            centre, half = (0.0, 0.0, 0.0), (1.0, 1.0, 2.0 if kind == CAPSULE else 1.0)
        else:
            _follow_camera(matrix, geometry.period[geom])
            _scale(instance, 1.0, 1.0, 1.0)
            bounds = geometry.bounds[geom]
            centre, half = (bounds[0], bounds[1], bounds[2]), (bounds[3], bounds[4], bounds[5])
        instance.nearest, instance.farthest = lens.near, lens.far
        if cull and not _find_pixel_box(instance, centre, half, lens):
            continue
        shape = geometry.own_shape[geom]
        if SPHERE <= kind <= BOX:
            x, y, z = _levels_of_detail(instance, kind, sizes, lens)
            shape = geometry.primitives[kind, x, y, z]
        instance.geom, instance.first_batch, instance.batches = geom, shape[0], shape[1]
        instance.has_texcoords = geometry.has_texcoords[geom]
        paint(instance, model)
        map_texture(instance, model, textures, sizes)
        if instance.alpha >= _OPAQUE_FROM_ALPHA:
            instance.layer, sort_keys[count] = OPAQUE, -1 - 1 / (1 + instance.nearest + instance.farthest)
        else:
            instance.layer = TRANSPARENT
            sort_keys[count] = 2e9 if kind == PLANE else 1e6 + distance - _bounding_radius(kind, sizes, centre, half)
        count, opaque = count + 1, opaque + (instance.layer == OPAQUE)
    return count, opaque


@outer_kernel
def place_backdrop(
    geometry: Geometry, texture: int, haze: Any, position: Any, rotation: Any, eye_from_world: Any, lens: Lens, out: Any
) -> int:
    """Fills `out` with the skybox, and with haze if the camera is above the infinite plane whose pose is given."""
    reach = _SKY_SHARE_OF_FAR * lens.far
    for index in range(2):
        instance = out[index]
        instance.geom, instance.inside_out, instance.has_texcoords = -1, index == 0, False
        instance.layer, instance.texture = (SKY, texture) if index == 0 else (HAZE, -1)
        instance.specular, instance.shininess, instance.alpha, instance.nearest = 0, 0, 1, lens.near
        for axis in range(3):
            instance.colour[axis], instance.glow[axis] = 0, 1 if index == 0 else haze[axis]
            for column in range(4):
                instance.eye_from_shape[axis, column] = eye_from_world[axis, column] if column < 3 else 0
                instance.texture_from_shape[axis, column] = 0
        box, instance.may_need_clipping = instance.pixel_box, True
        box[0], box[1], box[2], box[3] = 0, 0, lens.width - 1, lens.height - 1
    sky, ring = out[0], out[1]
    sky.first_batch, sky.batches = geometry.primitives[CYLINDER, LEVELS - 1, 0, 0]
    sky.texture_from_shape[0, 0], sky.texture_from_shape[1, 2], sky.texture_from_shape[2, 1] = 1, 1, -1
    _scale(sky, reach, reach, reach)
    if len(position) == 0:
        return 1
    ring.first_batch, ring.batches = geometry.own_shape[-1]
    _pose(ring.eye_from_shape, eye_from_world, position, rotation)
    elevation = -_offset_along(ring.eye_from_shape, 2)
    for axis in range(3):
        ring.eye_from_shape[axis, 3] = -elevation * ring.eye_from_shape[axis, 2]
    _scale(ring, reach, reach, elevation)
    return 2 if elevation > 0 else 1


@inlined
def eye_point(instance: Any, point: Vector) -> Vector:
    """A corner that two triangles share comes out the same in both, to the last bit."""
    z = multiply_add(lowest(highest(point[2], -1.0), 1.0), instance.stretch, point[2])
    return transformed(instance.eye_from_shape, (point[0], point[1], z))


@inlined
def transformed(matrix: Any, point: Vector) -> Vector:
    x, y, z = point
    return (
        multiply_add(x, matrix[0, 0], multiply_add(y, matrix[0, 1], multiply_add(z, matrix[0, 2], matrix[0, 3]))),
        multiply_add(x, matrix[1, 0], multiply_add(y, matrix[1, 1], multiply_add(z, matrix[1, 2], matrix[1, 3]))),
        multiply_add(x, matrix[2, 0], multiply_add(y, matrix[2, 1], multiply_add(z, matrix[2, 2], matrix[2, 3]))),
    )


@inlined
def _pose(matrix: Any, eye_from_world: Any, position: Any, rotation: Any) -> None:
    for row in range(3):
        x, y, z = eye_from_world[row, 0], eye_from_world[row, 1], eye_from_world[row, 2]
        for column in range(3):
            matrix[row, column] = x * rotation[column] + y * rotation[3 + column] + z * rotation[6 + column]
        matrix[row, 3] = x * position[0] + y * position[1] + z * position[2] + eye_from_world[row, 3]


@inlined
def _offset_along(matrix: Any, axis: int) -> float:
    """From the camera to the shape, along one of the shape's axes."""
    return matrix[0, 3] * matrix[0, axis] + matrix[1, 3] * matrix[1, axis] + matrix[2, 3] * matrix[2, axis]


@inlined
def _follow_camera(matrix: Any, period: Any) -> None:
    for axis in range(2):
        if period[axis] > 0:
            shift = 2 * period[axis] * np.rint(_offset_along(matrix, axis) / (2 * period[axis]))
            for row in range(3):
                matrix[row, 3] -= shift * matrix[row, axis]


@inlined
def _scale(instance: Any, x: float, y: float, z: float) -> None:
    instance.scale[0], instance.scale[1], instance.scale[2], instance.stretch = x, y, z, 0
    for row in range(3):
        for axis in range(3):
            instance.eye_from_shape[row, axis] *= instance.scale[axis]


@inlined
def _find_pixel_box(instance: Any, centre: Any, half: Any, lens: Lens) -> bool:
    """From the eight corners of its bounding box. False if it is out of view."""
    corner = counting(0)
    x, y, z = eye_point(
        instance,
        (
            centre[0] + half[0] * floats((corner << 1 & 2) - 1),
            centre[1] + half[1] * floats((corner & 2) - 1),
            centre[2] + half[2] * floats((corner >> 1 & 2) - 1),
        ),
    )
    w = floats(1.0) if lens.orthographic else z
    x, y = x * lens.focal_x + w * lens.centre_x, y * lens.focal_y + w * lens.centre_y
    if not (bits(z > lens.near) and bits(z < lens.far) and bits(x > 0.0) and bits(y > 0.0)):
        return False
    if not (bits(x < w * lens.width) and bits(y < w * lens.height)):
        return False
    instance.nearest = -greatest_lane(lowest(0.0 - z, -lens.near))
    instance.farthest = greatest_lane(lowest(highest(z, 0.0), lens.far))
    box = instance.pixel_box
    box[0], box[1], box[2], box[3] = 0, 0, lens.width - 1, lens.height - 1
    instance.may_need_clipping = bits(z > 1.01 * lens.near) != (1 << LANES) - 1
    if not instance.may_need_clipping:
        x, y = x / w, y / w
        offset = highest(magnitude(x - lens.width / 2), magnitude(y - lens.height / 2))
        instance.may_need_clipping = bits(offset < 0.99 * LEAST_REACH) != (1 << LANES) - 1
        box[0], box[1] = -greatest_lane(lowest(0.0 - x, 0.0)), -greatest_lane(lowest(0.0 - y, 0.0))
        box[2], box[3] = greatest_lane(lowest(x, box[2])), greatest_lane(lowest(y, box[3]))
    return box[0] <= box[2] and box[1] <= box[3]


@inlined
def _levels_of_detail(instance: Any, kind: int, sizes: Any, lens: Lens) -> tuple[int, int, int]:
    pixels = max(lens.focal_x, lens.focal_y) / (1.0 if lens.orthographic else instance.nearest)
    across = max(sizes[0], sizes[1], sizes[2]) if kind == ELLIPSOID else sizes[0]
    x = _level(across * pixels, _DIVIDED_FROM_PIXELS if kind == BOX else _ROUND_FROM_PIXELS)
    y, z = _level(sizes[1] * pixels, _DIVIDED_FROM_PIXELS), _level(sizes[2] * pixels, _DIVIDED_FROM_PIXELS)
    return x, y, z


@inlined
def _level(pixels: float, thresholds: tuple[float, float]) -> int:
    return int(pixels > thresholds[0]) + int(pixels > thresholds[1])


@inner_kernel
def _bounding_radius(kind: int, sizes: Any, centre: Any, half: Any) -> float:
    if kind in (SPHERE, ELLIPSOID):
        return max(sizes[0], sizes[1], sizes[2])
    if kind == CAPSULE:
        return sizes[0] + sizes[2]
    if kind in (CYLINDER, BOX):
        return math.sqrt(sizes[0] ** 2 + (sizes[1] ** 2 if kind == BOX else 0) + sizes[2] ** 2)
    return math.sqrt(
        (abs(centre[0]) + half[0]) ** 2 + (abs(centre[1]) + half[1]) ** 2 + (abs(centre[2]) + half[2]) ** 2
    )
