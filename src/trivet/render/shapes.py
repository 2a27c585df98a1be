"""Geoms as triangles, cut as MuJoCo's renderer cuts them. It lights each corner, so the cut shows in the picture.

Each function returns triangles x 3 corners x 8 float32: position, normal, texture coordinates. Corners run
anticlockwise as seen from outside. Primitives have half-sizes of 1.
"""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

Triangles = NDArray[np.float32]

PLANE_CELLS = mujoco.mjMAXPLANEGRID


def box(cells_x: int, cells_y: int, cells_z: int) -> Triangles:
    ticks = [np.linspace(-1, 1, cells + 1) for cells in (cells_x, cells_y, cells_z)]
    faces = []
    for side in (1, -1):
        for across, up, outward in ((1, 2, 0), (0, 2, 1), (0, 1, 2)):
            axes = np.eye(3)[[across, up, outward]]
            u, v = ticks[across][:, None], ticks[up][:: side * round(np.linalg.det(axes))]
            faces.append(_sheet(_stack(u, v, side) @ axes, side * axes[2], (1 + u) / 2, (1 - v) / 2))
    return np.concatenate(faces)


def sphere(slices: int, stacks: int) -> Triangles:
    rise = np.linspace(-np.pi / 2, np.pi / 2, 2 * max(stacks // 2, 1) + 1)
    return _dome(slices, rise, 0, 0.5 - rise / np.pi)


def cylinder(slices: int, stacks: int, rings: int) -> Triangles:
    radii = np.linspace(0, 1, rings + 1)
    ends = np.concatenate([_lathe(slices, radii, -1, 0, -1), _lathe(slices, radii[::-1], 1, 0, 1)])
    ends[:, :, 6:] = (1 + ends[:, :, :2]) / 2
    return np.concatenate([_tube(slices, stacks), ends])


def capsule(slices: int, stacks: int, cap_stacks: int) -> Triangles:
    """Its caps reach from z = 1 to 2, so only the part between them stretches with its length."""
    rise, v = np.linspace(0, np.pi / 2, cap_stacks + 1), np.linspace(1, 0, cap_stacks + 1)
    return np.concatenate([_tube(slices, stacks), _dome(slices, rise, 1, v), _dome(slices, rise - np.pi / 2, -1, v)])


def plane(model: mujoco.MjModel, geom: int) -> Triangles:
    """In metres. An infinite plane is a finite one that reaches past the far clipping plane."""
    x, y = _plane_ticks(model, geom, 0)[:, None], _plane_ticks(model, geom, 1)
    half_x, half_y = model.geom_size[geom, :2]
    u, v = 1 + x / half_x if half_x > 0 else x, 1 - y / half_y if half_y > 0 else -y
    return _sheet(_stack(x, y, 0), (0, 0, 1), u / 2, v / 2)


def plane_period(model: mujoco.MjModel, geom: int, axis: int) -> float:
    """An infinite plane follows the camera in steps of twice this, which leave its texture where it was."""
    material = model.geom_matid[geom]
    if material >= 0 and model.mat_texrepeat[material, axis] > 0:
        return 2 / float(model.mat_texrepeat[material, axis])
    return 2.1 * model.vis.map.zfar * model.stat.extent / (PLANE_CELLS - 2)


def height_field(model: mujoco.MjModel, field: int) -> Triangles:
    """In metres, with its sides and base."""
    rows, columns = model.hfield_nrow[field], model.hfield_ncol[field]
    half_x, half_y, peak, base = model.hfield_size[field]
    heights = model.hfield_data[model.hfield_adr[field] :][: rows * columns].reshape(rows, columns)
    x, y = np.meshgrid(np.linspace(-half_x, half_x, columns), np.linspace(-half_y, half_y, rows), indexing="ij")
    top = _stack(x, y, peak * heights.T)
    sheets = [np.rot90(top), top[:: columns - 1, :: 1 - rows] * (1, 1, 0) - (0, 0, base)]
    for rim in (top[:, 0], top[-1], top[::-1, -1], top[0, ::-1]):
        sheets.append(np.stack([rim * (1, 1, 0) - (0, 0, base), rim], axis=1))
    triangles = np.concatenate([_sheet(sheet, 0) for sheet in sheets])
    normals = _face_normals(triangles)
    triangles[:, :, 3:6] = (normals / np.linalg.norm(normals, axis=1, keepdims=True))[:, None]
    return triangles


def haze(slices: int, reach: float) -> Triangles:
    """A ring from the ground (z = 0) up to eye level (z = 1), seen from inside. Its u is its opacity."""
    densest = reach / (1 + reach)
    heights = np.array([1, densest, 0])
    triangles = _lathe(slices, 1 - reach * (1 - heights), heights, 0, 1)
    triangles[:, :, 6] = np.isclose(triangles[:, :, 2], densest)
    return triangles


def _plane_ticks(model: mujoco.MjModel, geom: int, axis: int) -> NDArray[np.float64]:
    half = model.geom_size[geom, axis]
    if half <= 0:
        half = 1.05 * model.vis.map.zfar * model.stat.extent + plane_period(model, geom, axis)
        return np.linspace(-half, half, PLANE_CELLS + 1)
    half_cell = max(model.geom_size[geom, 2], half / (PLANE_CELLS - 2))
    either_side = int(half / half_cell) // 2
    return np.concatenate([[-half], np.arange(-either_side, either_side + 1) * 2 * half_cell, [half]])


def _tube(slices: int, stacks: int) -> Triangles:
    z = np.linspace(-1, 1, stacks + 1)
    return _lathe(slices, 1, z, 1, 0, (1 - z) / 2)


def _dome(slices: int, rise: NDArray[np.float64], centre_z: float, v: ArrayLike) -> Triangles:
    return _lathe(slices, np.cos(rise), centre_z + np.sin(rise), np.cos(rise), np.sin(rise), v)


def _lathe(
    slices: int, radius: ArrayLike, z: ArrayLike, outward: ArrayLike, upward: ArrayLike, v: ArrayLike = 0
) -> Triangles:
    """Turns a profile, given with its normals, about the z axis."""
    turn = np.linspace(0, 1, slices + 1)[:, None]
    radius = np.asarray(radius).round(12)  # So that a pole is one point.
    cos, sin = np.cos(2 * np.pi * (turn % 1)), np.sin(2 * np.pi * (turn % 1))
    return _sheet(_stack(cos * radius, sin * radius, z), _stack(cos * outward, sin * outward, upward), turn, v)


def _sheet(position: NDArray[np.float64], normal: ArrayLike, u: ArrayLike = 0, v: ArrayLike = 0) -> Triangles:
    """Of a grid of points whose first axis, crossed with its second, points outward."""
    points = np.empty((*position.shape[:2], 8), np.float32)
    points[..., :3], points[..., 3:6], points[..., 6], points[..., 7] = position, normal, u, v
    a, b, c, d = points[:-1, :-1], points[1:, :-1], points[1:, 1:], points[:-1, 1:]
    triangles = np.stack([a, b, d, b, c, d], axis=2).reshape(-1, 3, 8)
    return triangles[_face_normals(triangles).any(axis=1)]


def _face_normals(triangles: Triangles) -> NDArray[np.float32]:
    return np.cross(triangles[:, 1, :3] - triangles[:, 0, :3], triangles[:, 2, :3] - triangles[:, 0, :3])


def _stack(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> NDArray[np.float64]:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(float)
