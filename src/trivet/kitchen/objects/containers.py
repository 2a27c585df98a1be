"""The hollow shapes and handles that pots, bowls, cups and boxes share."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.materials import Material
from trivet.kitchen.geometry.mesh import Mesh
from trivet.kitchen.objects.cavity import Cavity
from trivet.kitchen.objects.design import FINGER_REACH_M, Design, X, Y, Z
from trivet.kitchen.objects.organic import flat_grained
from trivet.kitchen.parts import Part
from trivet.sim.pose import Array

Profile = Sequence[tuple[float, float]]


def round_vessel(
    design: Design,
    inside_rz: Profile,
    outside: Material,
    inside: Material | None = None,
    *,
    wall: float = 0.004,
    sides: int = 12,
) -> None:
    """Follows (radius, height) points from the edge of the floor to the rim, with a ring of boxes between each two."""
    (floor_radius, floor), (rim_radius, rim) = inside_rz[0], inside_rz[-1]
    inner = np.array(inside_rz)
    normals = np.gradient(inner, axis=0)[:, ::-1] * (1, -1)
    outer = inner + wall * normals / np.linalg.norm(normals, axis=1, keepdims=True)
    foot, lip = floor_radius + wall / 2, (inner[-1] + outer[-1]) / 2 + (0, wall / 4)
    design.show(shapes.lathe([(0, 0), (foot, 0), *outer, lip, inner[-1]], 28), outside)
    design.show(shapes.lathe([*inner[::-1], (0, floor)], 28), inside or outside)
    design.hull(shapes.cylinder(foot, floor, (0, 0, floor / 2), segments=sides))
    for low, high in itertools.pairwise(inside_rz):
        design.collide(Part.collide_ring, low, high, wall, sides=sides)
    design.cavity = Cavity(min(floor_radius, rim_radius), floor, rim)


def grip_rim(design: Design, inside_rz: Profile, wall: float = 0.004, sides: Sequence[Array] = (Y, -Y, -X, X)) -> None:
    """Pinch the wall as deep as the fingers reach, on each of these sides.

    The mobile Panda's fingers press with 1 N for each 2 mm between them, so a wide vessel needs a thick wall, or it
    prises them apart and droops.
    """
    (low_radius, low), (radius, rim) = inside_rz[-2:]
    flare = math.atan2(radius - low_radius, rim - low)
    for outward in sides:
        up_the_wall = outward * math.sin(flare) + Z * math.cos(flare)
        through = outward * math.cos(flare) - Z * math.sin(flare)
        at = outward * radius + Z * rim - FINGER_REACH_M * up_the_wall + through * wall / 2
        design.grip(at, wall, through, -up_the_wall)


def open_box(
    design: Design,
    size: tuple[float, float, float],
    outside: Material,
    inside: Material | None = None,
    wall: float = 0.005,
) -> None:
    """A container with rounded corners and upright sides."""
    length, width, height = size
    floor = 0.006

    def swept(profile: Profile) -> Mesh:
        return flat_grained(shapes.lathe(profile, 40, squareness=12).scaled((length / width, 1, 1)))

    half = width / 2
    rim = [(half, height - 0.005), (half + 0.002, height - 0.004), (half + 0.002, height), (half - wall, height)]
    design.show(swept([(0, 0), (half - 0.003, 0), (half, 0.003), *rim]), outside)
    design.show(swept([(half - wall, height), (half - wall, floor), (0, floor)]), inside or outside)
    design.collide(Part.collide_box, (length, width, floor), (0, 0, floor / 2))
    end_wall, middle = wall * length / width, (height + floor) / 2
    for side in (1, -1):
        design.collide(Part.collide_box, (length, wall, height - floor), (0, side * (half - wall / 2), middle))
        design.collide(Part.collide_box, (end_wall, width, height - floor), (side * (length - end_wall) / 2, 0, middle))
    design.cavity = Cavity(half - wall, floor, height)


def bar_handle(design: Design, start_x: float, length: float, top_z: float, material: Material, root: Material) -> None:
    """A level handle, 25 mm wide and 8 mm thick, to be held near its root."""
    z, end = top_z - 0.004, start_x + length
    design.collide(Part.collide_box, (length, 0.025, 0.008), (start_x + length / 2, 0, z), label="handle")
    design.show(shapes.box((0.03, 0.02, 0.006), (start_x + 0.013, 0, z), 0.002), root)
    design.show(shapes.box((length - 0.032, 0.025, 0.008), (start_x + length / 2 + 0.004, 0, z), 0.003), material)
    design.show(shapes.cylinder(0.0125, 0.008, (end - 0.0125, 0, z), 0.002, 12), material)
    design.show(shapes.cylinder(0.004, 0.0084, (end - 0.013, 0, z), segments=8), root)
    design.grip((start_x + 0.045, 0, z), 0.025)


def loop_handles(design: Design, radius: float, z: float, material: Material) -> None:
    """A small level loop on either side."""
    loop = np.column_stack([shapes.arc(1, -math.pi / 2, math.pi / 2, 7) * (0.034, 0.032), np.zeros(7)])
    for side in (1, -1):
        design.show(shapes.tube((loop + X * (radius - 0.003)) * (side, 1, 1) + Z * z, 0.005, 6), material)
        design.collide(Part.collide_box, (0.028, 0.06, 0.01), (side * (radius + 0.02), 0, z))


def hoop(radius: float, z: float, thickness: float, segments: int = 28, sides: int = 6) -> Mesh:
    """A level ring of round bar, such as a rolled rim."""
    return shapes.lathe(shapes.arc(thickness / 2, -math.pi, math.pi, sides + 1) + np.array([radius, z]), segments)


def band(radius: float, low: float, high: float, segments: int = 28) -> Mesh:
    """A label or stripe, standing just proud of an upright wall of this radius."""
    return shapes.lathe([(radius + 0.0004, low), (radius + 0.0004, high)], segments)
