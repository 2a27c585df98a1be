"""Rounded, bent and lumpy shapes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.materials import Material
from trivet.kitchen.geometry.mesh import Mesh, unit
from trivet.kitchen.objects.design import Design
from trivet.sim.pose import Array


def smooth(points: ArrayLike, count: int = 15) -> Array:
    """Points along a curve through these."""
    from scipy.interpolate import CubicSpline  # It takes 0.2 s, and many scenes need no curve.

    given = np.asarray(points, dtype=np.float64)
    distances = np.cumsum([0, *np.linalg.norm(np.diff(given, axis=0), axis=1) ** 0.5])
    return CubicSpline(distances, given, bc_type="natural")(np.linspace(0, distances[-1], count)).round(9)


def standing(outline: ArrayLike, width: float, height: float, segments: int = 16, rows: int = 15) -> Mesh:
    """A smooth body of revolution. The outline's radii and heights both run from 0 to 1."""
    return shapes.lathe(smooth(np.asarray(outline) * (width / 2, height), rows).clip((0, -1), None), segments)


def lying(outline: ArrayLike, width: float, length: float, segments: int = 12, rows: int = 17) -> Mesh:
    """As `standing`, but along x and centred on the origin."""
    return along_x(standing(outline, width, length, segments, rows)).moved((-length / 2, 0, 0))


def along_x(mesh: Mesh) -> Mesh:
    """With its z axis laid along x."""
    return mesh.turned("y", math.pi / 2)


def warped(mesh: Mesh, move: Callable[[Array], Array]) -> Mesh:
    """With every vertex moved by a smooth function, and its normal turned to match."""
    vertices = move(mesh.vertices)
    slopes = np.stack([move(mesh.vertices + step) - vertices for step in 1e-6 * np.eye(3)], axis=1)
    cofactors = np.cross(slopes[:, [1, 2, 0]], slopes[:, [2, 0, 1]])
    return replace(mesh, vertices=vertices, normals=unit(np.einsum("ni,nij->nj", mesh.normals, cofactors)))


def lobed(mesh: Mesh, count: int, depth: float) -> Mesh:
    """Ribbed about the z axis, as a pepper is."""

    def move(points: Array) -> Array:
        swell = 1 + depth * (np.cos(count * np.arctan2(points[:, 1], points[:, 0])) - 1) / 2
        return np.column_stack([points[:, :2] * swell[:, None], points[:, 2]])

    return warped(mesh, move)


def lumpy(mesh: Mesh, rng: np.random.Generator, height: float, wavelength: float) -> Mesh:
    waves, phases = unit(rng.normal(size=(6, 3))) * math.tau / wavelength, rng.uniform(0, math.tau, 6)
    pushes = unit(rng.normal(size=(6, 3))) * height / 2
    return warped(mesh, lambda points: points + np.sin(points @ waves.T + phases) @ pushes)


def bent(mesh: Mesh, radius: float) -> Mesh:
    """With its x axis curved toward +y, round a circle of this radius."""

    def move(points: Array) -> Array:
        angle, distance = points[:, 0] / radius, radius - points[:, 1]
        return np.column_stack([distance * np.sin(angle), radius - distance * np.cos(angle), points[:, 2]])

    return warped(mesh, move)


def curved_solid(design: Design, straight: Mesh, radius: float, material: Material, pieces: int = 3) -> None:
    """Bend a mesh from `lying`, and give each stretch of it a hull, so that the inside of the curve stays open."""
    curve = design.show(bent(straight, radius), material)
    along = straight.vertices[:, 0].round(6)
    rows = np.unique(along)
    cuts = rows[np.abs(rows[:, None] - np.linspace(rows[0], rows[-1], pieces + 1)).argmin(axis=0)]
    for start, end in itertools.pairwise(cuts):
        design.hull(replace(curve, vertices=curve.vertices[(along >= start) & (along <= end)]))


def pillow(size: ArrayLike, at: ArrayLike = (0, 0, 0), squareness: float = 2.0, edge: float = 0.3) -> Mesh:
    """Flat above and below, with rounded edges. `at` is the middle of its underside."""
    length, width, height = np.asarray(size)
    radius, round_off = width / 2, edge * min(height, width)
    lower = [(0, 0), (radius - round_off, 0), (radius - 0.3 * round_off, 0.3 * round_off), (radius, round_off)]
    profile = [*lower, *((r, height - z) for r, z in reversed(lower))]
    return flat_grained(shapes.lathe(profile, 24, squareness).scaled((length / width, 1, 1))).moved(at)


def flat_grained(mesh: Mesh) -> Mesh:
    """With its texture laid on from above, not in rings about its axis."""
    return replace(mesh, uv_m=mesh.vertices[:, :2] + mesh.vertices[:, 2:])


def leaf(length: float, width: float) -> Mesh:
    """Thin and level, from the origin along +x."""
    blade = lying([(0, 0), (1, 0.4), (0, 1)], width, length, 6, 6)
    return blade.scaled((1, 1, 0.15)).moved((length / 2, 0, 0))


def rosette(petal: Mesh, count: int, droop_rad: float = 0.0) -> list[Mesh]:
    return [petal.turned("y", droop_rad).turned("z", math.tau * index / count) for index in range(count)]
