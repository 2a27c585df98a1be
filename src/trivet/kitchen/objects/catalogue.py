"""Every category of object, by name or by tag.

mug = make_object("mug", 3).centred()
mug.add_to(scene, "mug", at=(x, y, counter_z + mug.size_m[2] / 2))
"""

from __future__ import annotations

import functools

from trivet.contract.errors import unknown_name
from trivet.kitchen.objects import (
    bakery,
    bottles,
    cookware,
    fruit,
    groceries,
    ices,
    meat,
    tableware,
    utensils,
    vegetables,
)
from trivet.kitchen.objects.category import Category
from trivet.kitchen.objects.design import Design
from trivet.kitchen.objects.kitchen_object import KitchenObject

CATEGORIES: dict[str, Category] = {
    found.name: found
    for module in (bakery, bottles, cookware, fruit, groceries, ices, meat, tableware, utensils, vegetables)
    for found in vars(module).values()
    if isinstance(found, Category)
}
INSTANCES = {"pretrain": range(4), "target": range(4, 8)}
"""By split. They are the same for every category."""
_SCALES = (1.0, 0.92, 1.05, 0.96, 1.03, 0.9, 1.06, 0.98)
"""By instance alone, so that a lid fits the saucepan of the same number."""
_TAGS = sorted(frozenset().union(*(each.tags for each in CATEGORIES.values())))


def categories_with(*tags: str) -> list[str]:
    """The names, in order, of the categories that have all of these tags. A category's own name counts as a tag."""
    for tag in tags:
        if tag not in _TAGS and tag not in CATEGORIES:
            raise unknown_name("object tag", tag, [*_TAGS, *CATEGORIES])
    return list(_categories_with(frozenset(tags)))


@functools.cache
def _categories_with(tags: frozenset[str]) -> list[str]:
    return sorted(name for name, each in CATEGORIES.items() if each.tags | {name} >= tags)


@functools.cache
def make_object(category: str, instance: int = 0) -> KitchenObject:
    """A function of its arguments alone. The origin is in the middle of the object's underside."""
    if category not in CATEGORIES:
        raise unknown_name("object category", category, CATEGORIES)
    chosen, design = CATEGORIES[category], Design(category, instance)
    chosen.draw(design)
    nominal = design.finish(chosen.mass_kg, graspable="graspable" in chosen.tags)
    return nominal.scaled(_SCALES[instance % len(_SCALES)])
