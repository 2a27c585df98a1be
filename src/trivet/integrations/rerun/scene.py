"""Mirrors a simulator's scene in a recording: a mesh for each body, and its pose whenever it moves."""

from __future__ import annotations

import numpy as np
import rerun as rr
from numpy.typing import NDArray

from trivet.render.posed_scene import PosedScene, TriangleMesh

_STILL = 1e-4
_METRES_A_NEWTON, _LONGEST_ARROW_M = 0.004, 0.4
_CONTACT_COLOUR = (230, 60, 50)


class SceneMirror:
    """A geom that changes within its body, as a flame or the water in a jug does, becomes a part of its own."""

    def __init__(self, stream: rr.RecordingStream, scene: PosedScene) -> None:
        self._stream = stream
        shown = np.flatnonzero(scene.colours()[:, 3] > 0)
        self._anchor_of = np.arange(len(scene.positions))
        """For each geom, the one whose frame is that of its part."""
        _, first, body = np.unique(scene.body_of_geom[shown], return_index=True, return_inverse=True)
        self._anchor_of[shown] = shown[first][body]
        self._forms = np.zeros_like(self._forms_in(scene))
        self._poses = np.full((len(scene.positions), 12), np.inf)
        self._mesh_counts: dict[int, int] = {}
        self._is_new = True
        self._had_contacts = False

    def show(self, scene: PosedScene) -> None:
        changed = np.flatnonzero(np.abs(self._forms_in(scene) - self._forms).max(axis=1) > _STILL)
        stale = {*self._anchor_of[changed].tolist()}
        if not self._is_new:
            self._anchor_of[changed] = changed
            stale |= {*changed.tolist()}
        self._forms, self._is_new = np.where(self._is_in(stale)[:, None], self._forms_in(scene), self._forms), False
        colours = scene.colours()
        for anchor in stale:
            self._show_shape(scene, anchor, colours)
        poses, anchors = np.hstack([scene.positions, scene.rotations]), np.unique(self._anchor_of[colours[:, 3] > 0])
        for anchor in anchors[np.abs(poses[anchors] - self._poses[anchors]).max(axis=1) > _STILL].tolist():
            self._poses[anchor] = poses[anchor]
            pose = rr.Transform3D(translation=poses[anchor, :3], mat3x3=poses[anchor, 3:].reshape(3, 3))
            self._stream.log(_path(scene, anchor), pose)
        self._show_contacts(scene.contacts)

    def _is_in(self, anchors: set[int]) -> NDArray[np.bool_]:
        return np.isin(self._anchor_of, list(anchors))

    def _relative_poses(self, scene: PosedScene) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        rotations = scene.rotations.reshape(-1, 3, 3)
        to_anchor, offsets = (
            rotations[self._anchor_of].swapaxes(1, 2),
            scene.positions - scene.positions[self._anchor_of],
        )
        return (to_anchor @ offsets[..., None])[..., 0], to_anchor @ rotations

    def _forms_in(self, scene: PosedScene) -> NDArray[np.float64]:
        """For each geom, all that its share of its part's mesh depends on. Zeros for one that is not drawn."""
        (positions, rotations), colours = self._relative_poses(scene), scene.colours()
        return np.hstack([positions, rotations.reshape(-1, 9), scene.model.geom_size, colours]) * (colours[:, 3:] > 0)

    def _show_shape(self, scene: PosedScene, anchor: int, colours: NDArray[np.float32]) -> None:
        """Rerun has one opacity for a mesh, so a part has a mesh for each."""
        geoms, path = np.flatnonzero((self._anchor_of == anchor) & (colours[:, 3] > 0)), _path(scene, anchor)
        opacities = np.unique(colours[geoms, 3]).tolist()
        for number in range(len(opacities), self._mesh_counts.get(anchor, 0)):
            self._stream.log([*path, "shape", str(number)], rr.Clear())
        self._mesh_counts[anchor] = len(opacities)
        for number, opacity in enumerate(opacities):
            alike = geoms[colours[geoms, 3] == opacity].tolist()
            meshes = [self._placed(scene, geom) for geom in alike]
            sizes = [len(mesh.vertices) for mesh in meshes]
            rgb = np.repeat([colours[geom, :3] * scene.tint(geom) for geom in alike], sizes, axis=0)
            starts = np.cumsum([0, *sizes[:-1]], dtype=np.uint32)
            mesh = rr.Mesh3D(
                vertex_positions=np.concatenate([each.vertices for each in meshes]),
                vertex_normals=np.concatenate([each.normals for each in meshes]),
                triangle_indices=np.concatenate(
                    [each.triangles + start for each, start in zip(meshes, starts, strict=True)]
                ),
                vertex_colors=np.rint(255 * rgb).astype(np.uint8),
                albedo_factor=[255, 255, 255, round(255 * opacity)],
            )
            self._stream.log([*path, "shape", str(number)], mesh)

    def _placed(self, scene: PosedScene, geom: int) -> TriangleMesh:
        mesh, position, rotation = scene.mesh(geom), self._forms[geom, :3], self._forms[geom, 3:12].reshape(3, 3)
        vertices, normals = mesh.vertices @ rotation.T + position, mesh.normals @ rotation.T
        return TriangleMesh(vertices.astype(np.float32), normals.astype(np.float32), mesh.triangles)

    def _show_contacts(self, contacts: NDArray[np.float64]) -> None:
        if len(contacts) or self._had_contacts:
            vectors = contacts[:, 3:] * _METRES_A_NEWTON
            vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True) / _LONGEST_ARROW_M, 1)
            arrows = rr.Arrows3D(origins=contacts[:, :3], vectors=vectors, colors=_CONTACT_COLOUR, radii=0.003)
            self._stream.log("world/contacts", arrows)
        self._had_contacts = bool(len(contacts))


def _path(scene: PosedScene, anchor: int) -> list[object]:
    return ["world", "bodies", scene.body_names[scene.body_of_geom[anchor]] or "unnamed", str(anchor)]
