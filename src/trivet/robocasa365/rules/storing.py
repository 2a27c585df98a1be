"""The rules of the composite tasks in which things are packed, stored or sorted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from trivet.kitchen.geometry.regions import Region
from trivet.robocasa365.conditions.containers import BoxInside, Contained, Shelved
from trivet.robocasa365.conditions.things import Boxed
from trivet.robocasa365.rules.rule import Rule, rule
from trivet.tasks.conditions.logic import All, Either, Not
from trivet.tasks.conditions.objects import Gathered, HoldsOne, In, Near, On, Upright
from trivet.tasks.conditions.robot import Away, Pinched
from trivet.tasks.things import Named


@rule("placed_one filled_one_box filled_both_boxes released")
def pack_identical_lunches(vegetables: Sequence[Boxed], meats: Sequence[Boxed], boxes: Sequence[Boxed]) -> Rule:
    foods = [food for pair in zip(vegetables, meats, strict=True) for food in pair]
    packed = [HoldsOne(box, kind) for box in boxes for kind in (vegetables, meats)]
    shared = Either(*(All(*(In(food, box) for box in boxes)) for food in foods))
    return Rule(
        handled=foods,
        success=[*packed, Not(shared), *map(Away, foods)],
        strict=[Either(*(Contained(food, box) for box in boxes)) for food in foods],
        stages=[Either(*packed), Either(All(*packed[:2]), All(*packed[2:])), All(*packed)],
    )


@rule("placed_one placed_both placed_bowl released")
def store_leftovers_in_bowl(foods: Sequence[Boxed], bowl: Boxed, fridge: Named, shelves: Sequence[Region]) -> Rule:
    added = [In(food, bowl) for food in foods]
    return Rule(
        handled=[bowl, *foods],
        success=[*added, Shelved(bowl, shelves), Away(bowl)],
        strict=[BoxInside(bowl, shelves, exactly=True), On(bowl, [fridge])],
        stages=[Either(*added), All(*added), Shelved(bowl, shelves)],
    )


@rule("placed_one placed_both released")
def separate_freezer_rack(contents: Mapping[Boxed, Sequence[Boxed]], shelves: Sequence[Region]) -> Rule:
    """`contents` is by box, and `shelves` has one for each box."""
    places = list(zip(contents, shelves, strict=True))
    stored = [Shelved(box, [shelf]) for box, shelf in places]
    return Rule(
        handled=list(contents),
        success=[*(In(food, box) for box in contents for food in contents[box]), *stored, *map(Away, contents)],
        strict=[BoxInside(box, [shelf], exactly=True) for box, shelf in places],
        stages=[Either(*stored), All(*stored)],
    )


@rule("placed_one placed_both stacked")
def stack_bowls_cabinet(large: Boxed, small: Boxed, shelves: Sequence[Region]) -> Rule:
    inside = [BoxInside(bowl, shelves) for bowl in (large, small)]
    return Rule(
        handled=[large, small],
        success=[*inside, Either(In(small, large), In(large, small)), Away(large), Away(small)],
        strict=[All(BoxInside(large, shelves, exactly=True), Upright(large)), Contained(small, large)],
        stages=[Either(*inside), All(*inside)],
    )


@rule("placed_one placed_both released")
def categorize_condiments(items: Sequence[Boxed], models: Sequence[Boxed], shelves: Sequence[Region]) -> Rule:
    """Each item goes beside its model, which is in the cabinet already."""
    inside = [BoxInside(item, shelves) for item in items]
    near = [Near(item, [model], 0.15) for item, model in zip(items, models, strict=True)]
    return Rule(
        handled=items,
        success=[*inside, *near, *map(Away, items)],
        strict=[All(BoxInside(item, shelves, exactly=True), Upright(item)) for item in items],
        stages=[Either(*map(All, inside, near)), All(*inside, *near)],
    )


@rule("grasped gathered released")
def gather_tableware(mugs: Sequence[Boxed], bowl: Boxed, cabinets: Sequence[Sequence[Region]]) -> Rule:
    gathered = Gathered(mugs, bowl)
    return Rule(
        handled=[*mugs, bowl],
        success=[gathered, *map(Away, mugs)],
        strict=[Either(*(All(*(BoxInside(mug, shelves, exactly=True) for mug in mugs)) for shelves in cabinets))],
        stages=[Either(*map(Pinched, mugs)), gathered],
    )


@rule("placed_one placed_all released")
def recycle_bottles_by_type(groups: Mapping[Boxed, Sequence[Boxed]], dining: Named) -> Rule:
    """`groups` gives each loose bottle the others of its kind."""
    bottles = [*groups, *dict.fromkeys(bottle for group in groups.values() for bottle in group)]
    near = [Near(bottle, group, 0.3) for bottle, group in groups.items()]
    return Rule(
        handled=list(groups),
        success=[*near, *(On(each, [dining]) for each in bottles), *map(Away, bottles)],
        strict=[*map(Upright, bottles)],
        stages=[Either(*near), All(*near)],
    )
