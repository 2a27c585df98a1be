"""Composite tasks in which food goes into boxes, bowls and the fridge."""

from trivet.kitchen.fixtures.fridge import Fridge
from trivet.robocasa365.builtin.conditions import (
    BoxInside,
)
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, goal_of, listed, task
from trivet.robocasa365.rules import storing


@task(storing.pack_identical_lunches.stages)
def pack_identical_lunches(scene: Staging) -> KitchenGoal:
    fridge = scene.fixture(Fridge)
    scene.ajar(fridge.doors)
    vegetable = scene.shape("graspable vegetable")
    meat = scene.shape("graspable meat", but=["shrimp"])
    foods = [scene.put_on_shelf(shape, *scene.fridge_shelves(fridge), gap_m=0.03) for shape in (vegetable, meat) * 2]
    boxes = [scene.put(scene.shape("tupperware", scale=1.2), scene.counter_by(fridge, 1.0)) for _ in range(2)]
    scene.face(fridge)
    rule = storing.pack_identical_lunches(foods[::2], foods[1::2], boxes)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(cook.put_all(foods[:2], boxes[0]), cook.put_all(foods[2:], boxes[1])),
        vegetable=foods[0].label,
        meat=foods[1].label,
    )


@task(storing.store_leftovers_in_bowl.stages)
def store_leftovers_in_bowl(scene: Staging) -> KitchenGoal:
    fridge = scene.fixture(Fridge)
    scene.ajar(fridge.doors)
    bowl = scene.put(scene.shape("bowl", scale=1.1), scene.dining_top(0, 0.4))
    drumstick = scene.put_on_plate(scene.shape("chicken_drumstick"), scene.dining_top())
    vegetable = scene.put_on_plate(scene.shape("graspable vegetable"), scene.dining_top())
    shelves = scene.fridge_shelves(fridge)
    scene.distract([back for shelf in shelves for back in scene.back_of(shelf)], 2, "graspable fridgable")
    scene.face_item(bowl)
    eligible = [shelf for shelf in fridge.shelves if 0.5 <= fridge.box_at_start(shelf).pose.position[2] <= 1.5]
    rule = storing.store_leftovers_in_bowl([drumstick, vegetable], bowl, fridge, eligible)
    really = BoxInside(bowl, eligible, exactly=True)
    well_in = shelves[0].grown(-0.015)  # The corners of a bowl's bounding box stick out past its rim.
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(cook.put_all([drumstick, vegetable], bowl), cook.stow(bowl, well_in, really)),
        vegetable=vegetable.label,
    )


@task(storing.separate_freezer_rack.stages, suits=lambda layout: layout.fridge == "side_by_side")
def separate_freezer_rack(scene: Staging) -> KitchenGoal:
    fridge = scene.fixture(Fridge)
    scene.ajar([fridge.freezer_door])
    meats, greens = (scene.put(scene.shape("tupperware", scale=1.15), scene.counter_by(fridge, 1.0)) for _ in range(2))
    (meat,) = scene.put_in_row([scene.shape("graspable meat")], meats, gap_m=0.02)
    pair = [scene.shape("graspable vegetable") for _ in range(2)]
    vegetables = scene.put_in_row(pair, greens, gap_m=0.004)
    scene.face_item(meats)
    shelves = {meats: fridge.freezer_shelves[-2], greens: fridge.freezer_shelves[-1]}
    rule = storing.separate_freezer_rack({meats: [meat], greens: vegetables}, list(shelves.values()))
    really = {box: BoxInside(box, [shelf], exactly=True) for box, shelf in shelves.items()}
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            *(cook.stow(box, fridge.box_at_start(shelf), really[box]) for box, shelf in shelves.items())
        ),
        vegetables=listed(vegetables),
        meat=meat.label,
    )
