"""Trivet's own renderer, which shares a moment's cameras among the cores that it may use."""

from __future__ import annotations

import functools
import os
from collections import deque
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

import mujoco
import numba

from trivet.render.raster.painter import Painter
from trivet.render.raster.scene import RasterScene
from trivet.render.renderer import Image, Renderer

_THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
"""Every core, unless that variable is set, as it is for a run's workers."""


class RasterRenderer(Renderer):
    """`textures_as_in_mujoco_3_3` is for scenes made for that version, such as RoboCasa's.

    It projects flat textures onto primitives along z, ignores `texrepeat` on meshes with texture coordinates, and
    decodes no sRGB.
    """

    def __init__(self, model: mujoco.MjModel, *, textures_as_in_mujoco_3_3: bool = False) -> None:
        self.scene = RasterScene(model, textures_as_in_mujoco_3_3)
        self._painters: dict[int, Painter] = {}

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
        return self._painter(0).paint(self.scene.view(data, camera, height, width), depth, segmentation)

    def render_all(
        self, data: mujoco.MjData, cameras: Sequence[str], height: int, width: int, with_depth: Collection[str] = ()
    ) -> list[Image]:
        waiting, images = deque(cameras), {}

        def work(painter: Painter) -> None:
            while (camera := _next(waiting)) is not None:
                images[camera] = painter.paint(
                    self.scene.view(data, camera, height, width), camera in with_depth, False
                )

        threads = min(_THREADS, len(cameras))
        helping = [_helpers(os.getpid()).submit(work, self._painter(number)) for number in range(1, threads)]
        try:
            work(self._painter(0))
        finally:
            # One that has not started, for want of a core, has nothing left to do.
            for started in [each for each in helping if not each.cancel()]:
                started.result()
        return [images[camera] for camera in cameras]

    def close(self) -> None:
        self._painters.clear()

    def _painter(self, number: int) -> Painter:
        if number not in self._painters:
            self._painters[number] = Painter(self.scene)
        return self._painters[number]


def _next(waiting: deque[str]) -> str | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """By process, since a forked one has none of its parent's threads."""
    return ThreadPoolExecutor(_THREADS - 1, "trivet-camera")
