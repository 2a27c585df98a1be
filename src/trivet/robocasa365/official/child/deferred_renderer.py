"""Draws a captured frame with robosuite's own OpenGL context."""

from __future__ import annotations

import types
from typing import Any

import mujoco
import numpy as np
from robosuite.utils.binding_utils import MjRenderContextOffscreen

from trivet.robocasa365.official.child.culling import unseen_geoms_hidden
from trivet.robocasa365.official.child.frame_capture import FrameCapture

_SKY_FROM = 0.25
"""As a share of the far plane's distance. MuJoCo paints the sky on a solid, far outside any kitchen."""


class DeferredRenderer:
    """One OpenGL context serves every episode, since a new one would compile its shaders again."""

    def __init__(self) -> None:
        self._context: Any = None
        self._capture: FrameCapture | None = None

    def show(self, sim: Any, capture: FrameCapture) -> None:
        """Takes up this episode's scene, unless it has it already."""
        if capture is self._capture:
            return
        self._model, self._data, self._capture = sim.model._model, sim.data._data, capture
        if not self._model.light_castshadow.any():
            self._model.vis.quality.shadowsize = 0
        if context := self._context:
            context.con.free()
            context.model, context.data = sim.model, sim.data
            context.scn = mujoco.MjvScene(self._model, context.scn.maxgeom)
            context._set_mujoco_context_and_buffers()
        else:
            # Given the real simulation, the context would run its dynamics once more and so change the episode.
            onlooker = types.SimpleNamespace(
                model=sim.model, data=sim.data, forward=lambda: None, add_render_context=lambda context: None
            )
            self._context = MjRenderContextOffscreen(onlooker, device_id=-1)
            del self._context.sim
        self._context.vopt = capture.vopt

    def draw(self, camera: str, height: int, width: int, *, depth: bool) -> dict[str, Any]:
        """`rgb`, and perhaps `depth` from the same pass, as robosuite reads it. Row 0 is the top."""
        assert self._capture
        context, camera_id = self._context, self._model.camera(camera).id
        with self._capture.rewound():
            everything = mujoco.mjtCatBit.mjCAT_ALL
            mujoco.mjv_updateScene(self._model, self._data, context.vopt, None, context.cam, everything, context.scn)
            with unseen_geoms_hidden(self._model, self._data, context.scn, camera_id, width / height):
                context.render(width, height, camera_id)
        if not depth:
            return {"rgb": context.read_pixels(width, height)[::-1]}
        rgb, buffer = context.read_pixels(width, height, depth=True)
        return {"rgb": rgb[::-1], "depth": self._metres(buffer[::-1])}

    def _metres(self, buffer: Any) -> Any:
        """The buffer runs from 0 at the near plane to 1 at the far one. Infinite where there is only sky."""
        model = self._model
        near, far = model.vis.map.znear * model.stat.extent, model.vis.map.zfar * model.stat.extent
        metres = near / (1 - buffer.astype(np.float64) * (1 - near / far))
        return np.where(metres < _SKY_FROM * far, metres, np.inf).astype(np.float32)
