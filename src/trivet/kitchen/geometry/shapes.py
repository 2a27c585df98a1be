"""The few kinds of mesh from which every fixture and object is made. Sizes are whole lengths, not halves."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trivet.compiled import kernel
from trivet.kitchen.geometry.mesh import Mesh, cross, merge, project_uv, unit
from trivet.sim.pose import Array

Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")

_MOST_REMEMBERED = 1500
# A profile that bends by more than this has a sharp edge there.
_CREASE_COSINE = np.cos(np.radians(40))


def remembered(draw: Callable[Arguments, Drawn]) -> Callable[Arguments, Drawn]:
    """Most of a kitchen's shapes recur in the next kitchen. No mesh is ever changed in place, so they can be shared."""
    meshes: dict[bytes, Drawn] = {}

    @functools.wraps(draw)
    def recall(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Drawn:
        values = (np.asarray(value, dtype=np.float64).tobytes() for value in (*arguments, *keywords.values()))
        key = b"|".join([*values, *map(str.encode, keywords)])
        if key not in meshes:
            if len(meshes) >= _MOST_REMEMBERED:
                meshes.clear()
            meshes[key] = draw(*arguments, **keywords)
        return meshes[key]

    return recall


def _box_pattern() -> tuple[Array, Array, NDArray[np.int64]]:
    """Three vertices for each corner, one on each face that meets there. The 12 faces of a plain box come first."""
    corners = list(itertools.product((-1, 1), repeat=3))
    signs, axes = np.repeat(corners, 3, axis=0).astype(float), np.tile(np.eye(3), (8, 1))
    sides = [np.flatnonzero((axes[:, a] == 1) & (signs[:, a] == s)) for a in range(3) for s in (-1, 1)]
    edges = [
        np.flatnonzero((axes[:, a] + axes[:, b] == 1) & (signs[:, a] == s) & (signs[:, b] == t))
        for a, b in itertools.combinations(range(3), 2)
        for s, t in itertools.product((-1, 1), repeat=2)
    ]
    strips = [triangle for quad in sides + edges for triangle in (quad[:3], quad[1:])]
    faces = np.array([*strips, *np.arange(24).reshape(8, 3)])
    a, b, c = (signs * (1 + axes))[faces.T]
    inward = (cross(b - a, c - a) * a).sum(axis=1) < 0
    faces[inward] = faces[inward, ::-1]
    return signs, axes, faces


_BOX_SIGNS, _BOX_AXES, _BOX_FACES = _box_pattern()
_BOX_NORMALS, _BOX_INSETS, _PLAIN_BOX_FACES = _BOX_SIGNS * _BOX_AXES, 1 - _BOX_AXES, _BOX_FACES[:12]
_BOX_UV_AXES = project_uv(np.tile(np.arange(3.0), (24, 1)), _BOX_NORMALS).astype(np.intp)


def box(size: ArrayLike, at: ArrayLike = (0, 0, 0), bevel: float = 0.0) -> Mesh:
    """Centred on `at`. A bevel is shaded as if rounded."""
    vertices, uv_m = _box_corners(np.array(size, dtype=np.float64), np.array(at, dtype=np.float64), float(bevel))
    return Mesh(vertices, _BOX_NORMALS, _BOX_FACES if bevel else _PLAIN_BOX_FACES, uv_m)


@kernel()
def _box_corners(size: Array, at: Array, bevel: float) -> tuple[Array, Array]:
    """Compiled, since a kitchen has some four hundred boxes."""
    vertices, uv_m, inset = np.empty((24, 3)), np.empty((24, 2)), min(bevel, 0.9 * (size.min() / 2)) if bevel else 0.0
    for corner in range(24):
        for axis in range(3):
            half = size[axis] / 2 - inset * _BOX_INSETS[corner, axis]
            vertices[corner, axis] = _BOX_SIGNS[corner, axis] * half + at[axis]
        for side in range(2):
            uv_m[corner, side] = vertices[corner, _BOX_UV_AXES[corner, side]]
    return vertices, uv_m


@remembered
def open_box(size: ArrayLike, wall: float) -> tuple[Mesh, Mesh]:
    """A centred box that is open toward -y: its outside with the rim, and its inside."""
    outer = box(size)
    inner = box(np.asarray(size) - (2 * wall, wall, 2 * wall), (0, -wall / 2, 0))
    is_wall = outer.normals[outer.faces[:, 0], 1] >= 0
    width, depth, height = np.asarray(size)
    outside = merge([outer.with_faces(is_wall), frame(width, height, wall).moved((0, -depth / 2, 0))])
    return outside, replace(inner, normals=-inner.normals, faces=inner.faces[is_wall, ::-1])


def quad(corners: ArrayLike) -> Mesh:
    """One-sided, facing whoever sees its four corners counter-clockwise."""
    return Mesh.from_faces(corners, [(0, 1, 2), (0, 2, 3)])


@remembered
def frame(width: float, height: float, border: float) -> Mesh:
    """A flat rectangular ring on the plane y = 0, facing -y."""
    signs = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)])
    half = np.array([width, 0, height]) / 2
    vertices = np.vstack([signs * half, signs * (half - border)])
    faces = [face for a, b in ((0, 1), (1, 2), (2, 3), (3, 0)) for face in ((a, b, b + 4), (a, b + 4, a + 4))]
    return Mesh(vertices, np.tile((0.0, -1.0, 0.0), (8, 1)), np.array(faces), vertices[:, [0, 2]])


