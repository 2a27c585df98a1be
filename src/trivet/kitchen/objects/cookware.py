"""What goes on the hob or in the oven, and the jug and crock that water is poured between."""

from __future__ import annotations

import math

import numpy as np

from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.materials import Material, ceramic, granite, metal, paint, plastic, wood
from trivet.kitchen.objects import palette
from trivet.kitchen.objects.category import category
from trivet.kitchen.objects.containers import band, bar_handle, hoop, loop_handles, open_box, round_vessel
from trivet.kitchen.objects.design import Design, X, Y
from trivet.kitchen.objects.organic import flat_grained
from trivet.kitchen.objects.palette import BLACK, COPPER, STEEL
from trivet.kitchen.parts import Part

_SAUCEPAN_RADIUS = 0.08
_SAUCEPAN_FINISHES = (ceramic(palette.RED), STEEL, COPPER, *map(ceramic, (palette.BLUE, palette.SAGE, palette.CREAM)))


def _grip_material(design: Design) -> Material:
    return design.pick(BLACK, wood(palette.TIMBERS[1], size_m=0.2), STEEL, wood(palette.TIMBERS[0], size_m=0.2))


@category(0.8, "cookware receptacle washable", "frying pan")
def pan(design: Design) -> None:
    """The first is of carbon steel, and the rest are lighter."""
    design.relative_mass = 0.65 if design.instance else 1.0
    radius, height = design.vary(0.105, 0.06), design.vary(0.044)
    outside = design.pick(metal((0.3, 0.3, 0.32)), ceramic(palette.RED), STEEL, COPPER, ceramic(palette.BLUE))
    round_vessel(design, [(radius - 0.02, 0.006), (radius, height)], outside, plastic((0.2, 0.2, 0.21)))
    design.show(hoop(radius + 0.002, height - 0.001, 0.004), STEEL)
    bar_handle(design, radius + 0.002, design.vary(0.15), height, _grip_material(design), STEEL)


@category(0.7, "cookware receptacle washable")
def saucepan(design: Design) -> None:
    height, finish = design.vary(0.085), _SAUCEPAN_FINISHES[design.instance % len(_SAUCEPAN_FINISHES)]
    round_vessel(design, [(_SAUCEPAN_RADIUS, 0.006), (_SAUCEPAN_RADIUS, height)], finish, STEEL, wall=0.005)
    design.show(hoop(_SAUCEPAN_RADIUS + 0.003, height - 0.002, 0.007), STEEL)
    bar_handle(design, _SAUCEPAN_RADIUS + 0.004, design.vary(0.14), height - 0.01, _grip_material(design), STEEL)


@category(0.25, "washable")
def saucepan_lid(design: Design) -> None:
    """Flat underneath, so that when seated its base is level with the rim of its saucepan."""
    radius, dome = _SAUCEPAN_RADIUS + 0.008, design.vary(0.018)
    profile = [(0, 0), (radius, 0), (radius, 0.004), (0.8 * radius, 0.6 * dome), (0.4 * radius, 0.92 * dome), (0, dome)]
    design.show(shapes.lathe(profile, 28), _SAUCEPAN_FINISHES[design.instance % len(_SAUCEPAN_FINISHES)])
    design.show(hoop(radius - 0.002, 0.003, 0.006), STEEL)
    design.hull(shapes.lathe([*profile[:3], profile[4], profile[5]], 16))
    knob = [(0.012, 0), (0.012, 0.005), (0.015, 0.009), (0.015, 0.028), (0.012, 0.032), (0, 0.033)]
    design.show(shapes.lathe(knob, 16).moved((0, 0, dome - 0.001)), BLACK)
    design.collide(Part.collide_cylinder, 0.015, 0.032, (0, 0, dome + 0.016), label="handle")
    for closing in (Y, X):
        design.grip((0, 0, dome + 0.018), 0.03, closing)


@category(1.1, "cookware receptacle washable")
def pot(design: Design) -> None:
    radius, height = design.vary(0.105, 0.06), design.vary(0.105)
    outside = design.pick(STEEL, *map(ceramic, (palette.ORANGE, palette.BLUE, palette.RED, palette.TEAL)), COPPER)
    inside = design.pick(STEEL, ceramic(palette.CREAM))
    round_vessel(design, [(radius, 0.006), (radius, height)], outside, inside, wall=0.005)
    design.show(hoop(radius + 0.003, height - 0.002, 0.007), STEEL)
    loop_handles(design, radius, height - 0.02, design.pick(BLACK, STEEL, outside))


