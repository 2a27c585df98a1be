"""Bottles of drink, sauce and soap, and shakers. All are rigid and closed."""

from __future__ import annotations

import numpy as np

from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.materials import Material, Rgb, ceramic, glass, metal, paint, plastic
from trivet.kitchen.geometry.mesh import merge
from trivet.kitchen.objects import palette
from trivet.kitchen.objects.category import category
from trivet.kitchen.objects.containers import band, hoop
from trivet.kitchen.objects.design import FINGER_REACH_M, Design
from trivet.kitchen.objects.lettering import round_the_side, word
from trivet.kitchen.objects.palette import CREAM, STEEL, WHITE

_ALCOHOL = "drink alcohol bottle graspable"
_CONDIMENT = "condiment bottle graspable fridgable"


def _bottle(
    design: Design, radius: float, neck: float, heights: tuple[float, float, float], body: Material, cap: Material
) -> float:
    """`heights` are those of the shoulder, the foot of the neck and the top. Returns the top, as varied."""
    shoulder, throat, top = np.array(heights) * design.vary(1, 0.05)
    ease = np.linspace(0, 1, 6)
    curve = np.column_stack(
        [neck + (radius - neck) * (1 + np.cos(np.pi * ease)) / 2, shoulder + (throat - shoulder) * ease]
    )
    profile = np.array([(0, 0), (radius - 0.003, 0), (radius, 0.004), *curve])
    design.show(shapes.lathe([*profile, (neck, top - 0.002)], 16), body)
    design.show(shapes.cylinder(neck + 0.001, 0.018, (0, 0, top - 0.009), 0.001, 12), cap)
    design.hull(shapes.lathe(profile[[0, 1, 2, 3, 5, 8]], 12))
    design.hull(shapes.cylinder(neck + 0.001, top - throat, (0, 0, (top + throat) / 2), segments=12))
    design.grip((0, 0, top - min(FINGER_REACH_M, (top - throat) / 2)))
    design.grip_side(2 * radius, 0.75 * shoulder)
    return float(top)


def _label(design: Design, radius: float, low: float, high: float, paper: Rgb, ink: Rgb, text: str = "") -> None:
    """Without a `text`, it bears a round emblem."""
    design.show(band(radius, low, high, 16), paint(paper))
    height = min(0.6 * (high - low), radius)
    emblem = shapes.ellipsoid((height, 0.0005, height), segments=10)
    mark = word(text, min(1.7, 0.55 * len(text)) * radius, min(height, 0.016)) if text else emblem
    design.show(round_the_side(mark, radius, (low + high) / 2), paint(ink))


@category(0.35, "drink bottle graspable fridgable")
def water_bottle(design: Design) -> None:
    radius, colour = design.vary(0.028, 0.06), design.pick(palette.BLUE, palette.TEAL, (0.3, 0.6, 0.9), palette.GREEN)
    clear = glass((0.66, 0.84, 0.96), 0.7)
    _bottle(design, radius, 0.012, (0.125, 0.162, 0.182), clear, plastic(colour))
    _label(design, radius, 0.075, 0.115, colour, WHITE)
    design.show(merge([hoop(radius - 0.0005, z, 0.003, 16) for z in (0.022, 0.04, 0.058)]), clear)


@category(0.6, _ALCOHOL, "bottle of wine")
def wine(design: Design) -> None:
    radius = design.vary(0.031, 0.04)
    body = ceramic(design.tint((0.08, 0.2, 0.1), (0.2, 0.04, 0.08), (0.46, 0.54, 0.2)))
    foil = design.pick((0.55, 0.08, 0.14), palette.CHARCOAL, (0.8, 0.66, 0.25))
    top = _bottle(design, radius, 0.011, (0.13, 0.168, 0.23), body, plastic(foil))
    design.show(band(0.011, top - 0.045, top - 0.01, 16), plastic(foil))
    _label(design, radius, 0.035, 0.105, CREAM, foil)


@category(0.65, _ALCOHOL, "bottle of sparkling wine")
def sparkling_wine(design: Design) -> None:
    radius, foil = design.vary(0.032, 0.03), design.pick(metal((0.92, 0.76, 0.3)), palette.COPPER, STEEL)
    top = _bottle(design, radius, 0.012, (0.095, 0.18, 0.228), ceramic(design.tint((0.07, 0.22, 0.1))), foil)
    design.show(band(0.013, top - 0.056, top - 0.01, 16), foil)
    design.show(shapes.ellipsoid((0.031, 0.031, 0.022), (0, 0, top - 0.009), 10), foil)
    _label(design, radius, 0.025, 0.08, design.pick(palette.ORANGE, CREAM), palette.CHARCOAL, "BRUT")


