"""Spares OpenGL the geoms that cannot touch a pixel.

MuJoCo sends every triangle of the kitchen for every camera, and twice if the scene has a mirror.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np

from trivet.robocasa365.official.child.scenery import HIDDEN_GROUP, OPAQUE_FROM_ALPHA

_PLANE, _BOX = mujoco.mjtGeom.mjGEOM_PLANE.value, mujoco.mjtGeom.mjGEOM_BOX.value
_REFLECTION = mujoco.mjtRndFlag.mjRND_REFLECTION.value
_MARGIN_METRES = 0.002
_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))


@contextlib.contextmanager
def unseen_geoms_hidden(model: Any, data: Any, scene: Any, camera: int, aspect: float) -> Iterator[None]:
    """`scene` holds all that would otherwise be drawn."""
    groups = model.geom_group.copy()
    seen, scene.flags[_REFLECTION] = _what_shows(model, data, _mirror(scene), camera, aspect)
    model.geom_group[~seen] = HIDDEN_GROUP
    try:
        yield
    finally:
        model.geom_group[:] = groups


def _mirror(scene: Any) -> Any:
    """MuJoCo lets only the first reflective geom reflect."""
    for geom in scene.geoms[: scene.ngeom]:
        if geom.reflectance > 0 and geom.type in (_PLANE, _BOX) and geom.rgba[3] >= OPAQUE_FROM_ALPHA:
            return geom
    return None


def _what_shows(model: Any, data: Any, mirror: Any, camera: int, aspect: float) -> tuple[Any, bool]:
    """Which geoms may show, and whether a reflection may."""
    plain_mirror = mirror is None or (mirror.type == _BOX and mirror.objtype == mujoco.mjtObj.mjOBJ_GEOM.value)
    plain_lens = not model.cam_sensorsize[camera].any() and not model.cam_orthographic[camera]
    if model.light_castshadow.any() or not plain_mirror or not plain_lens:
        return np.ones(model.ngeom, bool), True

    def in_view(corners: Any) -> Any:
        x, y, z = np.moveaxis((corners - data.cam_xpos[camera]) @ data.cam_xmat[camera].reshape(3, 3), -1, 0)
        top = -z * np.tan(np.radians(model.cam_fovy[camera] / 2))
        beyond = np.array([x > top * aspect, x < -top * aspect, y > top, y < -top, z > 0])
        return ~beyond.all(axis=-1).any(axis=0)

    own = model.geom_aabb[:, None, :3] + _CORNERS * (model.geom_aabb[:, None, 3:] + _MARGIN_METRES)
    corners = data.geom_xpos[:, None] + own @ data.geom_xmat.reshape(-1, 3, 3).transpose(0, 2, 1)
    seen = in_view(corners) | (model.geom_type == _PLANE)
    if mirror is None:
        return seen, False
    reflects = bool(seen[mirror.objid])
    # Hiding the mirror would pass its role to the next reflective geom.
    seen[mirror.objid] = True
    if reflects:
        normal = mirror.mat[:, 2]
        heights = (corners - mirror.pos) @ normal - mirror.size[2]
        seen |= in_view(corners - 2 * heights[..., None] * normal)
    return seen, reflects
