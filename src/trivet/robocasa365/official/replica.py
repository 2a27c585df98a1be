"""RoboCasa's scene as a model of our own MuJoCo, for the raster renderer to draw.

Compiling the kitchen's XML again would read every asset a second time, and this MuJoCo would centre the meshes its own
way. So an empty model with enough room is compiled, and the child's compiled arrays are copied into it. It is for
drawing only.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.render.raster.renderer import RasterRenderer
from trivet.render.renderer import Image
from trivet.robocasa365.official.child.scenery import HIDDEN_GROUP, OPAQUE_FROM_ALPHA

_TETRAHEDRON_VERTICES = np.vstack([np.zeros(3), np.eye(3)])
_TETRAHEDRON_FACES = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
_TEXTURE_WIDTH = 4096
_UNSET_RGBA = (0.5, 0.5, 0.5, 1.0)
"""A geom of this colour takes its material's."""


class SceneReplica:
    """Shows one scene at a time."""

    def __init__(self) -> None:
        self._room: dict[str, int] = {}
        self._roomiest: mujoco.MjModel | None = None

    def load(self, scenery: Mapping[str, Any]) -> None:
        """`scenery` is what `child.scenery.describe` returns."""
        self._cameras = {name: str(index) for index, name in enumerate(scenery["cameras"])}
        self._model = model = self._model_with_room_for(scenery["arrays"])
        # Whatever an earlier, larger scene left beyond this one's rows must not show.
        model.geom_group[:], model.light_active[:] = HIDDEN_GROUP, False
        model.geom_type[:], model.tex_type[:] = mujoco.mjtGeom.mjGEOM_SPHERE, mujoco.mjtTexture.mjTEXTURE_2D
        model.light_type[:] = mujoco.mjtLightType.mjLIGHT_SPOT
        for name, values in scenery["arrays"].items():
            getattr(model, name)[: len(values)] = values
        model.light_type[np.flatnonzero(scenery["directional_lights"])] = mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
        for name, value in scenery["headlight"].items():
            setattr(model.vis.headlight, name, value)
        model.stat.extent = scenery["extent"]
        model.vis.map.znear, model.vis.map.zfar = scenery["clipping"]
        self._data = mujoco.MjData(model)
        self._renderer: RasterRenderer | None = None

    def posed(self, moment: Mapping[str, NDArray[Any]]) -> tuple[mujoco.MjModel, mujoco.MjData]:
        for name, values in moment.items():
            getattr(self._model if hasattr(self._model, name) else self._data, name)[: len(values)] = values
        return self._model, self._data

    def draw(
        self,
        moment: Mapping[str, NDArray[Any]],
        cameras: Sequence[str],
        height: int,
        width: int,
        with_depth: Collection[str],
    ) -> list[Image]:
        """`moment` is what `child.scenery.moment` returns."""
        self.posed(moment)
        # Made late, because it reads the sizes of planes as it starts.
        self._renderer = self._renderer or RasterRenderer(self._model, textures_as_in_mujoco_3_3=True)
        names, deep_names = [self._cameras[each] for each in cameras], [self._cameras[each] for each in with_depth]
        colours = self._renderer.render_all(self._data, names, height, width)
        with self._only_opaque_geoms() if with_depth else contextlib.nullcontext():
            deep = self._renderer.render_all(self._data, deep_names, height, width, with_depth=deep_names)
        depths = {camera: image.depth for camera, image in zip(with_depth, deep, strict=True)}
        return [Image(image.rgb, depths.get(camera)) for camera, image in zip(cameras, colours, strict=True)]

    @contextlib.contextmanager
    def _only_opaque_geoms(self) -> Iterator[None]:
        """Nothing else has depth in RoboCasa's own frames. Its debugging marks are there, with a negative opacity."""
        model, groups = self._model, self._model.geom_group.copy()
        from_material = (model.geom_matid >= 0) & (model.geom_rgba == _UNSET_RGBA).all(axis=1)
        opacity = model.geom_rgba[:, 3].copy()
        opacity[from_material] = model.mat_rgba[model.geom_matid[from_material], 3]
        model.geom_group[opacity < OPAQUE_FROM_ALPHA] = HIDDEN_GROUP
        try:
            yield
        finally:
            model.geom_group[:] = groups

    def _model_with_room_for(self, arrays: Mapping[str, NDArray[Any]]) -> mujoco.MjModel:
        """Compiling takes a second, so the model only grows, and by more than it must."""
        if self._roomiest is None or any(len(values) > self._room[name] for name, values in arrays.items()):
            for name, values in arrays.items():
                self._room[name] = max(self._room.get(name, 0), _with_spare(len(values)))
            self._roomiest = _empty_model(self._room)
        return self._roomiest


def _with_spare(count: int) -> int:
    """Generous with the short arrays, which cost nothing and vary the most."""
    return count + max(count // 4, min(2 * count, 20_000))


def _empty_model(counts: Mapping[str, int]) -> mujoco.MjModel:
    """Nothing in it shows. Its first texture and mesh make the room for all the pixels and triangles."""
    spec = mujoco.MjSpec()
    for _ in range(counts["geom_type"]):
        spec.worldbody.add_geom(size=[1, 1, 1], group=HIDDEN_GROUP, contype=0, conaffinity=0)
    for index in range(counts["cam_fovy"]):
        spec.worldbody.add_camera(name=str(index))
    for _ in range(counts["light_active"]):
        spec.worldbody.add_light(type=mujoco.mjtLightType.mjLIGHT_SPOT, active=False)
    for index in range(counts["mat_rgba"]):
        spec.add_material(name=str(index))
    for index in range(counts["tex_type"]):
        _add_texture(spec, str(index), size_bytes=counts["tex_data"] if index == 0 else 1)
    for index in range(counts["mesh_facenum"]):
        _add_mesh(spec, str(index), counts if index == 0 else {})
    return spec.compile()


def _add_texture(spec: mujoco.MjSpec, name: str, size_bytes: int) -> None:
    spec.add_texture(
        name=name,
        type=mujoco.mjtTexture.mjTEXTURE_2D,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_FLAT,
        width=_TEXTURE_WIDTH,
        height=math.ceil(size_bytes / (3 * _TEXTURE_WIDTH)),
    )


def _add_mesh(spec: mujoco.MjSpec, name: str, counts: Mapping[str, int]) -> None:
    def repeated(rows: NDArray[Any], array: str) -> NDArray[Any]:
        return np.resize(rows, (max(counts.get(array, 0), len(rows)), rows.shape[1])).ravel()

    mesh = spec.add_mesh(name=name, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
    mesh.uservert = repeated(_TETRAHEDRON_VERTICES, "mesh_vert")
    mesh.usernormal = repeated(np.ones((4, 3)), "mesh_normal")
    mesh.usertexcoord = repeated(np.zeros((4, 2)), "mesh_texcoord")
    mesh.userface = mesh.userfacenormal = mesh.userfacetexcoord = repeated(_TETRAHEDRON_FACES, "mesh_face")
