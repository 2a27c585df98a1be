"""What food and drink are served, stored and rinsed in."""

from __future__ import annotations

import math

import numpy as np

from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.materials import ceramic, glass, paint, plastic, wood
from trivet.kitchen.geometry.mesh import merge
from trivet.kitchen.objects import palette
from trivet.kitchen.objects.category import category
from trivet.kitchen.objects.containers import band, grip_rim, hoop, loop_handles, open_box, round_vessel
from trivet.kitchen.objects.design import FINGER_REACH_M, Design, X, Y
from trivet.kitchen.objects.organic import pillow
from trivet.kitchen.objects.palette import BRIGHTS, GLAZES, STEEL, TIMBERS, WHITE
from trivet.kitchen.objects.skins import skin
from trivet.kitchen.parts import Part

_CROCKERY = "receptacle washable dishwashable microwavable"


@category(0.11, f"{_CROCKERY} graspable")
def bowl(design: Design) -> None:
    """Of melamine. All have the same proportions, so that a smaller one nests in a larger."""
    radius, glaze = design.vary(0.08, 0.03), ceramic(design.pick(*GLAZES))
    inside = [(0.56 * radius, 0.006), (0.86 * radius, 0.024), (radius, 0.062)]
    round_vessel(design, inside, glaze, design.pick(ceramic(WHITE), glaze, ceramic(palette.CREAM)), wall=0.009)
    grip_rim(design, inside, 0.009)


@category(0.7, _CROCKERY, "bowl")
def serving_bowl(design: Design) -> None:
    """Wide and shallow, so that fingers reach its floor."""
    radius, glaze = design.vary(0.155, 0.03), ceramic(design.pick(*GLAZES))
    inside = [(0.85 * radius, 0.006), (0.95 * radius, 0.018), (radius, 0.04)]
    round_vessel(design, inside, glaze, design.pick(ceramic(palette.CREAM), ceramic(WHITE), glaze), wall=0.006)


@category(0.35, _CROCKERY)
def plate(design: Design) -> None:
    radius, rim = design.vary(0.108, 0.05), ceramic(design.pick(*GLAZES))
    round_vessel(
        design, [(0.74 * radius, 0.006), (radius, 0.019)], rim, design.pick(ceramic(WHITE), rim, ceramic(WHITE))
    )
    design.show(shapes.lathe([(0.97 * radius, 0.018), (0.9 * radius, 0.0145)], 28), ceramic(design.pick(*BRIGHTS[1:])))


@category(0.15, f"{_CROCKERY} graspable")
def mug(design: Design) -> None:
    radius, height = design.vary(0.035, 0.05), design.vary(0.082)
    glaze, inside = ceramic(design.pick(palette.RED, *GLAZES)), [(radius, 0.007), (radius, height)]
    round_vessel(design, inside, glaze, ceramic(WHITE))
    loop = shapes.arc(1, -math.pi / 2, math.pi / 2, 9) * (0.026, 0.3 * height) + np.array(
        [radius + 0.002, 0.52 * height]
    )
    design.show(shapes.tube(np.insert(loop, 1, 0, axis=1), 0.0065, 8), glaze)
    design.collide(Part.collide_box, (0.013, 0.013, 0.55 * height), (radius + 0.026, 0, 0.52 * height), label="handle")
    if design.pick(False, True, True):
        design.show(band(radius + 0.004, 0.55 * height, 0.75 * height), ceramic(design.pick(palette.CREAM, *BRIGHTS)))
    grip_rim(design, inside, sides=(Y, -Y, -X))
    design.grip((radius + 0.026, 0, 0.58 * height), 0.013, approach=-X)


@category(0.09, f"{_CROCKERY} graspable")
def cup(design: Design) -> None:
    radius, height = design.vary(0.029, 0.04), design.vary(0.08)
    inside = [(0.76 * radius, 0.006), (radius, height)]
    round_vessel(design, inside, plastic(design.pick(palette.TEAL, *BRIGHTS)), plastic(WHITE), wall=0.003)
    design.show(hoop(radius + 0.0015, height - 0.001, 0.005), plastic(WHITE))
    design.grip((0, 0, height - 0.012), 2 * radius + 0.004)
    design.grip((-0.004, 0, 0.7 * height), 1.86 * radius + 0.006, approach=X)


