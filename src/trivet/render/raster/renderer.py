"""Runs the stages of a frame: `instances`, `visibility`, `surfaces` and `shading`."""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.render.lens import Lens, fixed_camera, lens_of
from trivet.render.raster.canvas import Canvas, in_rows, new_canvas, new_fragments, read_colours
from trivet.render.raster.geometry import geometry_of
from trivet.render.raster.instances import INSTANCE, place_backdrop, place_geoms
from trivet.render.raster.lanes import LANES
from trivet.render.raster.lighting import LIGHT, MAX_LIGHTS, ModelLights, place_lights
from trivet.render.raster.materials import Materials
from trivet.render.raster.shading import blend, nearest_geoms, shade
from trivet.render.raster.surfaces import light_surfaces, new_surfaces
from trivet.render.raster.textures import textures_of
from trivet.render.raster.visibility import clear, draw
from trivet.render.renderer import Image

_OPTICAL_AXES = np.array([[1.0], [-1.0], [-1.0]])


class RasterRenderer:
    def __init__(self, model: mujoco.MjModel, *, textures_as_in_mujoco_3_3: bool = False) -> None:
        self._model = model
        self._materials = Materials(*(getattr(model, name) for name in Materials._fields))
        self._model_lights = ModelLights(*(getattr(model, f"light_{name}") for name in ModelLights._fields))
        self._headlight = model.vis.headlight
        self._headlight_colours = self._headlight.ambient, self._headlight.diffuse, self._headlight.specular
        self._geometry, self._textures = geometry_of(model), textures_of(model, textures_as_in_mujoco_3_3)
        self._skyboxes = np.flatnonzero(model.tex_type == mujoco.mjtTexture.mjTEXTURE_SKYBOX.value)
        self._horizons = np.flatnonzero(self._geometry.period.all(axis=1))
        self._instances, self._keys = np.zeros(model.ngeom + 2, INSTANCE), np.zeros(model.ngeom + 2)
        self._lights = np.zeros(MAX_LIGHTS, LIGHT)
        self._canvases: dict[tuple[int, int], Canvas] = {}
        self._fragments, self._surfaces = new_fragments(1 << 14), new_surfaces(1 << 16)

    def render(
        self,
        data: mujoco.MjData,
        camera: str,
        height: int,
        width: int,
        *,
        depth: bool = False,
        segmentation: bool = False,
    ) -> Image:
        viewpoint = fixed_camera(self._model, camera)
        lens = lens_of(self._model, viewpoint, height, width)
        if (height, width) not in self._canvases:
            self._canvases[height, width] = new_canvas(height, width)
        canvas = self._canvases[height, width]
        eye_from_world = np.empty((3, 4))
        eye_from_world[:, :3] = data.cam_xmat[viewpoint.fixedcamid].reshape(3, 3).T * _OPTICAL_AXES
        eye_from_world[:, 3] = -eye_from_world[:, :3] @ data.cam_xpos[viewpoint.fixedcamid]

        count = place_geoms(
            self._materials,
            self._geometry,
            self._textures,
            data.geom_xpos,
            data.geom_xmat,
            eye_from_world,
            lens,
            self._instances,
            self._keys,
        )
        opaque = int(np.count_nonzero(self._keys[:count] < 0))
        count += self._place_backdrop(data, eye_from_world, lens, count)
        instances, order = self._instances[:count], self._keys[:count].argsort(kind="stable")

        batches = self._geometry.batches
        clear(canvas, self._fragments, lens)
        opaque_ids = draw(batches, instances, order[:opaque], LANES, canvas, self._fragments, lens)
        if depth or segmentation:
            nearness = canvas.nearness.copy()
            drawn = instances[order[:opaque]]
            drawn = drawn[drawn["first_id"] >= 0]
            geoms = np.append(np.int32(-1), drawn["geom"].repeat(drawn["batches"])).take(canvas.ids // LANES)
        while True:
            triangles = draw(batches, instances, order[opaque:], opaque_ids, canvas, self._fragments, lens)
            if self._fragments.total[0] <= len(self._fragments.ids):
                break
            self._fragments = new_fragments(2 * int(self._fragments.total[0]))
        if triangles > len(self._surfaces.addresses):
            self._surfaces = new_surfaces(2 * triangles)

        lights = self._lights[
            : place_lights(
                self._model_lights,
                self._headlight_colours,
                bool(self._headlight.active),
                data.light_xpos,
                data.light_xdir,
                eye_from_world,
                self._lights,
            )
        ]
        light_surfaces(
            batches, instances, triangles, lights, self._textures, canvas, self._fragments, lens, self._surfaces
        )
        shade(self._surfaces, self._textures, canvas, lens)
        blend(instances, order, self._surfaces, self._textures, self._fragments, canvas, lens)
        rgb = np.empty((height, width, 3), np.uint8)
        read_colours(canvas, rgb)
        if not (depth or segmentation):
            return Image(rgb)
        nearest_geoms(instances, order, self._fragments, nearness, geoms)
        metres = np.where(geoms < 0, np.float32(np.inf), -nearness if lens.orthographic else 1 / nearness)
        return Image(
            rgb,
            in_rows(canvas, metres, lens) if depth else None,
            in_rows(canvas, geoms, lens) if segmentation else None,
        )

    def close(self) -> None:
        self._canvases.clear()

    def _place_backdrop(self, data: mujoco.MjData, eye_from_world: NDArray[np.float64], lens: Lens, first: int) -> int:
        if not len(self._skyboxes):
            return 0
        self._keys[first : first + 2] = 0, 1
        horizon = self._horizons[:1]
        return place_backdrop(
            self._geometry,
            int(self._skyboxes[0]),
            self._model.vis.rgba.haze,
            data.geom_xpos[horizon].ravel(),
            data.geom_xmat[horizon].ravel(),
            eye_from_world,
            lens,
            self._instances[first:],
        )
