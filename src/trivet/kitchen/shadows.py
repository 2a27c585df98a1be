"""Soft shadows, painted on the surfaces that never move. MuJoCo's lights cast none, and a room looks flat without.

Each lies on a plane, given as a pose whose z is the surface's normal.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from trivet.kitchen.geometry import materials
from trivet.kitchen.geometry.mesh import Mesh
from trivet.kitchen.parts import Scene
from trivet.sim.pose import Pose, rotation_about

_LIFT_M = 0.0006
_TILES_M = 0.005
_UPRIGHT = rotation_about((math.pi / 2, 0, 0))
_CORNERS = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1.0)])

# Three points round the outside of each corner.
_ANGLES = (np.arange(4)[:, None] * math.pi / 2 + np.arange(3) * math.pi / 4).ravel()
_OUTWARD = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_HALO_FACES = np.array(
    [
        *[(k // 3, 4 + k, 4 + (k + 1) % 12) for k in range(12)],
        *[(k, 4 + 3 * (k + 1) % 12, (k + 1) % 4) for k in range(4)],
        (0, 1, 2),
        (0, 2, 3),
    ]
)
_RIM_FACES = np.array(
    [face for k in range(4) for face in ((k, (k + 1) % 4, 4 + k), ((k + 1) % 4, 4 + (k + 1) % 4, 4 + k))]
)


def on_wall(wall: Pose, x: float, z: float) -> Pose:
    """The plane y = 0 of `wall`, in front of any tiles, with its origin at that point and its y pointing up."""
    return Pose(wall.apply((x, -_TILES_M, z)), wall.rotation @ _UPRIGHT)


def add_halo(scene: Scene, plane: Pose, size: tuple[float, float], reach_m: float, darkness: float) -> None:
    """Under a centred rectangle, fading outward."""
    corners = _CORNERS * size / 2
    _add(scene, plane, corners, corners.repeat(3, axis=0) + reach_m * _OUTWARD, _HALO_FACES, darkness)


def add_rim(scene: Scene, plane: Pose, size: tuple[float, float], reach_m: float, darkness: float) -> None:
    """Along the edges of a centred rectangle, fading inward."""
    corners = _CORNERS * size / 2
    _add(scene, plane, corners, corners - reach_m * _CORNERS, _RIM_FACES, darkness)


def _add(
    scene: Scene,
    plane: Pose,
    dark: NDArray[np.float64],
    clear: NDArray[np.float64],
    faces: NDArray[np.int64],
    darkness: float,
) -> None:
    normal = plane.rotation[:, 2]
    vertices = np.concatenate([dark, clear]) @ plane.rotation[:, :2].T + (plane.position + _LIFT_M * normal)
    uv = np.zeros((len(vertices), 2))
    uv[: len(dark), 1] = math.sqrt(darkness) / 2
    scene.world.show(Mesh(vertices, np.broadcast_to(normal, vertices.shape), faces, uv), materials.SHADOW)
