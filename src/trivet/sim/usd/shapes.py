"""Geoms as USD's shapes, and back."""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.typing import NDArray
from pxr import Sdf, Usd, UsdGeom, Vt

from trivet.sim.pose import Pose, rotation_about
from trivet.sim.usd.prims import add_child, place, placement, pose_of

_KIND = mujoco.mjtGeom
_TYPE_NAMES = {
    _KIND.mjGEOM_BOX: "Cube",
    _KIND.mjGEOM_SPHERE: "Sphere",
    _KIND.mjGEOM_ELLIPSOID: "Sphere",
    _KIND.mjGEOM_CYLINDER: "Cylinder",
    _KIND.mjGEOM_CAPSULE: "Capsule",
    _KIND.mjGEOM_MESH: "Mesh",
}
_Z_TO_AXIS = {"X": (0, np.pi / 2, 0), "Y": (-np.pi / 2, 0, 0), "Z": (0, 0, 0)}


def write_shape(parent: Usd.Prim, model: mujoco.MjModel, index: int) -> Usd.Prim:
    geom = model.geom(index)
    kind = _KIND(geom.type[0])
    if kind not in _TYPE_NAMES:
        raise ValueError(f"The geom {geom.name or index} is no box, sphere, cylinder, capsule or mesh.")
    prim = add_child(parent, geom.name or f"{_TYPE_NAMES[kind].lower()}_{index}", _TYPE_NAMES[kind])
    is_scaled = kind in (_KIND.mjGEOM_BOX, _KIND.mjGEOM_ELLIPSOID)  # USD's own reach from -1 to 1.
    place(prim, pose_of(geom.pos, geom.quat), geom.size if is_scaled else None)
    if kind == _KIND.mjGEOM_MESH:
        _write_mesh(UsdGeom.Mesh(prim), model, geom.dataid[0])
    elif not is_scaled:
        prim.GetAttribute("radius").Set(geom.size[0])
        if height := prim.GetAttribute("height"):
            height.Set(2 * geom.size[1])
    boundable = UsdGeom.Boundable(prim)
    boundable.CreateExtentAttr(UsdGeom.Boundable.ComputeExtentFromPlugins(boundable, Usd.TimeCode.Default()))
    return prim


def _write_mesh(mesh: UsdGeom.Mesh, model: mujoco.MjModel, index: int) -> None:
    faces = model.mesh_face[model.mesh_faceadr[index] :][: model.mesh_facenum[index]]
    mesh.CreatePointsAttr(model.mesh_vert[model.mesh_vertadr[index] :][: model.mesh_vertnum[index]])
    mesh.CreateFaceVertexCountsAttr([3] * len(faces))
    mesh.CreateFaceVertexIndicesAttr(faces.ravel())
    mesh.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)


def write_shading(prim: Usd.Prim, model: mujoco.MjModel, mesh: int) -> None:
    """A mesh's normals and texture coordinates."""
    faces = slice(model.mesh_faceadr[mesh], model.mesh_faceadr[mesh] + model.mesh_facenum[mesh])

    def add(name: str, kind: Sdf.ValueTypeName, values: NDArray[np.float32], indices: NDArray[np.int32]) -> None:
        primvar = UsdGeom.PrimvarsAPI(prim).CreatePrimvar(name, kind, UsdGeom.Tokens.faceVarying)
        primvar.Set(values)
        primvar.SetIndices(Vt.IntArray.FromNumpy(indices[faces].ravel()))

    normals = model.mesh_normal[model.mesh_normaladr[mesh] :][: model.mesh_normalnum[mesh]]
    add("normals", Sdf.ValueTypeNames.Normal3fArray, normals, model.mesh_facenormal)
    if count := model.mesh_texcoordnum[mesh]:
        texcoords = model.mesh_texcoord[model.mesh_texcoordadr[mesh] :][:count]
        add("st", Sdf.ValueTypeNames.TexCoord2fArray, _flipped(texcoords), model.mesh_facetexcoord)


