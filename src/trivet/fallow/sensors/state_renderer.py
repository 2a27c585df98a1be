"""Draws recorded states in a copy of the scene, so that no picture can disturb the simulation."""

from __future__ import annotations

import copy
from typing import NamedTuple

import mujoco
import numpy as np

from trivet.fallow.tasks.task import FallowTask
from trivet.fallow.variation import copy_lights
from trivet.render.renderer import Image, create_renderer
from trivet.sim.pose import Array

_GL_FROM_OPTICAL = np.diag([1.0, -1.0, -1.0])


class SceneState(NamedTuple):
    """All that a picture depends on, besides the episode's lights."""

    qpos: Array
    appearance: Array


class StateRenderer:
    def __init__(self, simulated: mujoco.MjModel, task: type[FallowTask], renderer: str) -> None:
        self._simulated, self._task = simulated, task
        self.model = copy.copy(simulated)
        self._data = mujoco.MjData(self.model)
        self._renderer = create_renderer(renderer, self.model)

    def draw(self, scene_state: SceneState, camera: str, height: int, width: int, *, geometry: bool = False) -> Image:
        """With `geometry`, the image has depth and segmentation."""
        data = self.posed(scene_state)
        return self._renderer.render(data, camera, height, width, depth=geometry, segmentation=geometry)

    def posed(self, scene_state: SceneState) -> mujoco.MjData:
        model, data = self.model, self._data
        copy_lights(self._simulated, model)
        data.qpos[:] = scene_state.qpos
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight):
            stage(model, data)
        self._task.dress(model, data, scene_state.appearance)
        return data

    def world_from_camera(self, camera: str) -> Array:
        """In the latest picture, with optical axes: x right, y down and z forward."""
        pose, posed = np.eye(4), self._data.camera(camera)
        pose[:3, :3], pose[:3, 3] = posed.xmat.reshape(3, 3) @ _GL_FROM_OPTICAL, posed.xpos
        return pose

    def close(self) -> None:
        self._renderer.close()
