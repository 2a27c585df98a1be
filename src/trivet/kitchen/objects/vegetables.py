"""Vegetables."""

from __future__ import annotations

import math

import numpy as np

from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.materials import paint, plastic
from trivet.kitchen.geometry.mesh import merge
from trivet.kitchen.objects.category import category
from trivet.kitchen.objects.design import Design
from trivet.kitchen.objects.organic import along_x, bent, curved_solid, leaf, lobed, lumpy, lying, rosette, standing
from trivet.kitchen.objects.palette import CREAM, LEAF
from trivet.kitchen.objects.skins import skin

_RAW = "vegetable food graspable washable fridgable"
_VEGETABLE = f"{_RAW} cookable microwavable freezable"
_BULB = [(0, 0), (0.45, 0.02), (0.92, 0.2), (0.97, 0.45), (0.6, 0.7), (0.16, 0.84), (0.07, 0.98), (0, 1)]


@category(0.15, _RAW)
def avocado(design: Design) -> None:
    length = design.vary(0.088)
    outline = [(0, 0), (0.62, 0.07), (1, 0.33), (0.84, 0.6), (0.55, 0.86), (0, 1)]
    peel = skin("speckled", design.tint((0.17, 0.28, 0.09), (0.2, 0.2, 0.1), (0.22, 0.36, 0.1)), 1.7, 0.04, 0.3)
    design.solid(lying(outline, design.vary(0.058, 0.06), length, 16), peel)
    design.show(shapes.ellipsoid((0.006, 0.008, 0.008), (length / 2, 0, 0), 6), paint((0.6, 0.48, 0.25)))


@category(0.12, _VEGETABLE)
def bell_pepper(design: Design) -> None:
    height = design.vary(0.072)
    outline = [(0, 0.07), (0.45, 0), (0.78, 0.12), (0.95, 0.5), (0.98, 0.82), (0.62, 1), (0, 0.88)]
    colour = design.tint((0.83, 0.08, 0.06), (0.16, 0.5, 0.12), (0.97, 0.76, 0.08), (0.96, 0.45, 0.05))
    design.solid(lobed(standing(outline, 0.068, height, 24, 13), 4, 0.2).turned("z", math.pi / 4), plastic(colour))
    stalk = np.array([(0, 0, -0.01), (0, 0, 0), (0.002, 0, 0.009), (0.008, 0, 0.014)])
    design.show(shapes.tube(stalk, (0.012, 0.005, 0.004, 0.0045), 6).moved((0, 0, height)), paint(LEAF))


@category(0.09, _VEGETABLE)
def broccoli(design: Design) -> None:
    stem, green = design.vary(0.055), design.tint((0.16, 0.4, 0.14), (0.2, 0.45, 0.2))
    pale, buds = paint((0.56, 0.72, 0.35)), skin("speckled", green, 1.6, 0.02, 0.0)
    design.solid(along_x(shapes.tube([(0, 0, -stem), (0, 0, -0.02), (0, 0, 0)], (0.011, 0.01, 0.013), 8)), pale)
    centres = [(0, 0, 0.018), *((x, y, design.vary(0.006, 0.6)) for x, y in shapes.arc(0.018, 0, math.tau, 7)[:-1])]
    florets = [shapes.ellipsoid([design.vary(0.026)] * 3, centre, 8) for centre in centres]
    design.solid(along_x(merge(florets)), buds)
    for centre in centres[1:]:
        design.show(along_x(shapes.tube([(0, 0, -0.03), centre], 0.005, 5)), pale)


@category(0.07, _VEGETABLE)
def carrot(design: Design) -> None:
    length = design.vary(0.13)
    outline = [(0, 0), (0.3, 0.04), (0.62, 0.35), (0.9, 0.7), (1, 0.92), (0.6, 0.99), (0, 1)]
    peel = skin("ringed", design.tint((0.96, 0.47, 0.08), (0.93, 0.4, 0.07)), 0.8)
    design.solid(lying(outline, design.vary(0.031), length, 10), peel)
    tops = merge(rosette(leaf(design.vary(0.034), 0.008), 5, -1.25))
    design.show(along_x(tops).moved((length / 2 - 0.003, 0, 0)), paint(LEAF))


@category(0.16, _VEGETABLE, "corn cob")
def corn(design: Design) -> None:
    length = design.vary(0.14)
    outline = [(0, 0), (0.7, 0.03), (1, 0.2), (0.95, 0.6), (0.7, 0.9), (0, 1)]
    kernels = skin("woven", design.tint((0.99, 0.85, 0.22), (0.98, 0.88, 0.4)), (0.75, 0.5, 0.08), 0.026, 0.3)
    design.solid(lying(outline, 0.042, length), kernels)
    husks = [leaf(0.55 * length, 0.026).moved((-0.53 * length, 0, 0.019)).turned("x", turn) for turn in (-1.3, 1.3)]
    stalk = along_x(shapes.cylinder(0.008, 0.016, (0, 0, -length / 2 - 0.004), segments=8))
    design.show(merge([*husks, stalk]), paint((0.5, 0.68, 0.25)))