def _flipped(texcoords: NDArray[np.float32]) -> NDArray[np.float32]:
    """USD counts from the bottom of an image, and MuJoCo from its top."""
    return np.column_stack([texcoords[:, 0], 1 - texcoords[:, 1]])


def read_shape(
    prim: Usd.Prim, spec: mujoco.MjSpec, geom: mujoco.MjsGeom, world_from_body: Pose, *, is_solid: bool
) -> None:
    """Gives `geom` its type, size and pose."""
    (pose, scale), type_name = placement(prim), prim.GetTypeName()
    lengths = np.abs(scale)
    if type_name == "Mesh":
        geom.type, geom.meshname = _KIND.mjGEOM_MESH, f"{prim.GetPath()}{' hull' * is_solid}"
        _read_mesh(prim, spec.add_mesh(name=geom.meshname), scale, is_solid)
    elif type_name == "Cube":
        geom.type, geom.size = _KIND.mjGEOM_BOX, lengths * prim.GetAttribute("size").Get() / 2
    elif type_name == "Sphere":
        geom.type = _KIND.mjGEOM_SPHERE if is_solid and np.allclose(lengths, lengths[0]) else _KIND.mjGEOM_ELLIPSOID
        geom.size = lengths * prim.GetAttribute("radius").Get()
    elif type_name in ("Cylinder", "Capsule"):
        axis = prim.GetAttribute("axis").Get()
        along, *across = np.roll(lengths, -"XYZ".index(axis))
        geom.type = _KIND.mjGEOM_CYLINDER if type_name == "Cylinder" else _KIND.mjGEOM_CAPSULE
        geom.size = max(across) * prim.GetAttribute("radius").Get(), along * prim.GetAttribute("height").Get() / 2, 0
        pose = pose @ Pose(np.zeros(3), rotation_about(_Z_TO_AXIS[axis]))
    else:
        raise ValueError(f"{prim.GetPath()} is a {type_name}. Use a Cube, Sphere, Cylinder, Capsule or Mesh.")
    local = world_from_body.inverse() @ pose
    geom.pos, geom.quat = local.position, local.quat_wxyz


def _read_mesh(prim: Usd.Prim, mesh: mujoco.MjsMesh, scale: NDArray[np.float64], is_solid: bool) -> None:
    points, counts, vertices = (
        np.array(prim.GetAttribute(name).Get() or []) for name in ("points", "faceVertexCounts", "faceVertexIndices")
    )
    if not len(counts) or counts.min() < 3 or counts.sum() != len(vertices):
        raise ValueError(f"{prim.GetPath()} has no faces, or their counts do not match their indices.")
    mesh.uservert, mesh.scale = points.ravel().tolist(), scale
    if is_solid:  # MuJoCo then takes the convex hull.
        return
    starts = (np.cumsum(counts) - counts).tolist()
    fans = [(at, at + k, at + k + 1) for at, count in zip(starts, counts, strict=True) for k in range(1, count - 1)]
    corners = np.ravel(fans)
    mesh.userface, mesh.inertia = vertices[corners].tolist(), mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
    if normals := _by_corner(prim, "normals", vertices):
        mesh.usernormal, mesh.userfacenormal = normals[0].ravel().tolist(), normals[1][corners].tolist()
    if st := _by_corner(prim, "st", vertices):
        mesh.usertexcoord, mesh.userfacetexcoord = _flipped(st[0]).ravel().tolist(), st[1][corners].tolist()


def _by_corner(
    prim: Usd.Prim, name: str, vertices: NDArray[np.int32]
) -> tuple[NDArray[np.float32], NDArray[np.int32]] | None:
    """A primvar's values, and an index into them for each corner of each face."""
    primvar = UsdGeom.PrimvarsAPI(prim).GetPrimvar(name)
    if not (primvar and primvar.HasAuthoredValue() and primvar.GetInterpolation() in ("vertex", "faceVarying")):
        return None
    values = np.array(primvar.Get())
    indices = np.array(primvar.GetIndices()) if primvar.IsIndexed() else np.arange(len(values), dtype=np.int32)
    return values, indices[vertices] if primvar.GetInterpolation() == "vertex" else indices