@remembered
def lathe(profile_rz: ArrayLike, segments: int = 24, squareness: float = 2.0) -> Mesh:
    """A profile of (radius, height) points, turned about the z axis.

    List the points from the underside, outward and up, then back in: the material lies on the left. A `squareness`
    above 2 bulges the cross-section from a circle toward a square with rounded corners.
    """
    points, normals_rz, length_m, joined = _split_at_creases(np.asarray(profile_rz, dtype=np.float64))
    angles, section, outward = _section(segments, squareness)

    def sweep(rz: Array, xy: Array) -> Array:
        swept = np.empty((len(rz), segments + 1, 3))
        swept[..., :2], swept[..., 2] = rz[:, None, :1] * xy, rz[:, 1:]
        return swept

    uv_m = _pairs(angles * points[:, 0].max(), length_m[:, None])
    return _grid(sweep(points, section), sweep(normals_rz, outward), uv_m, joined)


@functools.cache
def _section(segments: int, squareness: float) -> tuple[Array, Array, Array]:
    """The angles round a lathe's axis, and its point and normal at each."""
    angles = np.linspace(0, 2 * np.pi, segments + 1)
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    section = circle / ((np.abs(circle) ** squareness).sum(axis=1, keepdims=True) ** (1 / squareness))
    return angles, section, unit(np.sign(section) * np.abs(section) ** (squareness - 1))


def _pairs(u: Array, v: Array) -> Array:
    """Of a row and a column, in either order. `np.meshgrid` takes several times as long."""
    pairs = np.empty((*np.broadcast(u, v).shape, 2))
    pairs[..., 0], pairs[..., 1] = u, v
    return pairs


def cylinder(radius: float, height: float, at: ArrayLike = (0, 0, 0), bevel: float = 0.0, segments: int = 20) -> Mesh:
    """Upright, and centred on `at`."""
    half = height / 2
    lower = [(0, -half), (radius - bevel, -half), (radius, bevel - half)] if bevel else [(0, -half), (radius, -half)]
    return lathe([*lower, *((r, -z) for r, z in reversed(lower))], segments).moved(at)


