"""RoboCasa's scene as a model of our own MuJoCo, for the raster renderer to draw.

Compiling the kitchen's XML again would read every asset a second time, and this MuJoCo would centre the meshes its own
way. So an empty model with enough room is compiled, and the child's compiled arrays are copied into it. It is for
drawing only.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.render.raster.renderer import RasterRenderer

_TETRAHEDRON_VERTICES = np.vstack([np.zeros(3), np.eye(3)])
_TETRAHEDRON_FACES = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
_TEXTURE_WIDTH = 4096


class Replica:
    def __init__(self, scenery: Mapping[str, Any]) -> None:
        """`scenery` is what `child.scenery.describe` returns."""
        self._model = model = _model_with_room_for(scenery)
        for name, values in scenery["arrays"].items():
            getattr(model, name)[: len(values)] = values
        for name, value in scenery["headlight"].items():
            setattr(model.vis.headlight, name, value)
        model.stat.extent = scenery["extent"]
        model.vis.map.znear, model.vis.map.zfar = scenery["clipping"]
        self._data = mujoco.MjData(model)
        self._renderer: RasterRenderer | None = None

    def draw(
        self, moment: Mapping[str, NDArray[Any]], cameras: Sequence[str], height: int, width: int
    ) -> list[NDArray[np.uint8]]:
        """`moment` is what `child.scenery.moment` returns."""
        for name, values in moment.items():
            getattr(self._model if hasattr(self._model, name) else self._data, name)[:] = values
        # Made late, because it reads the sizes of planes as it starts.
        self._renderer = self._renderer or RasterRenderer(self._model, textures_as_in_mujoco_3_3=True)
        return [self._renderer.render(self._data, camera, height, width).rgb for camera in cameras]


def _model_with_room_for(scenery: Mapping[str, Any]) -> mujoco.MjModel:
    counts = {name: len(values) for name, values in scenery["arrays"].items()}
    spec = mujoco.MjSpec()
    for _ in range(counts["geom_type"]):
        spec.worldbody.add_geom(size=[1, 1, 1], contype=0, conaffinity=0)
    for name in scenery["cameras"]:
        spec.worldbody.add_camera(name=name)
    for directional in scenery["directional_lights"]:
        kinds = mujoco.mjtLightType
        spec.worldbody.add_light(type=kinds.mjLIGHT_DIRECTIONAL if directional else kinds.mjLIGHT_SPOT)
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
