"""A model made ready to draw, and what it looks like from a camera at one moment."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.render.lens import Lens, fixed_camera, lens_of
from trivet.render.raster.geometry import geometry_of
from trivet.render.raster.instances import INSTANCE, place_backdrop, place_eye, place_geoms
from trivet.render.raster.lighting import LIGHT, MAX_LIGHTS, ModelLights, place_lights
from trivet.render.raster.materials import Materials
from trivet.render.raster.textures import textures_of


class View(NamedTuple):
    """In eye coordinates."""

    lens: Lens
    eye_from_world: NDArray[np.float64]
    lights: NDArray[Any]
    instances: NDArray[Any]
    order: NDArray[np.intp]
    """Indices of instances, layer after layer, and from near to far."""
    opaque: NDArray[np.intp]
    """The first layer of `order`."""
    rest: NDArray[np.intp]
    batches: int
    """Of triangles, in all."""


class RasterScene:
    def __init__(self, model: mujoco.MjModel, textures_as_in_mujoco_3_3: bool = False) -> None:
        self.model = model
        self.geometry, self.textures = geometry_of(model), textures_of(model, textures_as_in_mujoco_3_3)
        self._materials = Materials(*(getattr(model, name) for name in Materials._fields))
        self._model_lights = ModelLights(*(getattr(model, f"light_{name}") for name in ModelLights._fields))
        self._headlight = model.vis.headlight
        self._headlight_colours = self._headlight.ambient, self._headlight.diffuse, self._headlight.specular
        self._skyboxes = np.flatnonzero(model.tex_type == mujoco.mjtTexture.mjTEXTURE_SKYBOX.value)
        self._horizon = np.flatnonzero(self.geometry.period.all(axis=1))[:1]
        self._viewpoint = functools.cache(functools.partial(fixed_camera, model))

    def view(self, data: mujoco.MjData, camera: str, height: int, width: int, *, cull: bool = True) -> View:
        """Without `cull`, it also holds the geoms that are out of sight."""
        if len(data.geom_xpos) != self.model.ngeom or len(data.light_xpos) != self.model.nlight:
            raise ValueError("This MjData belongs to another model than the renderer's.")
        viewpoint = self._viewpoint(camera)
        lens = lens_of(self.model, viewpoint, height, width)
        eye_from_world = np.empty((3, 4))
        place_eye(data.cam_xpos, data.cam_xmat, viewpoint.fixedcamid, eye_from_world)

        headlight, lights = (self._headlight_colours, bool(self._headlight.active)), np.zeros(MAX_LIGHTS, LIGHT)
        lit = place_lights(self._model_lights, *headlight, data.light_xpos, data.light_xdir, eye_from_world, lights)

        instances, sort_keys = np.empty(self.model.ngeom + 2, INSTANCE), np.empty(self.model.ngeom + 2)
        poses = data.geom_xpos, data.geom_xmat, eye_from_world
        count, opaque = place_geoms(
            self._materials, self.geometry, self.textures, *poses, lens, cull, instances, sort_keys
        )
        if len(self._skyboxes):
            sort_keys[count : count + 2] = 0, 1
            poses = data.geom_xpos[self._horizon].ravel(), data.geom_xmat[self._horizon].ravel(), eye_from_world
            colours = int(self._skyboxes[0]), self.model.vis.rgba.haze
            count += place_backdrop(self.geometry, *colours, *poses, lens, instances[count:])
        instances, order = instances[:count], sort_keys[:count].argsort(kind="stable")
        batches = sum(instances["batches"].tolist())
        return View(lens, eye_from_world, lights[:lit], instances, order, order[:opaque], order[opaque:], batches)
