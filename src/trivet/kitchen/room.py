"""Floor, walls, ceiling, windows and light. The room spans x from 0 to its width, and y from 0 to its depth."""

from __future__ import annotations

import mujoco
import numpy as np

from trivet.kitchen.geometry import materials, shapes
from trivet.kitchen.geometry.mesh import Mesh
from trivet.kitchen.parts import Part, Scene
from trivet.kitchen.sampling.style import Style

HEIGHT_M = 2.6
FLOOR, WALLS = "floor", "walls"
_TRIM = materials.paint((0.95, 0.95, 0.94))


def add_room(scene: Scene, style: Style, width_m: float, depth_m: float) -> None:
    """The surfaces face inward only, so a camera outside the room looks straight through the near walls."""
    corners = np.array([(0, 0, 0), (width_m, 0, 0), (width_m, depth_m, 0), (0, depth_m, 0)], dtype=np.float64)
    up = np.array([0, 0, HEIGHT_M])
    floor, walls = scene.world.add_part(FLOOR), scene.world.add_part(WALLS)
    floor.show(shapes.quad(corners), style.floor)
    floor.collide_box((width_m + 1, depth_m + 1, 0.5), (width_m / 2, depth_m / 2, -0.25))
    walls.show(shapes.quad(corners[::-1] + up), materials.Material((0.95, 0.95, 0.94), specular=0.0, emission=0.46))
    for start, stop in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        along = np.abs(stop - start)
        outward = np.cross(stop - start, up) / (along.sum() * HEIGHT_M)
        middle = (start + stop) / 2
        walls.show(shapes.quad(np.array([stop, start, start + up, stop + up])), style.wall)
        walls.show(shapes.box(along + 0.03 * np.abs(outward) + (0, 0, 0.1), middle + np.array([0, 0, 0.05])), _TRIM)
        walls.collide_box(along + 0.4 * np.abs(outward) + up, middle + 0.2 * outward + up / 2)
    add_lights(scene, style)


def add_lights(scene: Scene, style: Style) -> None:
    """Two directional lights, so that faces of any heading differ in shade, and a faint one at the camera."""
    tint = style.brightness * (1 + 0.022 * (style.warmth + 0.5) * np.array([1, 0, -1.5]))
    visual = scene.spec.visual
    visual.headlight.ambient, visual.headlight.diffuse = 0.49 * tint, 0.2 * tint
    visual.headlight.specular = (0.1, 0.1, 0.1)
    for name, direction, strength in (("key", (-0.52, 0.66, -0.54), 0.45), ("fill", (0.74, -0.65, -0.17), 0.34)):
        scene.spec.worldbody.add_light(
            name=name,
            type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
            pos=(0, 0, HEIGHT_M),
            dir=direction,
            diffuse=strength * tint,
            specular=(0.7 * strength,) * 3,
            castshadow=False,
        )
    # MuJoCo gives clipping planes as multiples of the extent, which would otherwise depend on the room.
    scene.spec.stat.extent = 5.0
    visual.map.znear, visual.map.zfar = 0.002, 6.0


def add_window(wall: Part, width_m: float, sill_m: float, top_m: float, at_x: float = 0.0) -> None:
    """On the plane y = 0 of `wall`, facing -y."""
    height_m, z = top_m - sill_m, (top_m + sill_m) / 2
    left, right = at_x - width_m / 2, at_x + width_m / 2
    view = shapes.quad(
        np.array([(left, -0.012, sill_m), (right, -0.012, sill_m), (right, -0.012, top_m), (left, -0.012, top_m)])
    )
    wall.show(
        Mesh(view.vertices, view.normals, view.faces, np.array([(0, 1), (1, 1), (1, 0), (0, 0.0)]) * 0.98 + 0.01),
        materials.daylight(),
    )
    for x, thickness in ((left, 0.05), (at_x, 0.03), (right, 0.05)):
        wall.show(shapes.box((thickness, 0.03, height_m), (x, -0.015, z), 0.003), _TRIM)
    wall.show(shapes.box((width_m, 0.02, 0.02), (at_x, -0.014, z + 0.15 * height_m)), _TRIM)
    wall.show(shapes.box((width_m + 0.05, 0.034, 0.05), (at_x, -0.017, top_m), 0.003), _TRIM)
    wall.show(shapes.box((width_m + 0.09, 0.04, 0.03), (at_x, -0.02, sill_m), 0.004), _TRIM)