@category(0.16, _RAW)
def cucumber(design: Design) -> None:
    outline = [(0, 0), (0.7, 0.04), (0.98, 0.16), (1, 0.5), (0.98, 0.84), (0.7, 0.96), (0, 1)]
    peel = skin("streaked", design.tint((0.08, 0.3, 0.09), (0.12, 0.36, 0.1)), (0.36, 0.56, 0.2), 0.08, 0.3)
    curved_solid(design, lying(outline, design.vary(0.037), design.vary(0.165)), design.vary(0.35, 0.3), peel, 1)


@category(0.17, _VEGETABLE)
def eggplant(design: Design) -> None:
    length = design.vary(0.13)
    outline = [(0, 0), (0.7, 0.07), (1, 0.28), (0.82, 0.6), (0.6, 0.88), (0, 1)]
    peel = plastic(design.tint((0.24, 0.08, 0.3), (0.33, 0.1, 0.36), (0.17, 0.07, 0.22)))
    body = design.show(bent(lying(outline, design.vary(0.056, 0.06), length, 14), 0.25), peel)
    cap = lobed(
        shapes.lathe([(0.021, -0.024), (0.016, -0.007), (0.005, 0.002), (0.004, 0.018), (0, 0.018)], 10), 5, 0.2
    )
    design.hull(body, design.show(bent(along_x(cap).moved((length / 2, 0, 0)), 0.25), paint(LEAF)))


@category(0.045, _VEGETABLE)
def garlic(design: Design) -> None:
    paper = skin("streaked", design.tint((0.95, 0.93, 0.87)), design.pick((0.85, 0.8, 0.7), (0.78, 0.66, 0.74)))
    design.solid(lobed(standing(_BULB, design.vary(0.053), design.vary(0.048), 28, 12), 7, 0.14), paper)
    design.grip((0, 0, 0.02))


@category(0.11, f"{_RAW} microwavable")
def lettuce(design: Design) -> None:
    """A small cos, which two fingers can span."""
    length, green = design.vary(0.115), design.tint((0.42, 0.7, 0.2), (0.3, 0.6, 0.18), (0.5, 0.74, 0.26))
    outline = [(0, 0), (0.5, 0.05), (0.92, 0.35), (1, 0.62), (0.7, 0.9), (0, 1)]
    parts = [design.show(lying(outline, 0.046, length), skin("streaked", (0.74, 0.86, 0.42), green))]
    for index in range(7):
        reach = length * (0.95 - 0.13 * (index % 3))
        blade = bent(lying(outline, 0.04, reach, 8, 11).scaled((1, 0.3, 1)), 0.16).moved(
            ((reach - length) / 2, -0.021, 0)
        )
        ruffled = lumpy(blade.turned("z", -0.06), design.rng, 0.002, 0.022).turned("x", index * math.tau / 7)
        parts.append(design.show(ruffled, skin("marbled", green, (0.8, 0.9, 0.58), 0.09)))
    design.hull(*parts)
    design.show(along_x(shapes.cylinder(0.011, 0.012, (0, 0, -length / 2 + 0.003), segments=8)), paint(CREAM))


@category(0.025, _VEGETABLE)
def mushroom(design: Design) -> None:
    width, stem = design.vary(0.048), design.vary(0.022)
    cap = standing([(0, 0.15), (0.7, 0), (1, 0.3), (0.72, 0.8), (0, 1)], width, 0.022, 14, 11).moved(
        (0, 0, stem - 0.003)
    )
    design.solid(cap, skin("mottled", design.tint((0.66, 0.48, 0.33), (0.92, 0.88, 0.8), (0.52, 0.36, 0.24)), 0.85))
    design.solid(shapes.lathe([(0, 0), (0.012, 0), (0.009, stem + 0.002), (0, stem + 0.002)], 10), paint(CREAM))
    design.grip((0, 0, stem + 0.003))


@category(0.12, _VEGETABLE)
def onion(design: Design) -> None:
    paper = skin("streaked", design.tint((0.87, 0.6, 0.26), (0.56, 0.16, 0.32), (0.93, 0.87, 0.68)), 0.72, 0.07, 0.3)
    design.solid(standing(_BULB, design.vary(0.063, 0.04), design.vary(0.06, 0.06)), paper)
    design.grip((0, 0, 0.031))


@category(0.13, _VEGETABLE)
def potato(design: Design) -> None:
    tuber = shapes.ellipsoid((design.vary(0.086), design.vary(0.055, 0.06), design.vary(0.046)))
    peel = skin("speckled", design.tint((0.76, 0.6, 0.36), (0.64, 0.46, 0.28), (0.84, 0.7, 0.42)), 0.7, 0.09, 0.03)
    design.solid(lumpy(tuber, design.rng, 0.003, 0.06), peel)


@category(0.11, _VEGETABLE)
def tomato(design: Design) -> None:
    height = design.vary(0.05)
    outline = [(0, 0.01), (0.45, 0.03), (0.9, 0.25), (1, 0.56), (0.8, 0.9), (0.4, 1), (0, 0.95)]
    peel = plastic(design.tint((0.88, 0.13, 0.07), (0.92, 0.24, 0.08)))
    design.solid(lobed(standing(outline, design.vary(0.063, 0.04), height, 20, 13), 5, 0.04), peel)
    calyx = merge([*rosette(leaf(0.02, 0.007), 5, -0.12), shapes.cylinder(0.002, 0.01, (0, 0, 0.004), segments=5)])
    design.show(calyx.moved((0, 0, 0.985 * height)), paint(LEAF))