@category(0.6, "cookware graspable")
def kettle(design: Design) -> None:
    radius, height = design.vary(0.078, 0.06), design.vary(0.1)
    finish = design.pick(STEEL, *map(ceramic, (palette.RED, palette.TEAL, palette.CREAM, palette.NAVY)), COPPER)
    outline = np.array([(0, 0), (0.92, 0), (1, 0.1), (0.98, 0.4), (0.84, 0.72), (0.58, 0.94), (0.45, 1), (0, 1.04)])
    design.show(shapes.lathe(outline * (radius, height)), finish)
    design.hull(shapes.lathe(outline * (radius, height), 12))
    design.show(hoop(0.46 * radius, height, 0.005, 20), STEEL)
    design.show(shapes.ellipsoid((0.022, 0.022, 0.018), (0, 0, 1.04 * height + 0.006), 10), BLACK)
    spout = np.array([(-0.8, 0, 0.4), (-1.15, 0, 0.6), (-1.3, 0, 0.85), (-1.48, 0, 0.98)]) * (radius, 1, height)
    design.solid(shapes.tube(spout, (0.019, 0.014, 0.01, 0.008)), finish)
    top = height + 0.062
    for side in (1, -1):
        stay = [(side * 0.68 * radius, 0, 0.8 * height), (side * 0.72 * radius, 0, top - 0.02), (side * 0.04, 0, top)]
        design.show(shapes.tube(stay, 0.004, 6), STEEL)
    design.slab((0.09, 0.02, 0.018), (0, 0, top), _grip_material(design), 0.006, label="handle")
    design.grip((0, 0, top), 0.02)


@category(0.2, "")
def trivet(design: Design) -> None:
    radius, height = design.vary(0.09, 0.05), 0.014
    cork = granite((0.9, 0.66, 0.4), seed=1)
    face = design.pick(cork, *(wood(timber, size_m=0.25) for timber in palette.TIMBERS), paint(palette.TEAL))
    design.show(flat_grained(shapes.cylinder(radius, height, (0, 0, height / 2), 0.003, 32)), face)
    design.hull(shapes.cylinder(radius, height, (0, 0, height / 2), segments=16))
    inlay = paint(palette.BROWN)
    for share in (0.2, 0.86):
        design.show(hoop(share * radius, height - 0.002, 0.006), inlay)
    spokes = design.pick(8, 6, 12)
    for spoke in range(spokes):
        bar = shapes.box((0.66 * radius, 0.004, 0.002), (0.53 * radius, 0, height - 0.0006))
        design.show(bar.turned("z", spoke * math.tau / spokes), inlay)


@category(0.25, "receptacle washable", "steel jug")
def jug(design: Design) -> None:
    """A plain cylinder, which pours alike over any part of its rim."""
    radius, height = design.vary(0.04, 0.05), design.vary(0.115, 0.06)
    round_vessel(design, [(radius, 0.005), (radius, height)], STEEL, wall=0.003, sides=16)
    design.show(hoop(radius + 0.002, height - 0.001, 0.004), STEEL)
    design.show(band(radius + 0.003, 0.01, 0.016), design.pick(BLACK, COPPER, *map(plastic, palette.BRIGHTS[:3])))
    grip, top = _grip_material(design), height - 0.016
    design.slab((0.05, 0.018, 0.012), (radius + 0.027, 0, top), grip, 0.004, label="handle")
    design.slab((0.01, 0.018, 0.07), (radius + 0.047, 0, top - 0.035), grip, 0.004)
    design.show(shapes.box((0.05, 0.014, 0.007), (radius + 0.027, 0, top - 0.067), 0.003), grip)
    design.grip((radius + 0.036, 0, top), 0.018)
    design.grip((radius + 0.045, 0, top - 0.025), 0.018, approach=-X)


@category(0.45, "receptacle washable dishwashable microwavable")
def crock(design: Design) -> None:
    """Straight-sided, so that its mouth is exactly its cavity."""
    radius, height = design.vary(0.06, 0.05), design.vary(0.08)
    inside = [(radius, 0.006), (radius, height)]
    round_vessel(design, inside, ceramic(design.pick(*palette.GLAZES)), ceramic(palette.WHITE), wall=0.005, sides=20)
    for z in (0.62, 0.74):
        design.show(band(radius + 0.005, z * height, z * height + 0.004), ceramic(palette.CREAM))


@category(0.35, "receptacle washable dishwashable microwavable")
def oven_dish(design: Design) -> None:
    length, width, height = design.vary(0.14, 0.06), design.vary(0.1, 0.06), 0.055
    glaze = ceramic(design.pick(palette.ORANGE, *palette.GLAZES))
    design.grip((length / 2 + 0.022, 0, height - 0.006), 0.036)
    open_box(design, (length, width, height), glaze, ceramic(palette.CREAM))
    for side, label in ((1, "handle"), (-1, "")):
        design.slab((0.036, 0.036, 0.012), (side * (length / 2 + 0.016), 0, height - 0.006), glaze, 0.004, label)
