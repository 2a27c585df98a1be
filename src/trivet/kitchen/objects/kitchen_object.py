"""A finished object, which can be measured before it is added to any scene."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from trivet.kitchen.geometry.materials import Material
from trivet.kitchen.geometry.mesh import Mesh
from trivet.kitchen.objects.cavity import Cavity
from trivet.kitchen.parts import Part, Scene
from trivet.sim.pose import Array

_NONSTICK = {"priority": 1, "condim": 6, "friction": (0.3, 0.005, 0.003), "solref": (0.015, 1.0)}
"""The priority makes these count, whatever it touches."""


@dataclass(frozen=True, eq=False)
class Grasp:
    """Where two parallel fingers hold the object, in its frame."""

    position_m: Array
    """Midway between the pads."""
    closing_axis: Array
    approach: Array
    """The direction from the wrist to the fingertips."""
    width_m: float


@dataclass(frozen=True, eq=False)
class Collider:
    """A call to one of a part's `collide_` methods, about the object's base."""

    method: Callable[..., None]
    lengths_m: tuple[Array, ...]
    options: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""


@dataclass(frozen=True, eq=False)
class KitchenObject:
    """One rigid body, in the attitude in which it rests. Its long side or its handle lies along +x."""

    category: str
    instance: int
    mass_kg: float
    visuals: tuple[tuple[Mesh, Material], ...]
    colliders: tuple[Collider, ...]
    grasps: tuple[Grasp, ...]
    """The best comes first."""
    cavity: Cavity | None
    base_m: Array
    """The middle of its underside, leaving any handle aside. This is the origin, until the object is `centred`."""

    @cached_property
    def bounds_m(self) -> Array:
        """The lowest and highest corner of the bounding box."""
        vertices = np.concatenate([mesh.vertices for mesh, _ in self.visuals])
        return np.array([vertices.min(axis=0), vertices.max(axis=0)])

    @cached_property
    def outline_m(self) -> Array:
        """The corners of its convex hull."""
        vertices = np.concatenate([mesh.vertices for mesh, _ in self.visuals])
        return vertices[ConvexHull(vertices).vertices]

    @cached_property
    def size_m(self) -> Array:
        return self.bounds_m[1] - self.bounds_m[0]

    @property
    def horizontal_radius_m(self) -> float:
        """Half the diagonal of the bounding box, seen from above."""
        return math.hypot(*self.size_m[:2]) / 2

    @property
    def is_round_vessel(self) -> bool:
        return any(collider.method is Part.collide_ring for collider in self.colliders)

    def centred(self) -> KitchenObject:
        """With its origin at the centre of its bounding box."""
        return self._centred

    @cached_property
    def _centred(self) -> KitchenObject:
        offset = -self.bounds_m.mean(axis=0)
        return replace(
            self,
            visuals=tuple((mesh.moved(offset), material) for mesh, material in self.visuals),
            grasps=tuple(replace(grasp, position_m=grasp.position_m + offset) for grasp in self.grasps),
            base_m=self.base_m + offset,
        )

    def scaled(self, factor: float) -> KitchenObject:
        """At another size, and the same density."""
        return replace(
            self,
            mass_kg=self.mass_kg * factor**3,
            visuals=tuple((replace(mesh, vertices=mesh.vertices * factor), finish) for mesh, finish in self.visuals),
            colliders=tuple(replace(c, lengths_m=tuple(m * factor for m in c.lengths_m)) for c in self.colliders),
            grasps=tuple(replace(g, position_m=g.position_m * factor, width_m=g.width_m * factor) for g in self.grasps),
            cavity=self.cavity and Cavity(*(length * factor for length in astuple(self.cavity))),
            base_m=self.base_m * factor,
        )

    def nonstick(self) -> KitchenObject:
        """Food slides on it, without the chatter of a hard contact. Any handle still grips."""
        coated = [c if c.label else replace(c, options={**c.options, **_NONSTICK}) for c in self.colliders]
        return replace(self, colliders=tuple(coated))

    def add_to(self, scene: Scene, name: str, at: ArrayLike = (0, 0, 0), yaw_rad: float = 0.0) -> Part:
        """As a free body with its origin `at`. Body and joint are called `name`; a handle's geom is `name_handle`."""
        part = scene.world.add_part(name, at, yaw_rad, free=True)
        part.body.simple = False  # So that its mass properties may change as it runs.
        for mesh, material in self.visuals:
            part.show(mesh, material)
        for collider in self.colliders:
            label = {"name": f"{name}_{collider.label}"} if collider.label else {}
            collider.method(part, *collider.lengths_m, **collider.options, **label)
        for geom in part.body.geoms:
            geom.pos += self.base_m
        part.weigh(self.mass_kg)
        return part
