"""Gives meshes to a model.

MuJoCo keeps what it has made of a mesh file for the next model that names it. A mesh that is written out in the model
is processed anew each time, but needs no file beside it.
"""

from __future__ import annotations

import hashlib
import struct
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

_CACHE_BYTES = 40_000_000
"""MuJoCo's own limit is 500 MB, which the shapes of a few hundred kitchens would fill."""


class Surface:
    """Normals and texture coordinates, if there are any, are by vertex. With no faces, it is a convex hull."""

    def __init__(
        self, vertices: ArrayLike, normals: ArrayLike = (), texcoords: ArrayLike = (), faces: ArrayLike = ()
    ) -> None:
        self.vertices, self.faces = np.ascontiguousarray(vertices, np.float32), np.ascontiguousarray(faces, np.int32)
        by_vertex = np.ascontiguousarray(normals, np.float32), np.ascontiguousarray(texcoords, np.float32)
        self.arrays: tuple[Any, ...] = (self.vertices, *by_vertex, self.faces)
        self.msh = b"".join([struct.pack("4i", *map(len, self.arrays)), *(each.tobytes() for each in self.arrays)])
        """In MuJoCo's own binary format."""
        self.file_name = f"{hashlib.sha1(self.msh, usedforsecurity=False).hexdigest()}.msh"


class Meshes:
    """Equal surfaces are added once. With `as_files`, the spec compiles only through `compile`."""

    def __init__(self, spec: mujoco.MjSpec, *, as_files: bool = False) -> None:
        self.spec, self._as_files = spec, as_files
        self._added: dict[str, tuple[str, Surface]] = {}

    def add(self, name: str, surface: Surface, *, is_solid: bool = False) -> str:
        """Returns the name that it goes by, which is that of the first like it."""
        if surface.file_name not in self._added:
            self._added[surface.file_name] = name, surface
            mesh = self.spec.add_mesh(name=name)
            if not is_solid:  # An open surface has no volume.
                mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
            if self._as_files:
                mesh.file = surface.file_name
            else:
                lists = (np.ravel(each).tolist() for each in surface.arrays)
                mesh.uservert, mesh.usernormal, mesh.usertexcoord, mesh.userface = lists
        return self._added[surface.file_name][0]

    def compile(self) -> mujoco.MjModel:
        cache = mujoco.mj_getCache()
        mujoco.mj_setCacheCapacity(cache, min(mujoco.mj_getCacheCapacity(cache), _CACHE_BYTES))
        with mujoco.MjVfs() as files:
            for file_name, (_, surface) in self._added.items():
                files[file_name] = surface.msh
            return self.spec.compile(vfs=files)