def _tumbler(design: Design) -> tuple[float, float]:
    radius, height = design.vary(0.037, 0.04), design.vary(0.1)
    inside, colour = (
        [(0.86 * radius, 0.01), (radius, height)],
        design.pick((0.8, 0.9, 0.95), (0.7, 0.9, 0.82), (0.65, 0.8, 0.96)),
    )
    round_vessel(design, inside, glass(colour, 0.3), wall=0.004)
    design.show(
        merge([hoop(radius + 0.0015, height - 0.001, 0.0035), hoop(0.84 * radius, 0.004, 0.008)]), glass(colour, 0.8)
    )
    grip_rim(design, inside)
    return radius, height


@category(0.22, "receptacle washable dishwashable graspable", "glass")
def glass_cup(design: Design) -> None:
    _tumbler(design)


@category(0.4, "receptacle", "glass of lemonade")
def lemonade(design: Design) -> None:
    """The drink is seen but not touched."""
    radius, height = _tumbler(design)
    drink = [(0, 0.0105), (0.84 * radius, 0.0105), (0.93 * radius, 0.65 * height), (0, 0.65 * height)]
    design.show(shapes.lathe(drink), glass(design.tint((0.99, 0.9, 0.3)), 0.8))


@category(0.16, "receptacle washable dishwashable graspable")
def colander(design: Design) -> None:
    radius = design.vary(0.105, 0.05)
    colour = design.pick((0.74, 0.75, 0.77), palette.RED, palette.TEAL, WHITE, palette.YELLOW)
    inside = [(0.6 * radius, 0.006), (0.9 * radius, 0.032), (radius, 0.072)]
    round_vessel(design, inside, skin("dotted", colour, (0.1, 0.1, 0.11), 0.05, 0.5), wall=0.009)
    design.show(hoop(radius + 0.004, 0.069, 0.011), ceramic(colour))
    loop_handles(design, radius + 0.004, 0.066, STEEL)
    grip_rim(design, inside, 0.009, (Y, -Y))


@category(0.135, "receptacle graspable")
def basket(design: Design) -> None:
    radius, height, cane = design.vary(0.11, 0.05), design.vary(0.062), design.tint(*TIMBERS)
    inside = [(0.82 * radius, 0.006), (radius, height)]
    round_vessel(design, inside, skin("woven", cane, 0.35, design.vary(0.06, 0.2), 0.05), wall=0.012)
    design.show(hoop(radius + 0.006, height - 0.004, 0.015), skin("streaked", cane, 0.55))
    grip_rim(design, inside, 0.012)


@category(0.055, f"{_CROCKERY} graspable fridgable freezable", "food box")
def tupperware(design: Design) -> None:
    size = design.vary(0.18, 0.05), design.vary(0.135, 0.05), design.vary(0.052)
    colour = design.pick((0.55, 0.76, 0.92), (0.62, 0.85, 0.66), (0.95, 0.62, 0.6), (0.96, 0.86, 0.5), (0.8, 0.7, 0.9))
    open_box(design, size, plastic(colour), plastic((0.88, 0.92, 0.94)), 0.008)
    for side in (1, -1):
        design.grip((0, side * (size[1] / 2 - 0.004), size[2] - FINGER_REACH_M), 0.008)
    for side in (1, -1):
        design.grip((side * (size[0] / 2 - 0.005), 0, size[2] - FINGER_REACH_M), 0.01, X)


@category(0.45, "receptacle washable")
def tray(design: Design) -> None:
    material = design.pick(*(wood(timber, size_m=0.4) for timber in TIMBERS), STEEL, *map(plastic, GLAZES[2:5]))
    open_box(design, (design.vary(0.36, 0.05), design.vary(0.26, 0.05), 0.026), material)


@category(0.5, "receptacle washable")
def cutting_board(design: Design) -> None:
    length, width, thickness = design.vary(0.3, 0.06), design.vary(0.2, 0.06), 0.016
    material = design.pick(*(wood(timber, 1, 0.3) for timber in TIMBERS), plastic(WHITE), plastic(palette.SAGE))
    design.show(pillow((length, width, thickness), squareness=14, edge=0.15), material)
    design.collide(Part.collide_box, (length, width, thickness), (0, 0, thickness / 2))
    design.show(pillow((0.018, 0.07, thickness + 0.0004), (length / 2 - 0.025, 0, 0), 4, 0.01), paint((0.2, 0.15, 0.1)))
