"""Fruit."""

from __future__ import annotations

import math

import numpy as np

from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.materials import paint
from trivet.kitchen.geometry.mesh import Mesh, merge
from trivet.kitchen.objects.category import category
from trivet.kitchen.objects.design import Design
from trivet.kitchen.objects.organic import along_x, bent, curved_solid, leaf, lobed, lying, rosette, standing
from trivet.kitchen.objects.palette import BROWN, LEAF
from trivet.kitchen.objects.skins import skin

_FRUIT = "fruit food graspable washable fridgable freezable"
_DIMPLED = [(0, 0.05), (0.35, 0), (0.8, 0.2), (1, 0.58), (0.8, 0.92), (0.4, 1), (0, 0.9)]


def _stalk(z: float) -> Mesh:
    return shapes.tube([(0, 0, z), (0.001, 0, z + 0.009), (0.004, 0, z + 0.016)], 0.0016, 5)


def _sprig(design: Design, z: float) -> None:
    design.show(_stalk(z), paint(BROWN))
    if design.pick(True, False, True):
        design.show(leaf(0.028, 0.014).turned("y", -0.3).turned("z", 2.8).moved((0, 0, z + 0.008)), paint(LEAF))


@category(0.13, _FRUIT)
def apple(design: Design) -> None:
    height = design.vary(0.06, 0.06)
    colour = design.tint((0.78, 0.1, 0.1), (0.5, 0.72, 0.15), (0.62, 0.07, 0.12), (0.87, 0.3, 0.15))
    peel = skin("streaked", colour, (0.5 + colour[0] / 2, colour[1] + 0.16, 0.15), 0.1, 0.4)
    design.solid(standing(_DIMPLED, design.vary(0.063, 0.03), height), peel)
    _sprig(design, 0.9 * height)


@category(0.12, _FRUIT)
def banana(design: Design) -> None:
    length, bend = design.vary(0.17), design.vary(0.11, 0.2)
    outline = [(0, 0), (0.6, 0.06), (0.97, 0.25), (1, 0.55), (0.85, 0.8), (0.35, 0.95), (0, 1)]
    yellow = design.tint((0.97, 0.82, 0.18), (0.85, 0.83, 0.22), (0.95, 0.75, 0.15))
    curved_solid(design, lying(outline, 0.034, length, 6), bend, skin("streaked", yellow, 0.9))
    stalk = along_x(shapes.cylinder(0.0045, 0.026, (0, 0, length / 2), segments=6))
    design.show(bent(merge([stalk, shapes.ellipsoid([0.009] * 3, (-length / 2 + 0.002, 0, 0), 6)]), bend), paint(BROWN))
    design.grip((0, 0, 0))


@category(0.08, _FRUIT)
def lemon(design: Design) -> None:
    outline = [(0, 0), (0.2, 0.04), (0.35, 0.1), (0.82, 0.25), (1, 0.5), (0.82, 0.76), (0.35, 0.92), (0, 1)]
    peel = skin("speckled", design.tint((0.98, 0.87, 0.13), (0.95, 0.88, 0.2)), 0.92, 0.03, 0.3)
    design.solid(lying(outline, design.vary(0.05, 0.06), design.vary(0.076, 0.06), 16), peel)


@category(0.055, _FRUIT)
def lime(design: Design) -> None:
    outline = [(0, 0), (0.3, 0.05), (0.82, 0.22), (1, 0.5), (0.8, 0.8), (0.25, 0.95), (0, 1)]
    peel = skin("speckled", design.tint((0.36, 0.64, 0.12), (0.47, 0.7, 0.14)), 0.85, 0.03, 0.3)
    design.solid(lying(outline, design.vary(0.045), design.vary(0.056, 0.06), 16), peel)


@category(0.14, _FRUIT)
def orange(design: Design) -> None:
    height = design.vary(0.06, 0.05)
    peel = skin("speckled", design.tint((0.98, 0.54, 0.06), (0.96, 0.46, 0.05)), 0.9, 0.025, 0.25)
    design.solid(shapes.ellipsoid((0.064, 0.064, height), segments=20), peel)
    design.show(merge(rosette(leaf(0.006, 0.004), 5)).moved((0, 0, height / 2)), paint(LEAF))


@category(0.12, _FRUIT)
def peach(design: Design) -> None:
    height = design.vary(0.056, 0.06)
    peel = skin("mottled", design.tint((0.99, 0.72, 0.36), (0.98, 0.62, 0.36)), (0.88, 0.28, 0.2), 0.19, 0.02)
    design.solid(lobed(standing(_DIMPLED, 0.063, height, 20), 2, 0.08), peel)
    _sprig(design, 0.8 * height)


@category(0.14, _FRUIT)
def pear(design: Design) -> None:
    height = design.vary(0.088)
    outline = [(0, 0.03), (0.4, 0), (0.9, 0.14), (0.98, 0.36), (0.62, 0.62), (0.42, 0.86), (0, 1)]
    peel = skin("speckled", design.tint((0.66, 0.75, 0.22), (0.85, 0.76, 0.26), (0.72, 0.56, 0.24)), 0.82, 0.04)
    design.solid(along_x(standing(outline, design.vary(0.06, 0.05), height)), peel)
    design.show(along_x(_stalk(height - 0.002).turned("z", math.pi)), paint(BROWN))


@category(0.2, _FRUIT)
def mango(design: Design) -> None:
    outline = [(0, 0), (0.6, 0.08), (1, 0.36), (0.88, 0.68), (0.45, 0.92), (0, 1)]
    peel = skin("mottled", design.tint((0.95, 0.66, 0.12), (0.55, 0.66, 0.16)), (0.85, 0.2, 0.12), 0.19, 0.3)
    body = lying(outline, 0.06, design.vary(0.098), 16).scaled((1, 1, 0.88))
    design.solid(bent(body, design.vary(0.16)), peel)


@category(0.02, _FRUIT)
def strawberry(design: Design) -> None:
    length = design.vary(0.04)
    outline = [(0, 0), (0.4, 0.1), (0.85, 0.45), (1, 0.75), (0.6, 0.97), (0, 1)]
    seeded = skin("dotted", design.tint((0.86, 0.08, 0.12), (0.78, 0.06, 0.14)), (0.96, 0.75, 0.35), 0.018, 0.4)
    design.solid(lying(outline, design.vary(0.034), length, 12, 11), seeded)
    calyx = merge([*rosette(leaf(0.016, 0.008), 7, 0.1), shapes.cylinder(0.0013, 0.008, (0, 0, 0.004), segments=5)])
    design.show(along_x(calyx.moved((0, 0, length / 2 + 0.001))), paint(LEAF))


@category(0.015, "food graspable fridgable")
def lemon_wedge(design: Design) -> None:
    radius, yellow = design.vary(0.025, 0.06), design.tint((0.98, 0.85, 0.12))
    design.solid(shapes.prism(shapes.arc(radius, 0, math.pi, 11), 0.014), paint(yellow))
    pith = shapes.prism(shapes.arc(0.9 * radius, 0.02, math.pi - 0.02, 11), 0.0144)
    design.show(pith.moved((0, 0, -0.0002)), paint((0.98, 0.97, 0.85)))
    for start in np.arange(5) * math.pi / 5:
        outline = np.vstack(
            [shapes.arc(0.8 * radius, start + 0.06, start + 0.57, 3), shapes.arc(0.003, start + 0.3, 0, 1)]
        )
        design.show(shapes.prism(outline, 0.0148).moved((0, 0, -0.0004)), paint((0.98, 0.9, 0.4)))
