"""Triangle meshes, in metres."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trivet.sim.pose import rotation_about

Axis = Literal["x", "y", "z"]
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
_ACROSS = np.array([[1, 2], [0, 2], [0, 1]])


@dataclass(eq=False, slots=True)  # Never changed, but freezing would double the cost of making one.
class Mesh:
    """Faces wind counter-clockwise seen from outside. A sharp edge repeats its vertices, each with its own normal."""

    vertices: NDArray[np.float64]
    normals: NDArray[np.float64]
    faces: NDArray[np.int64]
    uv_m: NDArray[np.float64]
    """Each vertex's place on the unrolled surface, so that a texture has the same scale on any shape."""

    @classmethod
    def from_faces(cls, vertices: ArrayLike, faces: ArrayLike) -> Mesh:
        """Smooth wherever faces share a vertex, and textured by projection along each normal's main axis."""
        points, triangles = np.asarray(vertices, dtype=np.float64), np.asarray(faces, dtype=np.int64)
        a, b, c = points[triangles.T]
        normals = np.zeros_like(points)
        np.add.at(normals, triangles, cross(b - a, c - a)[:, None])
        return cls(points, unit(normals), triangles, project_uv(points, normals))

    def moved(self, offset: ArrayLike) -> Mesh:
        return Mesh(self.vertices + np.asarray(offset), self.normals, self.faces, self.uv_m)

    def turned(self, axis: Axis, angle_rad: float) -> Mesh:
        """Turned about an axis through the origin."""
        matrix = _turn(axis, angle_rad)
        return Mesh(self.vertices @ matrix, self.normals @ matrix, self.faces, self.uv_m)

    def scaled(self, factors: ArrayLike) -> Mesh:
        """Stretched about the origin. A negative factor mirrors it."""
        xyz = np.ones(3) * np.asarray(factors, dtype=np.float64)
        faces = self.faces if xyz.prod() > 0 else self.faces[:, ::-1]
        return Mesh(self.vertices * xyz, unit(self.normals / xyz), faces, self.uv_m)

    def with_faces(self, kept: NDArray[np.bool_]) -> Mesh:
        return replace(self, faces=self.faces[kept])

    def cross_grained(self) -> Mesh:
        """With its texture turned a quarter, as for a door whose grain runs upward."""
        return replace(self, uv_m=self.uv_m[:, ::-1])


@functools.lru_cache(maxsize=256)
def _turn(axis: Axis, angle_rad: float) -> NDArray[np.float64]:
    return rotation_about([angle_rad * (axis == name) for name in "xyz"]).T


def merge(meshes: Sequence[Mesh]) -> Mesh:
    if len(meshes) == 1:
        return meshes[0]
    first_vertices = itertools.accumulate((len(mesh.vertices) for mesh in meshes[:-1]), initial=0)
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.normals for mesh in meshes]),
        np.concatenate([mesh.faces + first for mesh, first in zip(meshes, first_vertices, strict=True)]),
        np.concatenate([mesh.uv_m for mesh in meshes]),
    )


def unit(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return vectors / np.maximum(np.sqrt(np.add.reduce(vectors * vectors, axis=-1, keepdims=True)), 1e-30)


def cross(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of rows. NumPy's spends most of its time on a few dozen in arranging axes."""
    return first.take(_NEXT, 1) * second.take(_LAST, 1) - first.take(_LAST, 1) * second.take(_NEXT, 1)


def project_uv(vertices: NDArray[np.float64], normals: NDArray[np.float64]) -> NDArray[np.float64]:
    """The two coordinates across each normal's main axis. On an upright face, u is level and v points up."""
    return vertices[np.arange(len(vertices))[:, None], _ACROSS[np.abs(normals).argmax(axis=1)]]