def ellipsoid(size: ArrayLike, at: ArrayLike = (0, 0, 0), segments: int = 16) -> Mesh:
    angles = np.linspace(0, np.pi, max(segments // 2, 5) + 1)
    ball = lathe(np.stack([np.sin(angles).round(12), -np.cos(angles)], axis=1) * 0.05, segments)
    return ball.scaled(np.asarray(size) / 0.1).moved(at)


@remembered
def tube(path: ArrayLike, radius: ArrayLike, segments: int = 10) -> Mesh:
    """A round bar with flat ends along a path of points, with one radius or one for each point."""
    points = np.asarray(path, dtype=np.float64)
    radii = np.broadcast_to(np.asarray(radius, dtype=np.float64), len(points))
    steps = points[1:] - points[:-1]
    along = unit(steps)
    tangents = unit(np.concatenate([along[:1], along[:-1] + along[1:], along[-1:]]))
    sides = [np.eye(3)[np.abs(tangents[0]).argmin()]]
    for tangent in tangents:  # Carrying one side vector along the path keeps the tube from twisting.
        sides.append(unit(sides[-1] - tangent * (sides[-1] @ tangent)))
    side = np.array(sides[1:])
    angles, _, _ = _section(segments, 2.0)
    normals = np.cos(angles)[:, None] * side[:, None] + np.sin(angles)[:, None] * cross(tangents, side)[:, None]
    rings = points[:, None] + radii[:, None, None] * normals
    uv_m = _pairs(_distances(steps)[:, None], angles * radii.max())
    wall = _grid(rings, normals, uv_m, np.ones(len(steps), dtype=bool))
    return merge([wall, _cap(rings[0, :0:-1]), _cap(rings[-1, :-1])])


def prism(outline_xy: ArrayLike, height: float) -> Mesh:
    """A counter-clockwise outline raised from z = 0. All of the outline must be visible from its points' mean."""
    outline = np.asarray(outline_xy, dtype=np.float64)
    points, normals_xy, length_m, joined = _split_at_creases(np.vstack([outline, outline[:1]]))
    heights = np.tile([height, 0.0], (len(points), 1))
    vertices = np.dstack([np.repeat(points[:, None], 2, axis=1), heights])
    normals = np.dstack([np.repeat(normals_xy[:, None], 2, axis=1), 0 * heights])
    wall = _grid(vertices, normals, np.dstack([np.stack([length_m] * 2, axis=1), heights]), joined)
    floor = np.column_stack([outline, np.zeros(len(outline))])
    return merge([wall, _cap(floor[::-1]), _cap(floor).moved((0, 0, height))])


def arc(radius: float, start_rad: float, stop_rad: float, count: int = 8) -> Array:
    """Points on a circle about the origin, for profiles, outlines and paths."""
    angles = np.linspace(start_rad, stop_rad, count)
    return radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)


def _split_at_creases(
    line: Array,
) -> tuple[Array, Array, Array, NDArray[np.bool_]]:
    """A plane line's points, doubled at sharp bends, with their normals, distances along it, and which are joined."""
    steps = line[1:] - line[:-1]
    right = unit(steps)[:, ::-1] * (1, -1)
    rows, normals = [0], [right[0]]
    for index, (before, after) in enumerate(itertools.pairwise(right), start=1):
        at_bend = [before + after] if before @ after > _CREASE_COSINE else [before, after]
        rows += [index] * len(at_bend)
        normals += at_bend
    rows.append(len(line) - 1)
    return (
        line[rows],
        unit(np.array([*normals, right[-1]])),
        _distances(steps)[rows],
        np.array([after > before for before, after in itertools.pairwise(rows)]),
    )


def _grid(vertices: Array, normals: Array, uv_m: Array, joined: NDArray[np.bool_]) -> Mesh:
    """The surface through rows of points, between each row and the next where `joined`."""
    points, faces = vertices.reshape(-1, 3), _grid_faces(vertices.shape[1], joined.tobytes())
    a, b, c = points[faces.T]
    has_area = np.abs(cross(b - a, c - a)).max(axis=1) > 1e-14  # Half of the faces round a pole have none.
    return Mesh(points, normals.reshape(-1, 3), faces[has_area], uv_m.reshape(-1, 2))


@functools.lru_cache(maxsize=512)
def _grid_faces(columns: int, joined: bytes) -> NDArray[np.int64]:
    index, is_joined = np.arange((len(joined) + 1) * columns).reshape(-1, columns), np.frombuffer(joined, dtype=bool)
    low, high = index[:-1][is_joined], index[1:][is_joined]
    corners = [low[:, :-1], low[:, 1:], high[:, 1:], low[:, :-1], high[:, 1:], high[:, :-1]]
    return np.stack(corners, axis=-1).reshape(-1, 3)


def _distances(steps: Array) -> Array:
    """Along a line, to each of its points."""
    return np.array([0.0, *itertools.accumulate(np.sqrt(np.add.reduce(steps * steps, axis=1)).tolist())])


def _cap(ring: Array) -> Mesh:
    fan = [(corner, (corner + 1) % len(ring), len(ring)) for corner in range(len(ring))]
    return Mesh.from_faces(np.concatenate([ring, np.add.reduce(ring, keepdims=True) / len(ring)]), fan)
