"""The drawing board on which a category's function describes one instance."""

from __future__ import annotations

import zlib
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.materials import Material, Rgb
from trivet.kitchen.geometry.mesh import Mesh, unit
from trivet.kitchen.objects.cavity import Cavity
from trivet.kitchen.objects.hulls import centre_of_volume, chord, resting_rotation
from trivet.kitchen.objects.kitchen_object import Collider, Grasp, KitchenObject
from trivet.kitchen.parts import Part

Option = TypeVar("Option")

X, Y, Z = np.eye(3)
FINGER_REACH_M = 0.024
"""How far below an object's top the pads can close, with the palm still clear of it."""
ROLLING: dict[str, Any] = {"condim": 6, "friction": (1.0, 0.005, 0.004), "solimp": (0.999, 0.9999, 0.001, 0.5, 2.0)}
"""Without rolling friction round things never stop, and on a softer contact they creep too fast to fall asleep."""


class Design:
    """Lengths are metres. An object either stands on z = 0, or consists of hulls alone and is laid down afterwards.

    Instance 0 takes every nominal value and first option.
    """

    def __init__(self, category: str, instance: int) -> None:
        self.category, self.instance = category, instance
        seed = zlib.crc32(category.encode())
        self.rng, self._orders = np.random.default_rng([seed, instance]), np.random.default_rng(seed)
        self.cavity: Cavity | None = None
        self.relative_mass = 1.0
        """Against the category's nominal mass, for an instance of another material."""
        self._visuals: list[tuple[Mesh, Material]] = []
        self._colliders: list[Collider] = []
        self._grasps: list[Grasp] = []

    def vary(self, nominal: float, spread: float = 0.1) -> float:
        return nominal * (1 + spread * self.rng.uniform(-1, 1) * (self.instance > 0))

    def pick(self, *options: Option) -> Option:
        """Successive instances take every option before any is repeated."""
        order = [0, *(1 + self._orders.permutation(len(options) - 1))]
        return options[order[self.instance % len(options)]]

    def tint(self, *options: Rgb) -> Rgb:
        """One of the colours, a little off, as no two fruits are alike."""
        red, green, blue = (min(self.vary(channel, 0.06), 1.0) for channel in self.pick(*options))
        return red, green, blue

    def show(self, mesh: Mesh, material: Material) -> Mesh:
        self._visuals.append((mesh, material))
        return mesh

    def solid(self, mesh: Mesh, material: Material, label: str = "") -> Mesh:
        """Seen as it is, and touched as its convex hull."""
        self.hull(mesh, label=label)
        return self.show(mesh, material)

    def hull(self, *meshes: Mesh, label: str = "") -> None:
        self.collide(Part.collide_hull, np.concatenate([mesh.vertices for mesh in meshes]), label=label)

    def slab(self, size: ArrayLike, at: ArrayLike, material: Material, bevel: float = 0.002, label: str = "") -> None:
        """A box that is both seen and touched."""
        self.show(shapes.box(size, at, bevel), material)
        self.collide(Part.collide_box, size, at, label=label)

    def collide(self, method: Any, *lengths: ArrayLike, label: str = "", **options: Any) -> None:
        """Any of a part's `collide_` methods but the capsule's. Every positional argument must be a length."""
        self._colliders.append(Collider(method, tuple(np.array(m, dtype=np.float64) for m in lengths), options, label))

    def grip(self, at: ArrayLike, width: float = 0.0, closing: ArrayLike = Y, approach: ArrayLike = -Z) -> None:
        """With no `width`, the grasp is centred on the hulls and measured across them."""
        self._grasps.append(Grasp(np.array(at, dtype=np.float64), unit(np.array(closing)), np.array(approach), width))

    def grip_upright(self, length: float, height: float) -> None:
        """A box or jar is taken by its top, or from a shelf by its side."""
        self.grip((0, 0, height - FINGER_REACH_M))
        self.grip_side(length, 0.6 * height)

    def grip_side(self, length: float, z: float) -> None:
        """With a level hand, no deeper than the fingers reach into a body that is this long in x."""
        self.grip((min(FINGER_REACH_M - length / 2, 0), 0, z), approach=X)

    def finish(self, mass_kg: float, *, graspable: bool) -> KitchenObject:
        hulls = [ConvexHull(c.lengths_m[0]) for c in self._colliders if c.method is Part.collide_hull]
        only_hulls = len(hulls) == len(self._colliders)
        if graspable and not self._grasps:
            x, y, z = centre_of_volume(hulls)
            self.grip((x, y, max(z, max(hull.max_bound[2] for hull in hulls) - FINGER_REACH_M)))
        self._grasps = [grasp if grasp.width_m else _measured(grasp, hulls) for grasp in self._grasps]
        if only_hulls:
            self._lay_down(hulls)
        parts = tuple(self._visuals), tuple(self._colliders), tuple(self._grasps)
        mass_kg *= self.relative_mass
        return KitchenObject(self.category, self.instance, mass_kg, *parts, self.cavity, np.zeros(3))

    def _lay_down(self, hulls: list[ConvexHull]) -> None:
        rotation = resting_rotation(hulls)
        lift = -Z * min((hull.points @ rotation[2]).min() for hull in hulls)
        self._visuals = [
            (replace(mesh, vertices=mesh.vertices @ rotation.T + lift, normals=mesh.normals @ rotation.T), material)
            for mesh, material in self._visuals
        ]
        self._colliders = [
            replace(collider, lengths_m=(hull.points[hull.vertices] @ rotation.T + lift,), options=ROLLING)
            for collider, hull in zip(self._colliders, hulls, strict=True)
        ]
        self._grasps = [replace(grasp, position_m=rotation @ grasp.position_m + lift) for grasp in self._grasps]


def _measured(grasp: Grasp, hulls: list[ConvexHull]) -> Grasp:
    begins, ends = chord(hulls, grasp.position_m, grasp.closing_axis)
    return replace(grasp, position_m=grasp.position_m + grasp.closing_axis * (begins + ends) / 2, width_m=ends - begins)
