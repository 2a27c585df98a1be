"""A scene as it stands, in the form that a 3-D viewer needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.render import shapes

_DRAWN_GROUPS = 3
_UNSET_RGBA = (0.5, 0.5, 0.5, 1.0)
_ENDLESS_PLANE_M, _LOOKING_DISTANCE_M = 5.0, 1.6
_KIND = mujoco.mjtGeom


class TriangleMesh(NamedTuple):
    vertices: NDArray[np.float32]
    normals: NDArray[np.float32]
    triangles: NDArray[np.uint32]


@dataclass(frozen=True)
class PosedScene:
    """It holds views of the simulator's arrays, so it is true only until the next step."""

    model: mujoco.MjModel
    positions: NDArray[np.float64]
    rotations: NDArray[np.float64]
    """Of each geom."""
    body_of_geom: NDArray[np.int32]
    body_names: Sequence[str]
    contacts: NDArray[np.float64]
    """Of the robot: a row of the point, and the normal force on the robot."""
    viewpoint: tuple[NDArray[np.float64], NDArray[np.float64]]
    """A place to look from, and one to look at."""

    def colours(self) -> NDArray[np.float32]:
        """Of each geom, without any texture. One that is not drawn has an opacity of 0."""
        model, rgba = self.model, self.model.geom_rgba.copy()
        from_material = (model.geom_matid >= 0) & (rgba == _UNSET_RGBA).all(axis=1)
        rgba[from_material] = model.mat_rgba[model.geom_matid[from_material]]
        rgba[model.geom_group >= _DRAWN_GROUPS] = 0
        return np.asarray(rgba.clip(0, 1))

    def tint(self, geom: int) -> NDArray[np.float64]:
        """The mean colour of its texture."""
        model, material = self.model, self.model.geom_matid[geom]
        texture = model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB] if material >= 0 else -1
        if texture < 0:
            return np.ones(3)
        channels, count = model.tex_nchannel[texture], int(model.tex_height[texture]) * int(model.tex_width[texture])
        pixels = model.tex_data[model.tex_adr[texture] :][: count * channels].reshape(count, channels)
        return np.resize(pixels[:: 1 + count // 997, :3].mean(axis=0) / 255, 3)

    def mesh(self, geom: int) -> TriangleMesh:
        """In the geom's own frame."""
        model, kind = self.model, _KIND(self.model.geom_type[geom])
        if kind == _KIND.mjGEOM_MESH:
            mesh = model.geom_dataid[geom]
            faces = slice(model.mesh_faceadr[mesh], model.mesh_faceadr[mesh] + model.mesh_facenum[mesh])
            corners = np.stack([model.mesh_face[faces].ravel(), model.mesh_facenormal[faces].ravel()], axis=1)
            distinct, triangles = np.unique(corners, axis=0, return_inverse=True)
            return TriangleMesh(
                model.mesh_vert[model.mesh_vertadr[mesh] + distinct[:, 0]],
                model.mesh_normal[model.mesh_normaladr[mesh] + distinct[:, 1]],
                triangles.reshape(-1, 3).astype(np.uint32),
            )
        points, normals = _primitive(kind, model.geom_size[geom])
        return TriangleMesh(points, normals, np.arange(len(points), dtype=np.uint32).reshape(-1, 3))


def contacts_of(
    is_own: NDArray[np.bool_], geoms: NDArray[Any], points: NDArray[Any], normals: NDArray[Any], forces_n: NDArray[Any]
) -> NDArray[np.float64]:
    """Those between some geoms and the rest. A normal points from a contact's first geom to its second."""
    sides = is_own[geoms].astype(float)
    signed_n = (sides[:, 1] - sides[:, 0]) * forces_n
    return np.hstack([points, normals * signed_n[:, None]])[signed_n != 0]


def viewpoint_of(position: NDArray[Any], rotation: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Of one of MuJoCo's cameras, which look along -z."""
    return position.copy(), position - _LOOKING_DISTANCE_M * rotation.reshape(3, 3)[:, 2]


def _primitive(kind: mujoco.mjtGeom, size: NDArray[np.float64]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    x, y, z = size
    corners, scale = {
        _KIND.mjGEOM_BOX: (_BOX, (x, y, z)),
        _KIND.mjGEOM_PLANE: (_BOX, (x or _ENDLESS_PLANE_M, y or _ENDLESS_PLANE_M, 1e-4)),
        _KIND.mjGEOM_SPHERE: (_SPHERE, (x, x, x)),
        _KIND.mjGEOM_ELLIPSOID: (_SPHERE, (x, y, z)),
        _KIND.mjGEOM_CYLINDER: (_CYLINDER, (x, x, y)),
        _KIND.mjGEOM_CAPSULE: (_CAPSULE, (x, x, x)),
    }.get(kind, (_BOX[:0], (1, 1, 1)))
    points = corners[:, :3] * np.array(scale, np.float32)
    if kind == _KIND.mjGEOM_CAPSULE:
        points[:, 2] += corners[:, 2].clip(-1, 1) * (y - x)
    return points, corners[:, 3:6]


_BOX, _SPHERE, _CYLINDER, _CAPSULE = (
    triangles.reshape(-1, 8)
    for triangles in (shapes.box(1, 1, 1), shapes.sphere(12, 8), shapes.cylinder(16, 1, 1), shapes.capsule(12, 1, 3))
)
