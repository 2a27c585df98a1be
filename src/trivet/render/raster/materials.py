"""MuJoCo's rules for a geom's colour, and for how a texture lies on it."""

from __future__ import annotations

from typing import Any, NamedTuple

import mujoco

from trivet.render.raster.geometry import BOX, MESH, PLANE, SPHERE
from trivet.render.raster.lanes import inlined
from trivet.render.raster.textures import Textures

_COLOUR_ROLE = mujoco.mjtTextureRole.mjTEXROLE_RGB.value
_UNSET_RGBA = (0.5, 0.5, 0.5, 1.0)


class Materials(NamedTuple):
    """Views of the model's arrays of these names, which therefore follow changes to it."""

    geom_type: Any
    geom_group: Any
    geom_size: Any
    geom_rgba: Any
    geom_matid: Any
    mat_rgba: Any
    mat_emission: Any
    mat_specular: Any
    mat_shininess: Any
    mat_texid: Any
    mat_texrepeat: Any
    mat_texuniform: Any


@inlined
def rgba_of(model: Materials, geom: int) -> tuple[float, float, float, float]:
    rgba, material = model.geom_rgba[geom], model.geom_matid[geom]
    if material >= 0 and (rgba[0], rgba[1], rgba[2], rgba[3]) == _UNSET_RGBA:
        rgba = model.mat_rgba[material]
    return rgba[0], rgba[1], rgba[2], rgba[3]


@inlined
def paint(instance: Any, model: Materials) -> None:
    rgba, material = rgba_of(model, instance.geom), model.geom_matid[instance.geom]
    emission = model.mat_emission[material] if material >= 0 else 0.0
    instance.specular = model.mat_specular[material] if material >= 0 else 0.5
    instance.shininess = 128 * (model.mat_shininess[material] if material >= 0 else 0.5)
    instance.alpha = rgba[3] * (0.3 if instance.inside_out else 1.0)  # A plane shows faintly from behind.
    for channel in range(3):
        instance.colour[channel], instance.glow[channel] = rgba[channel], emission * rgba[channel]


@inlined
def map_texture(instance: Any, model: Materials, textures: Textures, sizes: tuple[float, float, float]) -> None:
    material, kind = model.geom_matid[instance.geom], model.geom_type[instance.geom]
    instance.texture = model.mat_texid[material, _COLOUR_ROLE] if material >= 0 else -1
    if instance.texture < 0 or textures.table[instance.texture].images == 0:
        instance.texture = -1
        return
    cube, matrix = textures.table[instance.texture].cube, instance.texture_from_shape
    if cube or (textures.as_in_mujoco_3_3 and kind < MESH):
        instance.has_texcoords = False
    for axis in range(3):
        for column in range(4):
            matrix[axis, column] = 0
        size = sizes[axis] if sizes[axis] > 0 else 1.0
        scale, offset = size if model.mat_texuniform[material] else 1.0, 0.0
        repeat = model.mat_texrepeat[material, axis] if axis < 2 else 0.0
        if cube:
            pass
        elif not instance.has_texcoords:
            # Projected along z. Primitives are unit shapes, and all others are in metres.
            scale *= repeat * (0.5 if axis == 0 else -0.5) / (1.0 if SPHERE <= kind <= BOX else size)
            offset = -0.5
        elif textures.as_in_mujoco_3_3:
            scale = 1.0
        else:
            scale *= repeat if repeat > 0 else 1.0
            offset = -0.5 if kind == PLANE and min(sizes[0], sizes[1]) <= 0 else 0.0
        matrix[axis, axis], matrix[axis, 3] = scale, offset
