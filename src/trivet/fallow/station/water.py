"""Draws the pouring model's water, so that a camera policy can watch the level. It has no effect on the physics."""

from __future__ import annotations

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from trivet.fallow.contract import STEP_SECONDS
from trivet.fallow.physics.liquid import TiltedCavity
from trivet.fallow.physics.vessel import WATER_DENSITY, Packet
from trivet.kitchen.geometry import materials
from trivet.kitchen.objects.cavity import Cavity
from trivet.kitchen.parts import Scene
from trivet.sim.geoms import VISUAL
from trivet.sim.pose import Array, rotation_matrix

STREAM = tuple(f"stream_{index}" for index in range(5))
_RGB = (0.45, 0.66, 0.85)
_SPECK_M = 0.001
"""Hidden inside a floor. MuJoCo's USD reader cannot factorise the transform of a much smaller one."""


def add_water(scene: Scene, jug: str, receiver: str) -> None:
    """Specks inside the vessels' floors, until they are given a size."""
    material = scene.material_name(materials.Material(_RGB, specular=0.9, shininess=0.9))
    for body, names in ((jug, (f"{jug}_water", *STREAM)), (receiver, (f"{receiver}_water",))):
        for name in names:
            kind = mujoco.mjtGeom.mjGEOM_CAPSULE if name in STREAM else mujoco.mjtGeom.mjGEOM_ELLIPSOID
            speck = {"size": (_SPECK_M,) * 3, "pos": (0, 0, 0.002)}
            scene.spec.body(body).add_geom(name=name, type=kind, material=material, **speck, **VISUAL)


def describe_stream(packets: Sequence[Packet]) -> list[float]:
    """Position, velocity and mass of each of the newest packets, then zeros."""
    numbers = [value for p in packets[-len(STREAM) :] for value in (*p.position_m, *p.velocity_m_s, p.mass_kg)]
    return numbers + [0.0] * (7 * len(STREAM) - len(numbers))


def show_stream(model: mujoco.MjModel, data: mujoco.MjData, description: Array) -> None:
    """Each packet is a rod over the distance that it will fall in the next step."""
    for name, packet in zip(STREAM, description.reshape(-1, 7), strict=True):
        model.geom(name).size = _SPECK_M
        if packet[6] > 0:
            fall = (packet[3:6] + model.opt.gravity * STEP_SECONDS / 2) * STEP_SECONDS
            length, quat = max(float(np.linalg.norm(fall)), 0.01), np.empty(4)
            mujoco.mju_quatZ2Vec(quat, fall)
            model.geom(name).size[:2] = math.sqrt(packet[6] / (WATER_DENSITY * math.pi * max(length, 0.04))), length / 2
            data.geom(name).xpos, data.geom(name).xmat = packet[:3] + fall / 2, rotation_matrix(quat).ravel()


def show_surface(model: mujoco.MjModel, data: mujoco.MjData, vessel: str, cavity: Cavity, water_kg: float) -> None:
    """A level ellipse between the points where the surface meets the walls, the floor or the lip."""
    name, world_from_body = f"{vessel}_water", data.body(vessel).xmat.reshape(3, 3)
    model.geom(name).size = _SPECK_M
    tilted = TiltedCavity(cavity, world_from_body[2])
    if water_kg <= 0 or tilted.cos <= 0:
        return
    sin, cos, up = max(tilted.sin, 1e-9), tilted.cos, world_from_body[2]
    level = min(tilted.level_m(water_kg / WATER_DENSITY), tilted.lip_level_m) + cavity.floor_m * cos
    back = max((level * sin - cavity.radius_m) / cos, (cavity.floor_m - level * cos) / sin)
    front = min((level * sin + cavity.radius_m) / cos, (cavity.rim_m - level * cos) / sin)
    along = np.array([0, 0, 1.0]) - cos * up if sin > 1e-6 else np.array([1.0, 0, 0])
    along /= np.linalg.norm(along)
    model.geom(name).size = max(front - back, 2e-4) / 2, cavity.radius_m, 5e-4
    data.geom(name).xpos = data.body(vessel).xpos + world_from_body @ (level * up + (front + back) / 2 * along)
    data.geom(name).xmat = (world_from_body @ np.column_stack([along, np.cross(up, along), up])).ravel()
