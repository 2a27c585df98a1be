"""Food in boxes, cartons, tins and jars, and cheese."""

from __future__ import annotations

import math

import numpy as np

from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.materials import Rgb, ceramic, paint, plastic
from trivet.kitchen.geometry.mesh import merge
from trivet.kitchen.objects import palette
from trivet.kitchen.objects.category import category
from trivet.kitchen.objects.containers import band, hoop
from trivet.kitchen.objects.design import FINGER_REACH_M, Design, X
from trivet.kitchen.objects.lettering import on_both_faces, round_the_side, word
from trivet.kitchen.objects.palette import BRIGHTS, STEEL, WHITE
from trivet.kitchen.objects.skins import skin

_PACKAGED = "packaged_food graspable"


def _printed_box(design: Design, size: tuple[float, float, float], colour: Rgb, name: str, contents: Rgb) -> None:
    """Its name stands above a picture of a heaped bowl."""
    width, depth, height = size
    design.solid(shapes.box(size, (0, 0, height / 2), 0.001), paint(colour))
    design.show(shapes.box((width + 0.0004, depth + 0.0004, 0.26 * height), (0, 0, 0.78 * height)), paint(WHITE))
    design.show(on_both_faces(word(name, 0.82 * width, 0.16 * height), depth, 0.78 * height), paint(palette.NAVY))
    radius = min(0.38 * width, 0.3 * height)
    heap = shapes.prism(shapes.arc(0.9 * radius, 0, math.pi, 9) * (1, 0.6), 0.0002).turned("x", math.pi / 2)
    bowl = shapes.prism(shapes.arc(radius, math.pi, math.tau, 9) * (1, 0.8), 0.0002).turned("x", math.pi / 2)
    design.show(on_both_faces(heap, depth, 0.36 * height), skin("speckled", contents, 0.7, 0.05))
    design.show(on_both_faces(bowl, depth, 0.36 * height), paint(WHITE))
    design.grip_upright(width, height)


def _tin(design: Design, radius: float, height: float, colour: Rgb, name: str) -> None:
    design.hull(shapes.cylinder(radius, height, (0, 0, height / 2), segments=16))
    design.show(shapes.cylinder(radius - 0.0005, height - 0.003, (0, 0, height / 2)), STEEL)
    design.show(merge([hoop(radius - 0.001, z, 0.003, 20) for z in (0.0015, height - 0.0015)]), STEEL)
    design.show(band(radius, 0.005, height - 0.005), plastic(colour))
    design.show(round_the_side(word(name, 1.7 * radius, 0.02), radius, 0.55 * height), paint(WHITE))
    design.show(band(radius + 0.0003, 0.16 * height, 0.24 * height), paint(WHITE))
    design.show(hoop(0.006, height - 0.001, 0.002, 8).moved((0.4 * radius, 0, 0)), palette.COPPER)
    design.grip_upright(2 * radius, height)


@category(0.25, _PACKAGED, "cereal box")
def cereal(design: Design) -> None:
    size = design.vary(0.12), design.vary(0.046), design.vary(0.17, 0.06)
    _printed_box(design, size, design.pick(*BRIGHTS), design.pick("OATS", "BRAN", "CORN"), (0.93, 0.68, 0.25))


@category(0.22, _PACKAGED, "box of food")
def boxed_food(design: Design) -> None:
    size = design.vary(0.078), design.vary(0.042), design.vary(0.115)
    name, contents = design.pick(("PASTA", palette.YELLOW), ("RICE", palette.CREAM), ("TEA", palette.BROWN))
    _printed_box(design, size, design.pick(palette.BLUE, *BRIGHTS[2:]), name, contents)


@category(0.26, _PACKAGED, "tin of food")
def canned_food(design: Design) -> None:
    name, colour = design.pick(
        ("SOUP", palette.RED), ("BEANS", palette.TEAL), ("PEAS", palette.GREEN), ("CORN", palette.ORANGE)
    )
    _tin(design, design.vary(0.031, 0.04), design.vary(0.078, 0.15), colour, name)


@category(0.3, "drink graspable fridgable", "drink can")
def can(design: Design) -> None:
    name, colour = design.pick(
        ("COLA", palette.RED), ("LIME", palette.GREEN), ("TONIC", palette.BLUE), ("POP", palette.ORANGE)
    )
    _tin(design, design.vary(0.028, 0.04), design.vary(0.118, 0.06), colour, name)


