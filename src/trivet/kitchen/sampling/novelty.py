"""Surfaces and objects that a kitchen did not draw for itself, for perturbations."""

from __future__ import annotations

import colorsys
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from trivet.contract.perturbations import Factor, Perturbations
from trivet.kitchen.geometry import materials
from trivet.kitchen.geometry.materials import Material, Rgb
from trivet.kitchen.objects.catalogue import CATEGORIES, INSTANCES, categories_with, make_object
from trivet.kitchen.objects.kitchen_object import KitchenObject
from trivet.kitchen.sampling.style import Style, choose

_SURFACES_BY_LEVEL = (("worktop",), ("backsplash", "wall", "floor"), ("lower_fronts", "upper_fronts", "timber"))
_PATTERNS = ("wood", "planks", "marble", "granite", "woven", "tiles")
_PROPERTIES = frozenset(
    ("graspable", "washable", "fridgable", "microwavable", "freezable", "dishwashable", "cookable", "food")
)
"""The tags that do not say what kind of thing an object is."""
_SMALLER = 0.85


def retextured(style: Style, perturbations: Perturbations) -> Style:
    """With the same number, and so the same shapes and mechanisms. Unchanged without that factor."""
    surfaces = [name for names in _SURFACES_BY_LEVEL[: perturbations.levels.get(Factor.TEXTURES, 0)] for name in names]
    drawn = {}
    finishes: dict[str, Any] = {}
    for name in surfaces:
        rng = perturbations.generator(Factor.TEXTURES, name)
        pattern, rgb = choose(rng, _PATTERNS), _any_colour(rng)
        drawn[name], finishes[name] = {"pattern": pattern, "rgb": list(rgb)}, _material(pattern, rgb)
    perturbations.note(Factor.TEXTURES, drawn)
    return replace(style, **finishes)


def other_instance(shape: KitchenObject, level: int, rng: np.random.Generator) -> KitchenObject:
    """Of the same category, at its own natural size."""
    splits = [numbers for numbers in INSTANCES.values() if (shape.instance in numbers) == (level == 1)]
    other = make_object(shape.category, choose(rng, [number for number in splits[0] if number != shape.instance]))
    if level < 3:
        return other
    colour = np.array(_any_colour(rng))
    dyed = [
        (mesh, replace(finish, rgb=tuple(0.3 * np.array(finish.rgb) + 0.7 * colour))) for mesh, finish in other.visuals
    ]
    # A smaller container might not hold what the task puts in it.
    is_container = "receptacle" in CATEGORIES[shape.category].tags or shape.cavity
    return replace(other, visuals=tuple(dyed)).scaled(1.0 if is_container else _SMALLER)


def unrelated_categories(present: Iterable[str]) -> list[str]:
    """Those that an instruction about the present ones could not mean, as it could mean any vegetable or any bottle."""
    known = [CATEGORIES[name] for name in present if name in CATEGORIES]
    kinds = frozenset().union(*(each.tags | {each.name} for each in known)) - _PROPERTIES
    return [name for name in categories_with("graspable") if kinds.isdisjoint(CATEGORIES[name].tags | {name})]


def _any_colour(rng: np.random.Generator) -> Rgb:
    """Stronger than most of a style's."""
    red, green, blue = colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.35, 0.8), rng.uniform(0.5, 0.95))
    return round(red, 3), round(green, 3), round(blue, 3)


def _material(pattern: str, rgb: Rgb) -> Material:
    if pattern == "tiles":  # Their colour is a tint, so that one cached texture serves for all.
        return replace(materials.tiles(materials.WHITE, (0.3, 0.3, 0.3), 0.1), rgb=rgb)
    return getattr(materials, pattern)(rgb)
