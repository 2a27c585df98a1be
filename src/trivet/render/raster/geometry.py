"""Every triangle of a model, in the two forms that a frame reads.

For `visibility`, which goes through them all, positions lie in batches of `LANES` triangles: nine rows of `LANES`
floats. For `surfaces`, which picks a few, each triangle lies whole, as in `shapes`. A shape is a run of batches, filled
up with triangles of no area.
"""

from __future__ import annotations

import functools
import itertools
import math
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.render import shapes
from trivet.render.raster.lanes import LANES, aligned_empty, gather_quads, outer_kernel, store

BATCH = 9 * LANES
CORNER, TRIANGLE = 8, 24
"""How many floats each takes."""

PLANE, HEIGHT_FIELD, SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX, MESH, SDF = range(9)
"""`mjtGeom`, as constants that kernels can read."""

LEVELS = 3
"""Of detail, along each axis of a primitive. The last is MuJoCo's own."""

_FLAT_BELOW_COSINE = 0.8


class Geometry(NamedTuple):
    batches: NDArray[np.float32]
    triangles: NDArray[np.float32]
    primitives: NDArray[np.int32]
    """First batch and number of batches, by geom type and the level along x, y and z."""
    own_shape: NDArray[np.int32]
    """The same by geom, for those that are not primitives. A last row holds the haze."""
    bounds: NDArray[np.float64]
    """The centre and half-sizes of each own shape."""
    period: NDArray[np.float64]
    """By geom, `shapes.plane_period` along x and y where a plane is infinite, else 0."""
    has_texcoords: NDArray[np.bool_]


