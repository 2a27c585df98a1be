"""OpenGL's fixed lighting, which MuJoCo's renderer uses: Blinn-Phong at each corner of a triangle."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import mujoco
import numpy as np

from trivet.render.raster.lanes import bits, floats, highest, inlined, outer_kernel, sqrt, where
from trivet.render.raster.vectors import Vector, dot, minus, plus_scaled, power, repeated, saturated, scaled, unit

MAX_LIGHTS = 8
"""OpenGL's limit. The headlight counts as one."""

LIGHT = np.dtype(
    [
        *[(name, np.float32, 3) for name in ("position", "backward", "ambient", "diffuse", "specular", "attenuation")],
        ("cutoff_cosine", np.float32),
        ("exponent", np.float32),
        ("directional", np.bool_),
        ("headlight", np.bool_),
    ],
    align=True,
)

_DIRECTIONAL = mujoco.mjtLightType.mjLIGHT_DIRECTIONAL.value
_SPOT = mujoco.mjtLightType.mjLIGHT_SPOT.value
_POINT = mujoco.mjtLightType.mjLIGHT_POINT.value
_AMBIENT_WITHOUT_LIGHTS = 0.3


class ModelLights(NamedTuple):
    """Views of the model's `light_` arrays."""

    active: Any
    type: Any
    ambient: Any
    diffuse: Any
    specular: Any
    attenuation: Any
    cutoff: Any
    exponent: Any


@outer_kernel
def place_lights(
    model: ModelLights, headlight: Any, lit_ahead: bool, positions: Any, directions: Any, eye_from_world: Any, out: Any
) -> int:
    """Fills `out` with the lights in eye coordinates. `headlight` is its ambient, diffuse and specular colours."""
    count = int(lit_ahead)
    first = out[0]
    first.directional = first.headlight = True
    for axis in range(3):
        first.backward[axis] = -1 if axis == 2 else 0
        first.ambient[axis] = headlight[0][axis] if lit_ahead else _AMBIENT_WITHOUT_LIGHTS
        first.diffuse[axis], first.specular[axis] = headlight[1][axis] * lit_ahead, headlight[2][axis] * lit_ahead
    for index in range(len(model.type)):
        kind = model.type[index]
        if count == MAX_LIGHTS or not model.active[index] or kind not in (_DIRECTIONAL, _SPOT, _POINT):
            continue
        light, position, direction = out[count], positions[index], directions[index]
        light.directional, light.headlight = kind == _DIRECTIONAL, False
        has_cone = kind == _SPOT and model.cutoff[index] < 180
        light.cutoff_cosine = math.cos(math.radians(model.cutoff[index])) if has_cone else -2.0
        light.exponent = model.exponent[index] if has_cone else 0.0
        for axis in range(3):
            row = eye_from_world[axis]
            light.position[axis] = row[0] * position[0] + row[1] * position[1] + row[2] * position[2] + row[3]
            light.backward[axis] = -(row[0] * direction[0] + row[1] * direction[1] + row[2] * direction[2])
            light.ambient[axis], light.diffuse[axis] = model.ambient[index, axis], model.diffuse[index, axis]
            light.specular[axis], light.attenuation[axis] = model.specular[index, axis], model.attenuation[index, axis]
        count += 1
    return max(count, 1)


@inlined
def lit_colour(instance: Any, point: Vector, normal: Vector, lights: Any) -> Vector:
    zero = floats(0.0)
    matte = gloss = (zero, zero, zero)
    from_eye = unit(point)
    faintest = 1 - 14 / instance.shininess  # Below this squared cosine, a highlight is under a thousandth.
    for index in range(len(lights)):
        light = lights[index]
        to_light, strength = repeated(light.backward), floats(1.0)
        if not light.directional:
            offset = minus(repeated(light.position), point)
            distance = sqrt(dot(offset, offset))
            offset = scaled(offset, 1.0 / distance)
            cosine = dot(offset, to_light)
            in_cone = cosine >= light.cutoff_cosine
            if not bits(in_cone):
                continue
            fading = light.attenuation[0] + distance * (light.attenuation[1] + distance * light.attenuation[2])
            to_light, strength = offset, where(in_cone, power(cosine, light.exponent) / fading, 0.0)
        facing = highest(dot(normal, to_light), 0.0)
        matte = plus_scaled(matte, plus_scaled(repeated(light.ambient), repeated(light.diffuse), facing), strength)
        if instance.specular * (light.specular[0] + light.specular[1] + light.specular[2]) != 0:
            halfway = minus(to_light, from_eye)
            aligned, squared_length = dot(normal, halfway), dot(halfway, halfway)
            if bits((facing > 0.0) & (aligned * aligned >= squared_length * faintest)):
                shine = power(aligned / sqrt(squared_length), instance.shininess)
                gloss = plus_scaled(gloss, repeated(light.specular), where(facing > 0.0, shine * strength, 0.0))
    colour = plus_scaled(repeated(instance.glow), gloss, floats(instance.specular))
    return (
        saturated(colour[0] + matte[0] * instance.colour[0]),
        saturated(colour[1] + matte[1] * instance.colour[1]),
        saturated(colour[2] + matte[2] * instance.colour[2]),
    )
