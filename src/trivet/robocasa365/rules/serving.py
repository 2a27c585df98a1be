"""The rules of the composite tasks in which food or drink is served."""

from __future__ import annotations

from collections.abc import Sequence

from trivet.robocasa365.conditions.appliances import (
    SwitchedOn,
    UnderSpout,
)
from trivet.robocasa365.conditions.containers import Contained
from trivet.robocasa365.conditions.things import Boxed, Brewer
from trivet.robocasa365.rules.rule import Rule, rule
from trivet.tasks.conditions.logic import All, Either, Not
from trivet.tasks.conditions.mechanisms import Moved, Shut
from trivet.tasks.conditions.memory import Ever
from trivet.tasks.conditions.objects import HoldsOne, In, On, Upright
from trivet.tasks.conditions.robot import Away, Pinched
from trivet.tasks.things import Mechanism, Named, Thing


@rule("opened grasped placed released")
def deliver_straw(straw: Boxed, glass: Boxed, runner: Mechanism) -> Rule:
    touching = In(straw, glass, within_m=0.5)
    return Rule(
        handled=[runner, straw, glass],
        success=[touching, Away(straw)],
        strict=[All(touching, Contained(straw, glass), Upright(glass))],
        stages=[Moved([runner]), Pinched(straw), touching],
    )


@rule("grasped placed started withdrawn")
def prepare_coffee(mug: Boxed, machine: Brewer, buttons: Sequence[Thing]) -> Rule:
    placed, started = UnderSpout(mug, machine), SwitchedOn(machine)
    return Rule(
        handled=[mug, *buttons],
        success=[placed, started, Away(mug), *(Away(button, 0.15) for button in buttons)],
        strict=[All(placed, Upright(mug), On(mug, [machine])), Not(Ever(started, Not(placed)))],
        stages=[Pinched(mug), placed, started],
    )


@rule("placed_one placed_both shut")
def arrange_tea(kettle: Boxed, mug: Boxed, tray: Boxed, doors: Sequence[Mechanism]) -> Rule:
    served = [In(mug, tray), In(kettle, tray)]
    return Rule(
        handled=[kettle, mug, *doors],
        success=[*served, Shut(doors), Away(mug)],
        strict=[Upright(mug), Upright(kettle)],
        stages=[Either(*served), All(*served)],
    )


@rule("opened placed_one placed_both released")
def make_ice_lemonade(wedge: Boxed, cubes: Sequence[Boxed], glass: Boxed, doors: Sequence[Mechanism]) -> Rule:
    lemon, ice = In(wedge, glass, within_m=0.5), Either(*(In(cube, glass, within_m=0.5) for cube in cubes))
    return Rule(
        handled=[*doors, wedge, *cubes],
        success=[lemon, ice, *(Away(item, 0.15) for item in (wedge, *cubes))],
        strict=[Contained(wedge, glass), Either(*(Contained(cube, glass) for cube in cubes)), Upright(glass)],
        stages=[Moved(doors), Either(lemon, ice), All(lemon, ice)],
    )


@rule("grasped_bread placed_bread placed_basket released")
def arrange_bread_basket(bread: Boxed, basket: Boxed, doors: Sequence[Mechanism], dining: Named) -> Rule:
    delivered = On(basket, [dining])
    return Rule(
        handled=[*doors, bread, basket],
        success=[In(bread, basket), delivered, Away(basket)],
        strict=[Contained(bread, basket), Upright(basket)],
        stages=[Pinched(bread), In(bread, basket), delivered],
    )


@rule("opened grasped placed released")
def garnish_pancake(strawberry: Boxed, pancake: Boxed, plate: Boxed, doors: Sequence[Mechanism], dining: Named) -> Rule:
    garnished = In(strawberry, pancake)
    return Rule(
        handled=[*doors, strawberry],
        success=[garnished, In(pancake, plate), On(plate, [dining]), Away(strawberry)],
        stages=[Moved(doors), Pinched(strawberry), garnished],
    )


@rule("placed_one filled_one_plate filled_both_plates released")
def portion_hot_dogs(buns: Sequence[Boxed], sausages: Sequence[Boxed], plates: Sequence[Boxed]) -> Rule:
    foods = [food for pair in zip(buns, sausages, strict=True) for food in pair]
    served = [HoldsOne(plate, kind) for plate in plates for kind in (buns, sausages)]
    return Rule(
        handled=foods,
        success=[*served, *map(Away, foods)],
        stages=[Either(*served), Either(All(*served[:2]), All(*served[2:])), All(*served)],
    )
