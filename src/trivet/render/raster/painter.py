"""Runs the passes that turn a view into an image: `visibility`, `surfaces`, `shading` and `blending`."""

from __future__ import annotations

import threading

import numpy as np
from numpy.typing import NDArray

from trivet.render.raster.blending import blend, nearest_geoms
from trivet.render.raster.canvas import FIRST_ID, SURFACE, Canvas, in_rows, new_blocks, new_canvas, read_colours
from trivet.render.raster.clipping import MOST_PIECES
from trivet.render.raster.lanes import LANES
from trivet.render.raster.scene import RasterScene, View
from trivet.render.raster.shading import shade
from trivet.render.raster.surfaces import light_surfaces, new_surfaces, prepare_textures
from trivet.render.raster.visibility import draw
from trivet.render.renderer import Image

_PREPARING_TEXTURES = threading.Lock()
"""They are all that the painters of one scene both write."""


class Painter:
    """The working memory for one frame at a time."""

    def __init__(self, scene: RasterScene) -> None:
        self._geometry, self._textures = scene.geometry, scene.textures
        self._canvases: dict[tuple[int, int], Canvas] = {}
        self._sources, self._surfaces = np.empty(0, np.int32), new_surfaces(FIRST_ID)

    def paint(self, view: View, depth: bool, segmentation: bool) -> Image:
        lens, size = view.lens, (view.lens.height, view.lens.width)
        if size not in self._canvases:
            self._canvases[size] = new_canvas(*size)
        canvas = self._canvases[size]
        # Only the pages that are used take up memory. The spare batches are for passes that read ahead.
        most_ids = (MOST_PIECES * view.batches + 3) * LANES
        if most_ids > len(self._sources):
            self._sources = np.empty(2 * most_ids, np.int32)

        next_id = draw(self._geometry.batches, view.instances, view.opaque, FIRST_ID, True, canvas, lens, self._sources)
        if not (depth or segmentation):
            return Image(self._finish(view, next_id))

        # Copied now, since the sky is about to go on the canvas and is no geom.
        nearness, geoms = canvas.opaque.nearness.copy(), _geom_of_surface(view).take(canvas.opaque.pixels // SURFACE)
        rgb = self._finish(view, next_id)
        nearest_geoms(view.instances, view.rest, self._canvases[size], nearness, geoms)
        metres = np.where(geoms < 0, np.float32(np.inf), -nearness if lens.orthographic else 1 / nearness)
        return Image(
            rgb,
            in_rows(canvas, metres, lens) if depth else None,
            in_rows(canvas, geoms, lens) if segmentation else None,
        )

    def _finish(self, view: View, after_opaque: int) -> NDArray[np.uint8]:
        geometry, textures, sources, lens = self._geometry, self._textures, self._sources, view.lens
        canvas, blended, next_id = self._canvases[lens.height, lens.width], 0, after_opaque
        while len(view.rest):
            next_id = draw(geometry.batches, view.instances, view.rest, after_opaque, False, canvas, lens, sources)
            blended = canvas.blended.used.item()
            if blended < len(canvas.blended.places):
                break
            canvas = self._canvases[lens.height, lens.width] = canvas._replace(blended=new_blocks(2 * blended))

        if next_id + LANES * SURFACE > len(self._surfaces):
            self._surfaces = new_surfaces(2 * next_id)
        surfaces = self._surfaces
        with _PREPARING_TEXTURES:
            prepare_textures(view.instances, textures, canvas.whole)
        light_surfaces(geometry.triangles, view.instances, view.order, sources, view.lights, canvas, lens, surfaces)
        shade(canvas.opaque, False, surfaces, textures, canvas.whole, lens)
        if blended:
            shade(canvas.blended, True, surfaces, textures, canvas.whole, lens)
            blend(view.instances, view.rest, canvas)
        return read_colours(canvas, lens)


def _geom_of_surface(view: View) -> NDArray[np.int32]:
    geoms, ids = (view.instances[field][view.opaque] for field in ("geom", "ids"))
    return np.append(np.int32(-1), geoms.repeat((ids[:, 1] - ids[:, 0]) // SURFACE))
