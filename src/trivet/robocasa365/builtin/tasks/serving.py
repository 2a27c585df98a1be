"""Composite tasks that end at the dining counter."""

from trivet.kitchen.fixtures.counters import DiningCounter
from trivet.kitchen.fixtures.fridge import Fridge
from trivet.robocasa365.builtin.conditions import (
    All,
    Away,
    Contained,
    Either,
    HoldsOne,
    In,
    Moved,
    On,
    Pinched,
    Upright,
)
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, task
from trivet.tasks.goal import Goal


@task("grasped_bread placed_bread placed_basket released")
def arrange_bread_basket(scene: Staging) -> KitchenGoal:
    cabinet, dining = scene.wall_unit(), scene.kitchen.one(DiningCounter)
    bread = scene.put_on_shelf(scene.shape("bread", "bread_roll"), scene.shelf_of(cabinet))
    basket = scene.put(scene.shape("basket"), scene.counter_by(cabinet, 0.3), gap_m=0.03)
    (top,) = scene.dining_top()
    scene.distract(scene.back_of(top), 2)
    scene.face(cabinet)
    delivered = On(basket, [dining])
    return Goal(
        f"Take the {bread.label} from the {cabinet.label}, put it in the basket and carry that to the dining counter.",
        handled=[*cabinet.doors, bread, basket],
        located=True,
        success=[In(bread, basket), delivered, Away(basket)],
        strict=[Contained(bread, basket), Upright(basket)],
        stages=[Pinched(bread), In(bread, basket), delivered],
        solve=lambda cook: cook.in_turn(
            cook.open(cabinet.doors, 0.85), cook.put(bread, basket), cook.stow(basket, top, delivered)
        ),
    )


@task("opened grasped placed released")
def garnish_pancake(scene: Staging) -> KitchenGoal:
    fridge = scene.fixture(Fridge)
    shelf = scene.shelf_of(fridge)
    strawberry = scene.put_on_shelf(scene.shape("strawberry"), shelf)
    scene.distract(scene.back_of(shelf), 1, "graspable fridgable food")
    plate = scene.put(scene.shape("plate"), scene.dining_top())
    pancake = scene.put_in(scene.shape("pancake"), plate)
    scene.face(fridge)
    garnished = In(strawberry, pancake)
    return Goal(
        "Fetch the strawberry from the fridge, and put it on the pancake on the dining counter.",
        handled=[*fridge.doors, strawberry],
        located=True,
        success=[garnished, In(pancake, plate), On(plate, [scene.kitchen.one(DiningCounter)]), Away(strawberry)],
        stages=[Moved(fridge.doors), Pinched(strawberry), garnished],
        solve=lambda cook: cook.in_turn(cook.open(fridge.doors, 0.85), cook.put(strawberry, pancake)),
    )


@task("placed_one filled_one_plate filled_both_plates released")
def portion_hot_dogs(scene: Staging) -> KitchenGoal:
    bowl = scene.put(scene.shape("serving_bowl"), scene.dining_top(0, 0.4), gap_m=0.02)
    plates = [scene.put(scene.shape("plate"), scene.dining_top(x, 0.4), gap_m=0.02) for x in (-0.4, 0.4)]
    pair = "hotdog_bun", "sausage"
    foods = [food for x in (-0.066, 0.066) for food in scene.put_in_row([*map(scene.shape, pair)], bowl, 0.035, x)]
    buns, sausages = foods[::2], foods[1::2]
    scene.face_item(bowl)
    served = [HoldsOne(plate, kind) for plate in plates for kind in (buns, sausages)]
    return Goal(
        "Serve one bun and one sausage from the bowl on each of the two plates.",
        handled=foods,
        success=[*served, *map(Away, foods)],
        stages=[Either(*served), Either(All(*served[:2]), All(*served[2:])), All(*served)],
        solve=lambda cook: cook.in_turn(
            *(cook.put(bun, plate, 0, 0.035) for bun, plate in zip(buns, plates, strict=True)),
            *(cook.put(sausage, plate, 0, -0.04) for sausage, plate in zip(sausages, plates, strict=True)),
        ),
    )
