"""Bread, cakes and what is served on them."""

from __future__ import annotations

import math

import numpy as np

from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.materials import Material, paint, plastic
from trivet.kitchen.geometry.mesh import Mesh, merge
from trivet.kitchen.objects import palette
from trivet.kitchen.objects.category import category
from trivet.kitchen.objects.containers import hoop
from trivet.kitchen.objects.design import Design, X
from trivet.kitchen.objects.organic import curved_solid, lobed, pillow, standing, warped
from trivet.kitchen.objects.skins import skin
from trivet.sim.pose import Array

_BREAD = "bread_food food graspable microwavable freezable"
_SWEET = "sweets food graspable microwavable fridgable"
_CRUMB = (0.96, 0.87, 0.66)
_DOME = [(0, 0), (0.6, 0), (0.92, 0.08), (1, 0.32), (0.82, 0.7), (0.42, 0.94), (0, 1)]
_ICINGS = ((0.96, 0.55, 0.7), (0.3, 0.16, 0.09), (0.97, 0.95, 0.9), (0.55, 0.8, 0.85))


def _crust(design: Design) -> Material:
    return skin("mottled", design.tint((0.87, 0.6, 0.28), (0.76, 0.47, 0.2), (0.9, 0.68, 0.36)), 0.82, 0.08, 0.08)


def _loaf(design: Design, size: tuple[float, float, float], slashes: int) -> None:
    """Domed, and slashed across the top before baking."""
    length, width, height = size
    ends = 2.0 if length < 2 * width else 4.0

    def crown(points: Array) -> Array:
        across = (np.abs(2 * points[:, 0] / length) ** ends + np.abs(2 * points[:, 1] / width) ** ends) ** (2 / ends)
        return np.column_stack([points[:, :2], points[:, 2] + height * (0.35 + 0.65 * np.sqrt(1 - across.clip(0, 1)))])

    upper = [(math.cos(angle), 0.35 + 0.65 * math.sin(angle)) for angle in np.linspace(0, math.pi / 2, 7)]
    profile = np.array([(0, 0), (0.8, 0), (0.95, 0.12), *upper]).round(9) * (width / 2, height)
    design.solid(shapes.lathe(profile, 24, ends).scaled((length / width, 1, 1)), _crust(design))
    for x in np.linspace(-0.5, 0.5, slashes + 2)[1:-1] * length:
        slash = shapes.ellipsoid((0.009, 0.66 * width, 0.004), segments=10).turned("z", -0.55).moved((x, 0, -0.0004))
        design.show(warped(slash, crown), paint(_CRUMB))


@category(0.05, _BREAD)
def bread_roll(design: Design) -> None:
    _loaf(design, (design.vary(0.074), design.vary(0.06, 0.05), design.vary(0.04)), design.pick(2, 3, 1))


@category(0.16, _BREAD, "loaf of bread")
def bread(design: Design) -> None:
    _loaf(design, (design.vary(0.14, 0.06), design.vary(0.062, 0.04), design.vary(0.055)), design.pick(3, 4))


@category(0.11, _BREAD)
def baguette(design: Design) -> None:
    _loaf(design, (design.vary(0.21, 0.06), design.vary(0.044), design.vary(0.034)), design.pick(5, 4))


@category(0.045, _BREAD, "hot dog bun")
def hotdog_bun(design: Design) -> None:
    length, crust = design.vary(0.12, 0.06), _crust(design)
    halves = [pillow((length, 0.026, 0.028), (0, side * 0.0135, 0), 3.5, 0.42) for side in (1, -1)]
    design.solid(merge(halves), crust)
    design.show(pillow((0.94 * length, 0.022, 0.02), (0, 0, 0.003), 3.5), paint(_CRUMB))


