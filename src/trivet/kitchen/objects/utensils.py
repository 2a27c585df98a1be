"""Cutlery, tools and other small things. Each is rigid, with a handle thick enough to lift from a worktop."""

from __future__ import annotations

import math

import numpy as np

from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.materials import Material, glow, paint, plastic, wood
from trivet.kitchen.geometry.mesh import Mesh, merge
from trivet.kitchen.objects import palette
from trivet.kitchen.objects.category import category
from trivet.kitchen.objects.containers import hoop
from trivet.kitchen.objects.design import Design
from trivet.kitchen.objects.lettering import word
from trivet.kitchen.objects.organic import along_x, lobed, pillow, smooth, standing
from trivet.kitchen.objects.palette import BLACK, BRIGHTS, STEEL, TIMBERS, WHITE
from trivet.kitchen.objects.skins import skin

_UTENSIL = "utensil graspable washable dishwashable"
_TOOL = "tool graspable washable dishwashable"
_MIDDLE_Z = 0.007


def _timber(design: Design) -> Material:
    return wood(design.pick(*TIMBERS), size_m=0.2)


def _handle(design: Design, length: float, width: float = 0.02, material: Material | None = None) -> Material:
    """From the origin along +x. The working end goes toward -x."""
    material = material or design.pick(BLACK, _timber(design), *map(plastic, BRIGHTS[:4]))
    length = design.vary(length)
    design.show(pillow((length, width, 2 * _MIDDLE_Z), (length / 2, 0, 0), 6), material)
    design.hull(shapes.box((length, width, 2 * _MIDDLE_Z), (length / 2, 0, _MIDDLE_Z)), label="handle")
    design.grip((0.02, 0, _MIDDLE_Z))
    return material


def _shank(design: Design, length: float, material: Material = STEEL) -> None:
    design.solid(shapes.box((length + 0.008, 0.008, 0.004), (-length / 2, 0, _MIDDLE_Z)), material)


def _scoop(length: float, width: float, depth: float, x: float) -> Mesh:
    """A spoon's bowl, standing on z = 0 with its near end at `x`."""
    outside = [(0, 0), (0.4, 0.04), (0.8, 0.45), (1, 1)]
    profile = np.array([*outside, (0.9, 1), (0.7, 0.55), (0.35, 0.25), (0, 0.2)]) * (width / 2, depth)
    return shapes.lathe(profile, 14).scaled((length / width, 1, 1)).moved((x - length / 2, 0, 0))


@category(0.09, _UTENSIL)
def knife(design: Design) -> None:
    _handle(design, 0.095)
    length, depth = design.vary(0.125), design.vary(0.032, 0.2)
    edge = [(-1, 0), (-0.85, -0.42), (-0.6, -0.78), (-0.3, -0.96), (0, -1), (0.02, 0)]
    blade = shapes.prism(np.array(edge) * (length, depth), 0.003).moved((0, 0.009, _MIDDLE_Z - 0.0015))
    design.solid(blade, STEEL)
    design.show(
        merge([shapes.cylinder(0.0022, 0.0146, (x, 0, _MIDDLE_Z), segments=6) for x in (0.02, 0.045, 0.07)]), STEEL
    )


@category(0.035, _UTENSIL)
def fork(design: Design) -> None:
    _handle(design, 0.095, 0.015)
    _shank(design, 0.025)
    length = design.vary(0.04)
    tines = [
        shapes.box((length, 0.0035, 0.003), (-0.04 - length / 2, y, _MIDDLE_Z)) for y in np.linspace(-0.011, 0.011, 4)
    ]
    root = shapes.prism([(-0.043, -0.0128), (-0.025, -0.004), (-0.025, 0.004), (-0.043, 0.0128)], 0.003)
    design.solid(merge([*tines, root.moved((0, 0, _MIDDLE_Z - 0.0015))]), STEEL)


@category(0.035, _UTENSIL)
def spoon(design: Design) -> None:
    _handle(design, 0.095, 0.015)
    _shank(design, 0.025)
    design.solid(_scoop(design.vary(0.054), design.vary(0.036), 0.009, -0.024), STEEL)


@category(0.04, _UTENSIL)
def wooden_spoon(design: Design) -> None:
    timber = _handle(design, 0.17, 0.015, _timber(design))
    design.solid(_scoop(design.vary(0.07), design.vary(0.048), 0.013, 0.006), timber)


@category(0.08, _UTENSIL)
def ladle(design: Design) -> None:
    _handle(design, 0.11)
    width = design.vary(0.068, 0.06)
    design.solid(shapes.tube([(0.004, 0, _MIDDLE_Z), (-0.04, 0, 0.012), (-0.07, 0, 0.03)], 0.004, 6), STEEL)
    design.solid(_scoop(width, width, 0.032, -0.067), STEEL)