@category(0.24, f"{_PACKAGED} fridgable", "jar of jam")
def jam(design: Design) -> None:
    radius, height = design.vary(0.03, 0.05), design.vary(0.068)
    profile = [
        (0, 0),
        (radius - 0.003, 0),
        (radius, 0.004),
        (radius, height - 0.01),
        (radius - 0.004, height),
        (0, height),
    ]
    fruit = design.tint((0.55, 0.05, 0.1), (0.26, 0.07, 0.28), (0.9, 0.46, 0.08))
    lid = shapes.cylinder(radius - 0.001, 0.012, (0, 0, height + 0.005), 0.001, 16)
    design.hull(design.show(shapes.lathe(profile, 16), ceramic(fruit)), lid)
    design.show(lid, skin("dotted", design.pick(palette.RED, palette.BLUE, palette.YELLOW), WHITE, 0.03))
    design.show(band(radius, 0.2 * height, 0.68 * height), paint(palette.CREAM))
    design.show(round_the_side(word("JAM", 1.3 * radius, 0.018), radius, 0.44 * height), paint(fruit))
    design.grip_upright(2 * radius, height + 0.011)


@category(0.14, f"{_PACKAGED} dairy fridgable")
def yogurt(design: Design) -> None:
    height, colour = design.vary(0.064), design.pick((0.93, 0.45, 0.6), *BRIGHTS[1:])
    profile = [(0, 0), (0.025, 0), (0.03, 0.4 * height), (0.03, height), (0, height)]
    design.solid(shapes.lathe(profile, 16), plastic(WHITE))
    design.show(shapes.cylinder(0.033, 0.002, (0, 0, height)), plastic(colour))
    design.show(band(0.03, 0.42 * height, 0.88 * height), plastic(colour))
    design.show(round_the_side(word("YOGURT", 0.06, 0.014), 0.03, 0.65 * height), paint(WHITE))
    design.grip_upright(0.06, height)


@category(0.42, "dairy drink graspable fridgable", "carton of milk")
def milk(design: Design) -> None:
    side, height, colour = (
        design.vary(0.058, 0.05),
        design.vary(0.125),
        design.pick(palette.BLUE, palette.GREEN, palette.RED),
    )
    outline = np.array([(-0.5, 0), (0.5, 0), (0.5, 1), (0.03, 1.2), (0.03, 1.3), (-0.03, 1.3), (-0.03, 1.2), (-0.5, 1)])
    gable = shapes.prism(outline[[2, 3, 6, 7]] * (side, height), side).moved((0, 0, -side / 2))
    top = [
        gable.turned("x", math.pi / 2).turned("z", math.pi / 2),
        shapes.box((side, 0.003, 0.014), (0, 0, 1.24 * height)),
    ]
    design.hull(design.show(shapes.box((side, side, height), (0, 0, height / 2)), paint(WHITE)), *top)
    design.show(
        merge([*top, shapes.box((side + 0.0006, side + 0.0006, 0.3 * height), (0, 0, 0.16 * height))]), paint(colour)
    )
    design.show(on_both_faces(word("MILK", 0.85 * side, 0.026), side, 0.66 * height), paint(colour))
    design.grip((0, 0, 1.24 * height + 0.007 - FINGER_REACH_M), closing=X)
    design.grip_side(side, 0.6 * height)


@category(0.2, "drink graspable fridgable", "juice box")
def boxed_drink(design: Design) -> None:
    width, depth, height = design.vary(0.054), design.vary(0.038), design.vary(0.1)
    colour = design.pick(palette.ORANGE, palette.GREEN, palette.PLUM, palette.RED)
    design.solid(shapes.box((width, depth, height), (0, 0, height / 2), 0.001), paint(colour))
    design.show(on_both_faces(word("JUICE", 0.88 * width, 0.016), depth, 0.78 * height), paint(WHITE))
    design.show(
        on_both_faces(shapes.ellipsoid((0.034, 0.001, 0.034), segments=12), depth, 0.36 * height), paint(palette.YELLOW)
    )
    design.show(shapes.cylinder(0.008, 0.008, (0.2 * width, 0, height + 0.003), segments=10), plastic(WHITE))
    design.grip_upright(width, height)


@category(0.1, "dairy food graspable fridgable freezable microwavable")
def cheese(design: Design) -> None:
    length, height = design.vary(0.088), design.vary(0.038)
    colour = design.tint((0.98, 0.8, 0.26), (0.97, 0.66, 0.18), (0.97, 0.88, 0.5))
    wedge = shapes.prism(np.vstack([(0, 0), shapes.arc(length, -0.36, 0.36, 5)]), height).moved((-0.6 * length, 0, 0))
    design.solid(wedge, skin("dotted", colour, 0.78, design.vary(0.075)))
