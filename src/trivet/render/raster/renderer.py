"""Runs the passes of a frame: `instances`, `visibility`, `surfaces`, `shading` and `blending`."""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.render.raster.blending import blend, nearest_geoms
from trivet.render.raster.canvas import FIRST_ID, Canvas, in_rows, new_blocks, new_canvas, read_colours
from trivet.render.raster.lanes import LANES
from trivet.render.raster.scene import RasterScene, View
from trivet.render.raster.shading import shade
from trivet.render.raster.surfaces import light_surfaces, new_surfaces
from trivet.render.raster.visibility import draw
from trivet.render.renderer import Image


class RasterRenderer:
    """`textures_as_in_mujoco_3_3` is for scenes made for that version, such as RoboCasa's.

    It projects flat textures onto primitives along z, ignores `texrepeat` on meshes with texture coordinates, and
    decodes no sRGB.
    """

    def __init__(self, model: mujoco.MjModel, *, textures_as_in_mujoco_3_3: bool = False) -> None:
        self.scene = RasterScene(model, textures_as_in_mujoco_3_3)
        self._canvases: dict[tuple[int, int], Canvas] = {}
        self._surfaces = new_surfaces(0)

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
        view = self.scene.view(data, camera, height, width)
        if (height, width) not in self._canvases:
            self._canvases[height, width] = new_canvas(height, width)
        canvas, lens = self._canvases[height, width], view.lens

        batches = int(view.instances["batches"].sum())
        if batches >= len(self._surfaces.shown):
            self._surfaces = new_surfaces(2 * batches)

        triangles = draw(
            self.scene.geometry.batches, view.instances, view.opaque, FIRST_ID, True, canvas, lens, self._surfaces.shown
        )
        if not (depth or segmentation):
            return Image(self._finish(view, triangles))

        # Copied now, since the sky is about to go on the canvas and is no geom.
        nearness, geoms = canvas.opaque.nearness.copy(), _geom_of_batch(view).take(canvas.opaque.pixels // LANES)
        rgb = self._finish(view, triangles)
        nearest_geoms(view.instances, view.rest, self._canvases[height, width], nearness, geoms)
        metres = np.where(geoms < 0, np.float32(np.inf), -nearness if lens.orthographic else 1 / nearness)
        return Image(
            rgb,
            in_rows(canvas, metres, lens) if depth else None,
            in_rows(canvas, geoms, lens) if segmentation else None,
        )

    def close(self) -> None:
        self._canvases.clear()

    def _finish(self, view: View, opaque_triangles: int) -> NDArray[np.uint8]:
        batches, textures, lens = self.scene.geometry.batches, self.scene.textures, view.lens
        canvas, blended = self._canvases[lens.height, lens.width], 0
        while len(view.rest):
            draw(batches, view.instances, view.rest, opaque_triangles, False, canvas, lens, self._surfaces.shown)
            blended = int(canvas.blended.used[0])
            if blended <= len(canvas.blended.places):
                break
            canvas = self._canvases[lens.height, lens.width] = canvas._replace(blended=new_blocks(2 * blended))

        light_surfaces(batches, view.instances, view.lights, textures, canvas, lens, self._surfaces)
        shade(canvas.opaque, False, self._surfaces, textures, canvas.whole, lens)
        if blended:
            shade(canvas.blended, True, self._surfaces, textures, canvas.whole, lens)
            blend(view.instances, view.rest, canvas)
        return read_colours(canvas, lens)


def _geom_of_batch(view: View) -> NDArray[np.int32]:
    """Triangle ids were handed out a batch at a time, in the order of drawing."""
    geoms, first_ids, batches = (view.instances[field][view.opaque] for field in ("geom", "first_id", "batches"))
    return np.append(np.int32(-1), geoms.repeat(np.where(first_ids < 0, 0, batches)))