@category(0.07, _UTENSIL)
def spatula(design: Design) -> None:
    _handle(design, 0.12)
    material, length, width = design.pick(BLACK, STEEL, plastic(palette.RED)), design.vary(0.075), design.vary(0.06)
    _shank(design, 0.045, material)
    bars = [shapes.box((length, width / 6, 0.004), (-length / 2, y * width, 0)) for y in np.linspace(-5, 5, 4) / 12]
    bars += [shapes.box((0.016, width, 0.004), (x, 0, 0)) for x in (-0.008, 0.008 - length)]
    design.solid(merge(bars).moved((-0.045, 0, _MIDDLE_Z - 0.002)), material)


@category(0.07, _UTENSIL)
def whisk(design: Design) -> None:
    _handle(design, 0.1)
    half = [(0.002, 0.003), (-0.4, 0.5), (-0.75, 1), (-0.95, 0.6)]
    loop = smooth([*half, (-1, 0), *((x, -y) for x, y in reversed(half))], 15) * (design.vary(0.115), 0.022)
    wire = shapes.tube(np.column_stack([loop, np.zeros(15)]), 0.0012, 4)
    design.solid(
        merge([wire.turned("x", (turn + 0.5) * math.pi / 4) for turn in range(4)]).moved((0, 0, _MIDDLE_Z)), STEEL
    )


@category(0.1, _UTENSIL)
def tongs(design: Design) -> None:
    """The two arms are one body: they do not close."""
    length, spread, tips = design.vary(0.21), design.vary(0.11), plastic(design.pick(*BRIGHTS, palette.CHARCOAL))
    for side in (1, -1):
        arm = shapes.box((length, 0.004, 0.018), (-length / 2, side * 0.005, 0.01))
        tip = shapes.box((0.05, 0.007, 0.02), (0.02 - length, side * 0.005, 0.01), 0.003)
        sleeve = shapes.box((0.07, 0.006, 0.0195), (-0.08, side * 0.005, 0.01), 0.002)
        placed = [mesh.turned("z", -side * spread).moved((length / 2, 0, 0)) for mesh in (arm, merge([tip, sleeve]))]
        design.hull(design.show(placed[0], STEEL), design.show(placed[1], tips))
    design.show(shapes.cylinder(0.008, 0.02, (length / 2, 0, 0.01), segments=10), STEEL)
    design.grip((0.01, 0, 0.01))


@category(0.04, _TOOL)
def peeler(design: Design) -> None:
    material = _handle(design, 0.085, 0.022)
    arms = [
        shapes.tube([(0.005, 0, 0), (-0.018, side * 0.023, 0), (-0.045, side * 0.027, 0)], 0.005, 6) for side in (1, -1)
    ]
    design.solid(merge(arms).moved((0, 0, _MIDDLE_Z)), material)
    design.show(merge([shapes.box((0.004, 0.052, 0.002), (x, 0, _MIDDLE_Z)) for x in (-0.036, -0.042)]), STEEL)


@category(0.09, _TOOL)
def pizza_cutter(design: Design) -> None:
    material, radius = _handle(design, 0.1, 0.022), design.vary(0.032)
    design.solid(shapes.cylinder(radius, 0.003, (-radius - 0.008, 0, _MIDDLE_Z), 0.001, 20), STEEL)
    design.solid(shapes.box((radius + 0.02, 0.012, 0.009), (-radius / 2 - 0.004, 0, _MIDDLE_Z), 0.002), material)


@category(0.05, _TOOL)
def reamer(design: Design) -> None:
    material = _handle(design, 0.09, material=design.pick(_timber(design), *map(plastic, BRIGHTS[2:5])))
    outline = [(0, 0), (0.8, 0.06), (1, 0.3), (0.6, 0.72), (0, 1)]
    head = lobed(standing(outline, design.vary(0.04), design.vary(0.06), 24, 8), 6, 0.4)
    design.solid(head.turned("y", -math.pi / 2).moved((0.003, 0, _MIDDLE_Z)), material)


@category(0.07, _TOOL)
def strainer(design: Design) -> None:
    _handle(design, 0.11)
    width = design.vary(0.09, 0.06)
    design.solid(shapes.tube([(0.004, 0, _MIDDLE_Z), (-0.01, 0, 0.012), (-0.026, 0, 0.028)], 0.004, 6), STEEL)
    design.solid(_scoop(width, width, 0.03, -0.024), skin("woven", (0.85, 0.86, 0.88), 0.2, 0.02, 0.5))
    design.show(hoop(width / 2 - 0.001, 0.029, 0.006, 14).moved((-0.024 - width / 2, 0, 0)), STEEL)