def geometry_of(model: mujoco.MjModel) -> Geometry:
    quality = model.vis.quality
    packed, primitives = _primitives(quality.numslices, quality.numstacks, quality.numquads)
    parts, count = [packed], len(packed)
    own_shape = np.zeros((model.ngeom + 1, 2), np.int32)
    bounds, period = model.geom_aabb.copy(), np.zeros((model.ngeom, 2))

    def add(row: int, triangles: shapes.Triangles) -> None:
        nonlocal count
        parts.append(_pack(triangles))
        own_shape[row] = count, len(parts[-1])
        count += len(parts[-1])

    for geom in np.flatnonzero(np.isin(model.geom_type, (PLANE, HEIGHT_FIELD))).tolist():
        if model.geom_type[geom] == PLANE:
            triangles = shapes.plane(model, geom)
            period[geom] = [shapes.plane_period(model, geom, k) * (model.geom_size[geom, k] <= 0) for k in (0, 1)]
        else:
            triangles = shapes.height_field(model, model.geom_dataid[geom])
        add(geom, triangles)
        bounds[geom] = 0, 0, 0, *(np.abs(triangles[:, :, axis]).max() for axis in range(3))
    if period.any():
        add(-1, shapes.haze(quality.numslices, model.vis.map.haze))

    meshed = np.flatnonzero(np.isin(model.geom_type, (MESH, SDF)) & (model.geom_dataid >= 0))
    meshes, mesh_of_geom = np.unique(model.geom_dataid[meshed], return_inverse=True)
    sizes = -(-model.mesh_facenum[meshes] // LANES)
    starts = count + np.cumsum(sizes) - sizes
    own_shape[meshed] = np.column_stack([starts, sizes])[mesh_of_geom]
    has_texcoords = model.geom_type != HEIGHT_FIELD
    has_texcoords[meshed] = model.mesh_texcoordadr[model.geom_dataid[meshed]] >= 0

    batches, corners = (aligned_empty((count + sizes.sum()) * size, np.float32) for size in (BATCH, LANES * TRIANGLE))
    np.concatenate(parts, out=corners.reshape(-1, LANES * TRIANGLE)[:count])
    _read_meshes(_Meshes(*(getattr(model, f"mesh_{name}") for name in _Meshes._fields)), meshes, starts, corners)
    _batch_positions(corners, np.arange(LANES, dtype=np.int32) * TRIANGLE, batches)
    return Geometry(batches, corners, primitives, own_shape, bounds, period, has_texcoords)


@functools.lru_cache(maxsize=4)
def _primitives(slices: int, stacks: int, quads: int) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    around = [min(slices, max(slices // share, 8)) for share in (4, 2, 1)]
    over = [max(stacks // share, 1) for share in (8, 4, 2)]
    along, rings, cells = (1, max(stacks // 4, 1), stacks), (1, over[0], over[2]), (1, max(quads // 2, 1), quads)
    recipes = {}
    for x, y, z in itertools.product(range(LEVELS), repeat=3):
        recipes[SPHERE, x, y, z] = recipes[ELLIPSOID, x, y, z] = (shapes.sphere, around[x], 2 * over[x])
        recipes[CAPSULE, x, y, z] = (shapes.capsule, around[x], along[z], over[x])  # type: ignore[assignment]
        recipes[CYLINDER, x, y, z] = (shapes.cylinder, around[x], along[z], rings[y])  # type: ignore[assignment]
        recipes[BOX, x, y, z] = (shapes.box, cells[x], cells[y], cells[z])  # type: ignore[assignment]
    packed = {recipe: _pack(recipe[0](*recipe[1:])) for recipe in dict.fromkeys(recipes.values())}
    starts = dict(zip(packed, itertools.accumulate(map(len, packed.values()), initial=0), strict=False))
    table = np.zeros((BOX + 1, LEVELS, LEVELS, LEVELS, 2), np.int32)
    for key, recipe in recipes.items():
        table[key] = starts[recipe], len(packed[recipe])
    return np.concatenate(list(packed.values())), table


def _pack(triangles: shapes.Triangles) -> NDArray[np.float32]:
    """A row for each batch."""
    return np.pad(triangles, [(0, -len(triangles) % LANES), (0, 0), (0, 0)]).reshape(-1, LANES * TRIANGLE)


def unpack(geometry: Geometry, first_batch: int, batches: int) -> shapes.Triangles:
    triangles = geometry.triangles.reshape(-1, 3, CORNER)[first_batch * LANES :][: batches * LANES]
    return triangles[triangles.any(axis=(1, 2))]


@outer_kernel
def _batch_positions(triangles: Any, offsets: Any, batches: Any) -> None:
    for batch in range(len(batches) // BATCH):
        for corner in range(3):
            position = gather_quads(triangles, offsets, 0, batch * LANES * TRIANGLE + corner * CORNER)
            for axis in range(3):
                store(batches, batch * BATCH + (3 * corner + axis) * LANES, position[axis])


class _Meshes(NamedTuple):
    """The model's `mesh_` arrays."""

    faceadr: Any
    facenum: Any
    vertadr: Any
    normaladr: Any
    texcoordadr: Any
    face: Any
    facenormal: Any
    facetexcoord: Any
    vert: Any
    normal: Any
    texcoord: Any


@outer_kernel
def _read_meshes(source: _Meshes, meshes: Any, starts: Any, triangles: Any) -> None:
    for position in range(len(meshes)):
        mesh = meshes[position]
        count, textured = source.facenum[mesh], source.texcoordadr[mesh] >= 0
        first = starts[position] * LANES * TRIANGLE
        for index in range(count * TRIANGLE, -(-count // LANES) * LANES * TRIANGLE):
            triangles[first + index] = 0
        for index in range(count):
            face = source.faceadr[mesh] + index
            a = source.vert[source.vertadr[mesh] + source.face[face, 0]]
            b = source.vert[source.vertadr[mesh] + source.face[face, 1]]
            c = source.vert[source.vertadr[mesh] + source.face[face, 2]]
            ab, ac = (b[0] - a[0], b[1] - a[1], b[2] - a[2]), (c[0] - a[0], c[1] - a[1], c[2] - a[2])
            flat = ab[1] * ac[2] - ab[2] * ac[1], ab[2] * ac[0] - ab[0] * ac[2], ab[0] * ac[1] - ab[1] * ac[0]
            length = math.sqrt(flat[0] * flat[0] + flat[1] * flat[1] + flat[2] * flat[2])
            for corner in range(3):
                vertex = source.vertadr[mesh] + source.face[face, corner]
                normal = source.normal[source.normaladr[mesh] + source.facenormal[face, corner]]
                # MuJoCo keeps the creases of a mesh sharp, unless it has texture coordinates.
                agreement = normal[0] * flat[0] + normal[1] * flat[1] + normal[2] * flat[2]
                creased = not textured and agreement < _FLAT_BELOW_COSINE * length
                at = first + index * TRIANGLE + corner * CORNER
                for axis in range(3):
                    triangles[at + axis] = source.vert[vertex, axis]
                    triangles[at + 3 + axis] = flat[axis] / length if creased else normal[axis]
                texcoord = source.texcoordadr[mesh] + source.facetexcoord[face, corner]
                for axis in range(2):
                    triangles[at + 6 + axis] = source.texcoord[texcoord, axis] if textured else 0
