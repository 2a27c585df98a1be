"""MuJoCo's lights as Mitsuba emitters, in eye coordinates.

MuJoCo's directional and ambient light passes through walls and ceilings. Traced, it would leave a room dark, so there
it becomes a soft lamp inside the room, on the side that the light comes from.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.render.raster.scene import View

Emitter = dict[str, Any]

_BULBS = 24
"""A soft lamp is this many point lights, which unlike a glowing surface never show in the picture."""
_LAMP_DISTANCE_SHARE = 0.6
_LAMP_RADIUS_SHARE = 0.3
_MOST_SURFACES = 64


def emitters_of(view: View, geoms: Any, centre: NDArray[Any], subject_m: float) -> Iterator[Emitter]:
    """`geoms` is a Mitsuba scene with no lights, `centre` its middle, and `subject_m` a typical depth in view."""
    for light in view.lights:
        colour, backward = light["diffuse"], light["backward"]
        if not colour.any():
            continue
        if light["headlight"]:
            yield _point(np.zeros(3), colour, subject_m)
        elif not light["directional"]:
            yield _spot(light, float(np.linalg.norm(light["position"] - (0, 0, subject_m))))
        elif wall_m := _distance_to_outside(geoms, centre, backward):
            yield from _soft_lamp(centre, backward, wall_m, colour)
        else:
            yield {"type": "directional", "direction": (-backward).tolist(), "irradiance": _rgb(math.pi * colour)}

    ambient, up = view.lights["ambient"].sum(axis=0), view.eye_from_world[:, 2]
    if not ambient.any():
        return
    if ceiling_m := _distance_to_outside(geoms, centre, up):
        yield from _soft_lamp(centre, up, ceiling_m, ambient)
    else:
        yield {"type": "constant", "radiance": _rgb(ambient)}


def _distance_to_outside(geoms: Any, start: NDArray[Any], direction: NDArray[Any]) -> float:
    """To the last surface along a ray, if that is a room's: one that faces inward and has nothing behind it. Else 0."""
    import mitsuba

    distance_m, facing_inward = 0.0, False
    for _ in range(_MOST_SURFACES):
        origin = start + (distance_m + 1e-3) * direction
        hit = geoms.ray_intersect(mitsuba.Ray3f(origin.tolist(), direction.tolist()))
        step_m = np.array(hit.t).item()
        if not math.isfinite(step_m):
            break
        distance_m, facing_inward = distance_m + 1e-3 + step_m, np.array(hit.n).ravel() @ direction < 0
    return distance_m if facing_inward else 0.0


def _soft_lamp(centre: NDArray[Any], toward: NDArray[Any], wall_m: float, colour: NDArray[Any]) -> Iterator[Emitter]:
    height = np.linspace(-1, 1, _BULBS)
    angle, radius = np.arange(_BULBS) * math.pi * (3 - math.sqrt(5)), np.sqrt(1 - height**2)
    ball = np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])
    for bulb in centre + wall_m * (_LAMP_DISTANCE_SHARE * toward + _LAMP_RADIUS_SHARE * ball):
        yield _point(bulb, colour / _BULBS, wall_m)


def _point(position: NDArray[Any], colour: NDArray[Any], distance_m: float) -> Emitter:
    """It lights a surface at that distance as MuJoCo's light of that colour would."""
    intensity = _rgb(math.pi * distance_m**2 * colour)
    return {
        "type": "point",
        "position": position.tolist(),
        "intensity": intensity,
        "sampling_weight": colour.mean().item(),
    }


def _spot(light: Any, distance_m: float) -> Emitter:
    import mitsuba

    colour = light["diffuse"] / np.polyval(light["attenuation"][::-1], distance_m)
    emitter = _point(light["position"], colour, distance_m)
    if light["cutoff_cosine"] < -1:
        return emitter
    across = np.eye(3)[np.abs(light["backward"]).argmin()]
    target = light["position"] - light["backward"]
    pose = mitsuba.ScalarTransform4f().look_at(emitter.pop("position"), target.tolist(), across.tolist())
    cutoff = math.degrees(math.acos(light["cutoff_cosine"]))
    return emitter | {"type": "spot", "to_world": pose, "cutoff_angle": cutoff, "beam_width": cutoff / 2}


def _rgb(colour: NDArray[Any]) -> dict[str, Any]:
    return {"type": "rgb", "value": colour.tolist()}
