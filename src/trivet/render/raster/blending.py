"""The last pass of a frame: lays what is transparent over what is not."""

from __future__ import annotations

from typing import Any

from trivet.render.raster.canvas import Canvas, first_pixel
from trivet.render.raster.instances import TRANSPARENT
from trivet.render.raster.lanes import LANES, inlined, load, outer_kernel, store, where
from trivet.render.raster.textures import mix_colours


@outer_kernel
def blend(instances: Any, order: Any, canvas: Canvas) -> None:
    """MuJoCo draws transparent geoms twice: from near to far, and back again."""
    _blend_blocks(0, canvas.blended.used[0], canvas)
    for position in range(len(order) - 1, -1, -1):
        instance = instances[order[position]]
        if instance.layer == TRANSPARENT:
            _blend_blocks(instance.blended[0] + 0, instance.blended[1] + 0, canvas)


@inlined
def _blend_blocks(start: int, stop: int, canvas: Canvas) -> None:
    for block in range(start, stop):
        pixel, colours = first_pixel(canvas.blended.places[block], canvas), load(canvas.blended.pixels, block * LANES)
        alpha = colours >> 24 & 255
        store(
            canvas.opaque.pixels, pixel, mix_colours(load(canvas.opaque.pixels, pixel), colours, alpha + (alpha >> 7))
        )


@outer_kernel
def nearest_geoms(instances: Any, order: Any, canvas: Canvas, nearness: Any, geoms: Any) -> None:
    """Brings transparent geoms into copies of what the opaque ones left."""
    for index in order:
        instance = instances[index]
        if instance.layer == TRANSPARENT:
            for block in range(instance.blended[0], instance.blended[1]):
                pixel, own = (
                    first_pixel(canvas.blended.places[block], canvas),
                    load(canvas.blended.nearness, block * LANES),
                )
                nearer = own > load(nearness, pixel)
                store(nearness, pixel, where(nearer, own, load(nearness, pixel)))
                store(geoms, pixel, where(nearer, instance.geom, load(geoms, pixel)))
