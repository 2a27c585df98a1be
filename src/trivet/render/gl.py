"""MuJoCo's own OpenGL renderer."""

from __future__ import annotations

import copy
import weakref
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.render import gl_backend
from trivet.render.lens import Lens, fixed_camera, lens_of
from trivet.render.renderer import Image, Renderer

_Flag = mujoco.mjtRndFlag
_NO_DECOR = mujoco.mjtCatBit.mjCAT_STATIC.value | mujoco.mjtCatBit.mjCAT_DYNAMIC.value


class GlRenderer(Renderer):
    """Shadows, reflections and antialiasing are as the model asks. With `effects=False` it draws what `raster` does."""

    @staticmethod
    def check() -> None:
        gl_backend.working_backend()

    def __init__(self, model: mujoco.MjModel, *, effects: bool = True) -> None:
        self._model = model
        self._options = mujoco.MjvOption()
        self._options.sitegroup[:] = self._options.tendongroup[:] = 0
        self._scene = mujoco.MjvScene(model, maxgeom=model.ngeom + 1000)
        if not effects:
            self._scene.flags[_Flag.mjRND_REFLECTION] = False
            model = copy.copy(model)
            model.vis.quality.shadowsize = model.vis.quality.offsamples = 0
        self._gl = gl_backend.create_context()
        with self._gl.as_current():
            self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        self._free = weakref.finalize(self, _free, self._gl, self._context)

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
        if not self._free.alive:
            raise ValueError("The renderer is closed.")
        viewpoint = fixed_camera(self._model, camera)
        lens = lens_of(self._model, viewpoint, height, width)
        mujoco.mjv_updateScene(self._model, data, self._options, None, viewpoint, _NO_DECOR, self._scene)
        with self._gl.as_current():
            rgb = self._draw(lens)
            if not (depth or segmentation):
                return Image(rgb)
            nearness = np.empty((height, width), np.float32)
            labels = self._draw(lens, nearness) @ np.array([1, 1 << 8, 1 << 16])
        return Image(
            rgb,
            np.where(labels > 0, _metres(nearness[::-1], lens), np.float32(np.inf)) if depth else None,
            self._geom_of_label()[labels] if segmentation else None,
        )

    def close(self) -> None:
        self._free()

    def _draw(self, lens: Lens, nearness: NDArray[np.float32] | None = None) -> NDArray[np.uint8]:
        """Colours; or, given a depth buffer to fill, labels: only then do transparent geoms leave their depth."""
        context = self._context
        if lens.width > context.offWidth or lens.height > context.offHeight:
            mujoco.mjr_resizeOffscreen(max(lens.width, context.offWidth), max(lens.height, context.offHeight), context)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        self._scene.flags[_Flag.mjRND_SEGMENT] = self._scene.flags[_Flag.mjRND_IDCOLOR] = nearness is not None
        viewport = mujoco.MjrRect(0, 0, lens.width, lens.height)
        pixels = np.empty((lens.height, lens.width, 3), np.uint8)
        mujoco.mjr_render(viewport, self._scene, context)
        mujoco.mjr_readPixels(pixels, nearness, viewport, context)
        return pixels[::-1].copy()

    def _geom_of_label(self) -> NDArray[np.int32]:
        geoms = np.full(self._scene.ngeom + 1, -1, np.int32)
        for drawn in self._scene.geoms[: self._scene.ngeom]:
            if drawn.objtype == mujoco.mjtObj.mjOBJ_GEOM:
                geoms[drawn.segid + 1] = drawn.objid
        return geoms


def _metres(nearness: NDArray[np.float32], lens: Lens) -> NDArray[Any]:
    """MuJoCo's depth buffer runs from 0 at the far plane to 1 at the near one."""
    if lens.orthographic:
        return lens.far - nearness * (lens.far - lens.near)
    return 1 / (1 / lens.far + nearness * (1 / lens.near - 1 / lens.far))


def _free(gl: Any, context: mujoco.MjrContext) -> None:
    # Freed under another renderer's GL context, this would delete that one's textures and meshes.
    with gl.as_current():
        context.free()
    gl.free()