@category(0.45, f"{_ALCOHOL} fridgable", "bottle of beer")
def beer(design: Design) -> None:
    radius = design.vary(0.027, 0.05)
    body = ceramic(design.tint((0.33, 0.16, 0.04), (0.1, 0.36, 0.12)))
    _bottle(design, radius, 0.011, (0.1, 0.16, 0.195), body, STEEL)
    _label(design, radius, 0.03, 0.085, design.pick(palette.YELLOW, CREAM, WHITE), palette.RED, "BEER")


@category(0.55, _ALCOHOL, "bottle of spirits")
def liquor(design: Design) -> None:
    radius = design.vary(0.032, 0.03)
    name, colour = design.pick(("RUM", (0.7, 0.36, 0.08)), ("GIN", (0.25, 0.55, 0.7)), ("RYE", (0.55, 0.25, 0.06)))
    _bottle(design, radius, 0.012, (0.125, 0.142, 0.19), ceramic(colour), palette.BLACK)
    _label(design, radius, 0.035, 0.1, palette.CHARCOAL, CREAM, name)


@category(0.3, _CONDIMENT, "bottle of ketchup")
def ketchup(design: Design) -> None:
    radius = design.vary(0.027, 0.06)
    _bottle(design, radius, 0.013, (0.085, 0.135, 0.158), plastic(design.tint((0.76, 0.08, 0.05))), plastic(WHITE))
    _label(design, radius, 0.022, 0.075, design.pick(WHITE, CREAM, palette.GREEN), palette.RED)


@category(0.25, _CONDIMENT, "bottle of sauce")
def condiment_bottle(design: Design) -> None:
    radius = design.vary(0.026, 0.06)
    sauce = design.tint(palette.YELLOW, CREAM, palette.BROWN, (0.85, 0.3, 0.08))
    cap = plastic(design.pick(palette.RED, palette.BLUE, palette.GREEN))
    top = _bottle(design, radius, 0.017, (0.1, 0.112, 0.132), plastic(sauce), cap)
    design.show(shapes.lathe([(0.008, top), (0.002, top + 0.018), (0, top + 0.018)], 8), cap)
    _label(design, radius, 0.03, 0.075, WHITE, palette.RED, "SAUCE")


@category(0.3, _CONDIMENT, "bottle of syrup")
def syrup(design: Design) -> None:
    radius, amber = design.vary(0.029, 0.05), ceramic(design.tint((0.6, 0.28, 0.05), (0.45, 0.18, 0.04)))
    top = _bottle(design, radius, 0.011, (0.08, 0.11, 0.15), amber, plastic(design.pick(palette.YELLOW, palette.RED)))
    design.show(hoop(0.01, 0, 0.005, 10).turned("x", np.pi / 2).moved((0.019, 0, 0.74 * top)), amber)
    _label(design, radius, 0.02, 0.065, CREAM, palette.BROWN, "SYRUP")


@category(0.09, "condiment graspable")
def shaker(design: Design) -> None:
    radius, height = design.vary(0.02), design.vary(0.064)
    letter, grains, ink = design.pick(("S", WHITE, palette.CHARCOAL), ("P", (0.25, 0.22, 0.2), WHITE))
    jar = design.show(shapes.cylinder(radius, height, (0, 0, height / 2), 0.002, 12), ceramic(grains))
    dome = [(radius, height - 0.004), (radius, height + 0.008), (0.7 * radius, height + 0.015), (0, height + 0.017)]
    design.hull(jar, design.show(shapes.lathe(dome, 12), design.pick(STEEL, palette.COPPER, STEEL)))
    holes = [shapes.box([0.002] * 3, (x, y, height + 0.0155)) for x, y in shapes.arc(0.4 * radius, 0, 5.24, 6)]
    design.show(merge(holes), palette.BLACK)
    design.show(round_the_side(word(letter, 0.014, 0.024), radius, height / 2), paint(ink))
    design.grip_upright(2 * radius, height + 0.017)


@category(0.28, "cleaner bottle graspable")
def soap_dispenser(design: Design) -> None:
    radius, pump = design.vary(0.029, 0.05), design.pick(STEEL, palette.BLACK, plastic(WHITE))
    body = ceramic(design.pick(palette.TEAL, palette.SAGE, (0.9, 0.55, 0.65), palette.ORANGE))
    top = _bottle(design, radius, 0.012, (0.085, 0.102, 0.12), body, pump)
    spout = [
        (0, 0, top),
        (0, 0, top + 0.018),
        (0.004, 0, top + 0.022),
        (0.028, 0, top + 0.021),
        (0.033, 0, top + 0.016),
    ]
    design.show(shapes.tube(spout, 0.004, 6), pump)
    _label(design, radius, 0.025, 0.065, WHITE, palette.NAVY, "SOAP")