@category(0.05, _BREAD)
def croissant(design: Design) -> None:
    length, width = design.vary(0.13), design.vary(0.044, 0.06)
    along = np.linspace(0, 1, 29)
    radii = width / 2 * np.sin(np.pi * along).round(9) ** 0.9 * (0.84 + 0.16 * np.abs(np.sin(7 * np.pi * along)))
    rolled = shapes.lathe(np.column_stack([radii, (along - 0.5) * length]), 10).turned("y", math.pi / 2)
    pastry = skin("ringed", design.tint((0.92, 0.64, 0.26), (0.85, 0.55, 0.2)), 0.72, 0.07, 0.3)
    curved_solid(design, rolled.scaled((1, 1, 0.8)), design.vary(0.05), pastry)
    design.grip((0, 0, 0))


@category(0.03, _BREAD, "slice of bread")
def sandwich_bread(design: Design) -> None:
    """It lies flat, with its rounded crown toward +x."""
    length, width, thickness = design.vary(0.092, 0.04), design.vary(0.082, 0.04), 0.014
    shoulder = shapes.arc(0.2, -2.2, -0.1, 6) + np.array([0.3, -0.32])
    side = np.vstack([(-0.5, -0.42), (-0.46, -0.46), (0.16, -0.44), shoulder])
    outline = np.vstack([side, side[::-1] * (1, -1)]) * (length, width)
    design.solid(shapes.prism(outline, thickness), paint(design.tint((0.72, 0.44, 0.18), (0.58, 0.34, 0.15))))
    crumb = skin("speckled", design.tint(_CRUMB, (0.8, 0.64, 0.42), (0.92, 0.74, 0.42)), 0.86, 0.05, 0.0)
    design.show(shapes.prism(0.92 * outline, thickness + 0.0006).moved((0, 0, -0.0003)), crumb)
    design.grip((length / 2 - 0.015, 0, thickness / 2), closing=(0, 0, 1), approach=-X)


def _ring(design: Design, material: Material) -> tuple[float, float]:
    thickness = design.vary(0.024, 0.06)
    radius = 0.033 - thickness / 2
    design.solid(hoop(radius, thickness / 2, thickness, 16, 12), material)
    return radius, thickness


def _scatter(design: Design, seed: Mesh, points: Array) -> Mesh:
    return merge([seed.turned("z", design.rng.uniform(0, math.pi)).moved(point) for point in points])


def _on_ring(design: Design, radius: float, thickness: float, count: int) -> Array:
    turn, over = design.rng.uniform(0, math.tau, count), design.rng.uniform(-0.7, 0.7, count)
    reach = radius + thickness / 2 * np.sin(over)
    return np.column_stack([reach * np.cos(turn), reach * np.sin(turn), thickness / 2 * (1 + np.cos(over))])


@category(0.06, _BREAD)
def bagel(design: Design) -> None:
    seeds = _scatter(design, shapes.box((0.003, 0.0015, 0.001)), _on_ring(design, *_ring(design, _crust(design)), 30))
    design.show(seeds, paint(design.pick(palette.CREAM, palette.CHARCOAL)))


@category(0.045, _SWEET)
def donut(design: Design) -> None:
    radius, thickness = _ring(design, _crust(design))
    icing = shapes.arc(thickness / 2 + 0.0006, 0.1, math.pi - 0.1, 7) + np.array([radius, thickness / 2])
    design.show(shapes.lathe(icing, 16), plastic(design.tint(*_ICINGS)))
    for colour in (palette.YELLOW, palette.BLUE, palette.WHITE):
        sprinkles = _scatter(design, shapes.box((0.005, 0.0016, 0.003)), _on_ring(design, radius, thickness, 8))
        design.show(sprinkles, paint(colour))