@category(0.09, _TOOL)
def cheese_grater(design: Design) -> None:
    material, length, width = _handle(design, 0.09), design.vary(0.12), design.vary(0.06)
    middle = (0.002 - length / 2, 0, _MIDDLE_Z)
    design.solid(shapes.box((length, width, 0.006), middle, 0.002), material)
    teeth = skin("dotted", (0.8, 0.81, 0.83), (0.12, 0.12, 0.13), 0.04, 0.6)
    design.show(shapes.box((length - 0.012, width - 0.01, 0.007), middle), teeth)


@category(0.25, "tool graspable washable")
def rolling_pin(design: Design) -> None:
    length, radius = design.vary(0.15), design.vary(0.021)
    design.solid(along_x(shapes.cylinder(radius, length, bevel=0.003, segments=14)), _timber(design))
    grips = design.pick(_timber(design), plastic(palette.RED), BLACK)
    design.solid(along_x(shapes.cylinder(0.009, length + 0.11, bevel=0.004, segments=8)), grips)


@category(0.04, "tool cleaner graspable washable")
def brush(design: Design) -> None:
    material = _handle(design, 0.13, 0.016)
    head = design.show(pillow((0.06, 0.032, 0.012), (-0.024, 0, 0), 2.5), material)
    bristles = pillow((0.054, 0.028, 0.02), (-0.024, 0, 0.01), 2.5, 0.05)
    design.hull(head, design.show(bristles, skin("streaked", design.pick(palette.CREAM, WHITE), 0.5, 0.025, 0.0)))


@category(0.015, "cleaner graspable washable")
def sponge(design: Design) -> None:
    length, width, height = design.vary(0.088), design.vary(0.056, 0.06), design.vary(0.032)
    foam = design.tint(palette.YELLOW, (0.35, 0.62, 0.9), (0.95, 0.5, 0.65), palette.ORANGE)
    design.hull(shapes.box((length, width, height), (0, 0, height / 2)))
    design.show(
        shapes.box((length, width, height - 0.007), (0, 0, height / 2 - 0.0035), 0.003),
        skin("speckled", foam, 0.75, 0.04, 0),
    )
    design.show(
        shapes.box((length, width, 0.008), (0, 0, height - 0.004), 0.002),
        skin("speckled", (0.1, 0.4, 0.22), 0.6, 0.02, 0),
    )


@category(0.09, "cleaner graspable", "bar of soap")
def bar_soap(design: Design) -> None:
    length, height = design.vary(0.084), design.vary(0.026)
    colour = design.tint((0.96, 0.7, 0.76), (0.68, 0.86, 0.72), (0.7, 0.8, 0.95), palette.CREAM)
    design.solid(pillow((length, 0.054, height), squareness=4), plastic(colour))
    stamp = word("SOAP", 0.65 * length, 0.018).turned("x", -math.pi / 2).moved((0, 0, height + 0.0003))
    design.show(stamp, paint(palette.PLUM))


@category(0.008, "graspable")
def straw(design: Design) -> None:
    length, colour = design.vary(0.15, 0.06), design.pick(*BRIGHTS)
    design.show(along_x(shapes.cylinder(0.0055, length, segments=8)), plastic(WHITE))
    # The pads stop 5 mm short of the worktop, and would slide off anything round that is so thin.
    design.hull(shapes.box((length, 0.011, 0.011)))
    design.grip((0, 0, 0.005))
    stripes = [shapes.lathe([(0.0057, z), (0.0057, z + length / 15)], 8) for z in np.arange(-7.5, 7, 2) * length / 15]
    design.show(along_x(merge(stripes)), plastic(colour))


@category(0.6, "", "kitchen scale")
def digital_scale(design: Design) -> None:
    length, width = design.vary(0.17, 0.05), design.vary(0.2, 0.05)
    design.slab(
        (length, width, 0.024), (0, 0, 0.012), plastic(design.pick(WHITE, palette.CHARCOAL, *BRIGHTS[:2])), 0.004
    )
    design.show(shapes.box((length - 0.014, width - 0.052, 0.002), (0, 0.019, 0.0235), 0.0005), STEEL)
    design.show(shapes.box((0.06, 0.024, 0.002), (0, 0.022 - width / 2, 0.0235)), BLACK)
    for x in (-0.014, 0, 0.014):
        design.show(shapes.box((0.008, 0.014, 0.002), (x, 0.022 - width / 2, 0.0238)), glow((0.4, 0.9, 0.75)))
    for side in (1, -1):
        design.show(shapes.cylinder(0.008, 0.002, (side * 0.055, 0.022 - width / 2, 0.0238), segments=10), STEEL)
