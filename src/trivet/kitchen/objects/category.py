"""A kind of object, and the function that draws its instances."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from trivet.kitchen.objects.design import Design

Draw = Callable[[Design], None]


@dataclass(frozen=True)
class Category:
    name: str
    label: str
    """What an instruction calls it."""
    mass_kg: float
    """Of instance 0."""
    tags: frozenset[str]
    """Its groups, such as `vegetable`, and its properties, such as `graspable`."""
    draw: Draw


def category(mass_kg: float, tags: str, label: str = "") -> Callable[[Draw], Category]:
    """Turn a drawing function into the category of the same name. Spaces separate the tags."""

    def declare(draw: Draw) -> Category:
        return Category(draw.__name__, label or draw.__name__.replace("_", " "), mass_kg, frozenset(tags.split()), draw)

    return declare
