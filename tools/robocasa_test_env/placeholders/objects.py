"""Every object is a slab, an open box or a small cube."""

from __future__ import annotations

from placeholders.mjcf import Model, Size, Vector

_SLAB_HALF_WIDTHS = {
    "cutting_board": 0.11,
    "digital_scale": 0.07,
    "oven_tray": 0.1,
    "pancake": 0.05,
    "plate": 0.09,
    "tray": 0.13,
}
_UPRIGHT_SLICE = Size(0.005, 0.04, 0.055)
"""Bread that fits a real toaster's slot, and stands out of it."""
_CONTAINER_HALF_WIDTHS = {
    "basket": 0.1,
    "bowl": 0.08,
    "colander": 0.09,
    "cup": 0.035,
    "glass_cup": 0.035,
    "mug": 0.035,
    "pan": 0.1,
    "pot": 0.09,
    "saucepan": 0.08,
    "tupperware": 0.045,
}


def kitchen_object(category: str, scale: float | Vector, rgb: Vector, upright: bool = False) -> Model:
    """Sized so that it comes out right once RoboCasa has applied the category's `scale`."""
    scales = scale if isinstance(scale, list | tuple) else (scale,) * 3
    finished = _UPRIGHT_SLICE if upright else _finished_size(category)
    size = Size(*(half / factor for half, factor in zip(finished, scales, strict=True)))
    model = Model(size, rgb)
    if category in _CONTAINER_HALF_WIDTHS:
        model.body.hollow(size, "top", thickness=min(size) / 10)
    else:
        model.body.box("block", size)
    model.frame.site("anchor_site", (0, 0, size.z))
    return usable_as_object(model)


def usable_as_object(model: Model) -> Model:
    model.body.region("bbox", model.size)
    model.body.site("liquid")
    return model


def _finished_size(category: str) -> Size:
    for half_widths, half_height in ((_SLAB_HALF_WIDTHS, 0.008), (_CONTAINER_HALF_WIDTHS, 0.035)):
        if category in half_widths:
            return Size(half_widths[category], half_widths[category], half_height)
    return Size(0.018, 0.018, 0.018)