@category(0.055, _SWEET)
def cupcake(design: Design) -> None:
    case = lobed(shapes.lathe([(0, 0), (0.021, 0), (0.029, 0.03), (0, 0.03)], 32), 16, 0.07)
    design.show(case, paint(design.pick(palette.TEAL, palette.BROWN, palette.YELLOW, palette.RED)))
    tiers = [pillow((width, width, 0.013), (0, 0, z), edge=0.49) for width, z in ((0.058, 0.028), (0.043, 0.038))]
    swirl = design.show(
        merge([*tiers, pillow((0.026, 0.026, 0.012), (0, 0, 0.048), edge=0.49)]), paint(design.tint(*_ICINGS))
    )
    cherry = design.show(shapes.ellipsoid([0.013] * 3, (0, 0, 0.064), 8), plastic(palette.RED))
    design.hull(shapes.cylinder(0.021, 0.001, (0, 0, 0.0005), segments=10), swirl, cherry)
    design.grip((0, 0, 0.039))


@category(0.09, "sweets food microwavable")
def pancake(design: Design) -> None:
    """A stack, flat enough on top for a garnish."""
    width, count = design.vary(0.115, 0.06), design.pick(2, 3, 1)
    golden = skin("mottled", design.tint((0.85, 0.56, 0.22), (0.78, 0.48, 0.18)), 1.15, 0.07, 0.05)
    for layer in range(count):
        x, y = design.rng.uniform(-0.003, 0.003, 2)
        design.show(pillow((width, width, 0.008), (x, y, 0.008 * layer), edge=0.49), paint((0.96, 0.82, 0.52)))
        design.show(pillow((0.9 * width, 0.9 * width, 0.001), (x, y, 0.008 * layer + 0.0073)), golden)
    design.hull(shapes.cylinder(width / 2, 0.008 * count, (0, 0, 0.004 * count), segments=12))


@category(0.04, _SWEET)
def waffle(design: Design) -> None:
    length, width, crust = (
        design.vary(0.082),
        design.vary(0.062, 0.04),
        design.tint((0.92, 0.68, 0.3), (0.85, 0.58, 0.24)),
    )
    design.show(shapes.box((length - 0.002, width - 0.002, 0.008), (0, 0, 0.008)), paint((0.68, 0.42, 0.14)))
    ribs = [shapes.box((0.005, width, 0.016), (x, 0, 0.008), 0.0015) for x in np.linspace(-0.47, 0.47, 6) * length]
    ribs += [shapes.box((length, 0.005, 0.016), (0, y, 0.008), 0.0015) for y in np.linspace(-0.46, 0.46, 5) * width]
    design.solid(merge(ribs), paint(crust))


@category(0.14, "food graspable microwavable fridgable")
def burger(design: Design) -> None:
    """The bun, the patty and the toppings are one body."""
    bun, patty = _crust(design), design.vary(0.012, 0.2)
    top = 0.019 + patty
    layers = [
        design.show(pillow((0.062, 0.062, 0.012)), bun),
        design.show(
            pillow((0.065, 0.065, patty), (0, 0, 0.014), edge=0.45), skin("speckled", palette.BROWN, 0.6, 0.03)
        ),
        design.show(standing(_DOME, 0.064, 0.024, 20, 11).moved((0, 0, top)), bun),
    ]
    design.hull(*layers)
    design.show(lobed(pillow((0.072, 0.072, 0.004), (0, 0, 0.011)), 8, 0.14), paint((0.42, 0.72, 0.2)))
    design.show(shapes.box((0.054, 0.054, 0.002), (0, 0, top - 0.005)).turned("z", 0.3), paint(palette.YELLOW))
    design.show(pillow((0.06, 0.06, 0.005), (0, 0, top - 0.004)), plastic(palette.RED))
    turn, reach = design.rng.uniform(0, math.tau, 18), 0.022 * np.sqrt(design.rng.uniform(0, 1, 18))
    spots = np.column_stack([reach * np.cos(turn), reach * np.sin(turn), top + 0.0243 - 10 * reach**2])
    design.show(_scatter(design, shapes.box((0.0035, 0.002, 0.0015)), spots), paint(palette.CREAM))
