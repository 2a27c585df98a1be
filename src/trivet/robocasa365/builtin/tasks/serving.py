"""Composite tasks that end at the dining counter."""

from trivet.kitchen.fixtures.counters import DiningCounter
from trivet.kitchen.fixtures.fridge import Fridge
from trivet.robocasa365.builtin.conditions import (
    On,
)
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, goal_of, task
from trivet.robocasa365.rules import serving


@task(serving.arrange_bread_basket.stages)
def arrange_bread_basket(scene: Staging) -> KitchenGoal:
    cabinet, dining = scene.wall_unit(), scene.kitchen.one(DiningCounter)
    bread = scene.put_on_shelf(scene.shape("bread", "bread_roll"), scene.shelf_of(cabinet))
    basket = scene.put(scene.shape("basket"), scene.counter_by(cabinet, 0.3), gap_m=0.03)
    (top,) = scene.dining_top()
    scene.distract(scene.back_of(top), 2)
    scene.face(cabinet)
    delivered = On(basket, [dining])
    rule = serving.arrange_bread_basket(bread, basket, cabinet.doors, dining)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.open(cabinet.doors, 0.85), cook.put(bread, basket), cook.stow(basket, top, delivered)
        ),
        bread=bread.label,
    )


@task(serving.garnish_pancake.stages)
def garnish_pancake(scene: Staging) -> KitchenGoal:
    fridge = scene.fixture(Fridge)
    shelf = scene.shelf_of(fridge)
    strawberry = scene.put_on_shelf(scene.shape("strawberry"), shelf)
    scene.distract(scene.back_of(shelf), 1, "graspable fridgable food")
    plate = scene.put(scene.shape("plate"), scene.dining_top())
    pancake = scene.put_in(scene.shape("pancake"), plate)
    scene.face(fridge)
    rule = serving.garnish_pancake(strawberry, pancake, plate, fridge.doors, scene.kitchen.one(DiningCounter))
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(cook.open(fridge.doors, 0.85), cook.put(strawberry, pancake)),
    )


@task(serving.portion_hot_dogs.stages)
def portion_hot_dogs(scene: Staging) -> KitchenGoal:
    bowl = scene.put(scene.shape("serving_bowl"), scene.dining_top(0, 0.4), gap_m=0.02)
    plates = [scene.put(scene.shape("plate"), scene.dining_top(x, 0.4), gap_m=0.02) for x in (-0.4, 0.4)]
    pair = "hotdog_bun", "sausage"
    foods = [food for x in (-0.066, 0.066) for food in scene.put_in_row([*map(scene.shape, pair)], bowl, 0.035, x)]
    buns, sausages = foods[::2], foods[1::2]
    scene.face_item(bowl)
    rule = serving.portion_hot_dogs(buns, sausages, plates)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            *(cook.put(bun, plate, 0, 0.035) for bun, plate in zip(buns, plates, strict=True)),
            *(cook.put(sausage, plate, 0, -0.04) for sausage, plate in zip(sausages, plates, strict=True)),
        ),
    )
