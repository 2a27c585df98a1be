"""Ice and ice cream. None of it melts."""

from __future__ import annotations

import numpy as np

from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.materials import glass, paint, plastic
from trivet.kitchen.objects import palette
from trivet.kitchen.objects.category import category
from trivet.kitchen.objects.containers import band
from trivet.kitchen.objects.design import Design
from trivet.kitchen.objects.lettering import round_the_side, word
from trivet.kitchen.objects.organic import along_x, lumpy, pillow
from trivet.kitchen.objects.skins import skin

_ICED = "iced graspable freezable"
_FLAVOURS = ((0.97, 0.6, 0.7), (0.4, 0.23, 0.13), (0.62, 0.86, 0.68), (0.98, 0.93, 0.76))


@category(0.013, _ICED)
def ice_cube(design: Design) -> None:
    size = np.array([design.vary(0.024, 0.06) for _ in range(3)])
    design.solid(shapes.box(size, bevel=0.003), glass(design.tint((0.78, 0.9, 0.94)), 0.7))
    design.show(shapes.box(size * 0.5, bevel=0.003), paint(palette.WHITE))


@category(0.055, f"{_ICED} sweets")
def popsicle(design: Design) -> None:
    length, width = design.vary(0.08), design.vary(0.042)
    juice = design.tint(palette.RED, palette.ORANGE, palette.PLUM, palette.BROWN)
    design.solid(pillow((length, width, 0.018), squareness=5), plastic(juice))
    design.solid(shapes.box((0.05, 0.01, 0.003), (length / 2 + 0.018, 0, 0.009), 0.001), paint(palette.TIMBERS[2]))


@category(0.07, f"{_ICED} sweets")
def ice_cream_cone(design: Design) -> None:
    length, scoop = design.vary(0.09), design.vary(0.05, 0.06)
    cone = along_x(shapes.lathe([(0, -length), (0.003, -length), (0.022, 0), (0, 0)], 12))
    design.solid(cone, skin("woven", (0.92, 0.72, 0.4), 0.55, 0.04, 0.0))
    ball = lumpy(shapes.ellipsoid([scoop] * 3, (0.012, 0, 0), 12), design.rng, 0.001, 0.03)
    design.solid(ball, skin("speckled", design.tint(*_FLAVOURS), 0.85, 0.05, 0.05))
    design.grip((0.01, 0, 0))


@category(0.12, f"{_ICED} sweets", "tub of ice cream")
def ice_cream(design: Design) -> None:
    height, flavour = design.vary(0.07), design.tint(*_FLAVOURS)
    design.solid(shapes.cylinder(0.031, height, (0, 0, height / 2), segments=16), paint(flavour))
    design.show(shapes.cylinder(0.0325, 0.012, (0, 0, height - 0.0055), 0.001), plastic(palette.NAVY))
    design.show(band(0.031, 0.1 * height, 0.74 * height), paint(palette.WHITE))
    for text, width, share in (("ICE", 0.026, 0.56), ("CREAM", 0.052, 0.28)):
        design.show(round_the_side(word(text, width, 0.014), 0.031, share * height), paint(palette.NAVY))
    design.grip_upright(0.062, height)
