"""Composite tasks at the stove."""

import math

from trivet.kitchen.fixtures.stove import Stove
from trivet.kitchen.sampling.style import choose
from trivet.robocasa365.builtin.conditions import (
    All,
    Contained,
    In,
    Not,
    OnBurner,
    Upright,
)
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, goal_of, task
from trivet.robocasa365.rules import cooking


@task(cooking.kettle_boiling.stages)
def kettle_boiling(scene: Staging) -> KitchenGoal:
    stove = scene.fixture(Stove)
    taken = choose(scene.rng, stove.burners)
    scene.put_on_burner(scene.shape("pan", "pot"), taken)
    kettle = scene.put(scene.shape("kettle"), scene.counter_by(stove, 0.45))
    scene.face(stove)
    free = max(stove.burners, key=lambda burner: math.dist(burner.pose.position, taken.pose.position))
    standing = All(OnBurner(kettle, stove, [free]), Upright(kettle))
    rule = cooking.kettle_boiling(kettle, stove)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(cook.move(kettle, cook.places.at(free.pose, 0.02), standing), cook.light(free)),
    )


@task(cooking.searing_meat.stages)
def searing_meat(scene: Staging) -> KitchenGoal:
    stove = scene.fixture(Stove)
    cabinet = scene.double_cabinet(near=stove)
    burner = choose(scene.rng, stove.burners)
    scene.ajar(cabinet.doors)
    pan = scene.put_on_shelf(scene.light_pan(0.85), scene.shelf_of(cabinet), turn_rad=(0.75, 1.0))
    meat = scene.put_on_plate(scene.shape("graspable meat"), scene.counter_by(stove, 0.45))
    scene.face(cabinet)
    placed, added = All(OnBurner(pan, stove, [burner]), Upright(pan)), In(meat, pan, within_m=0.07)
    rule = cooking.searing_meat(pan, meat, stove, burner)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.move(pan, cook.places.at(burner.pose), placed),
            cook.move(meat, cook.places.near_origin_of(pan), added),
            cook.light(burner),
        ),
        burner=burner.label,
        meat=meat.label,
    )


@task(cooking.stir_vegetables.stages)
def stir_vegetables(scene: Staging) -> KitchenGoal:
    stove = scene.fixture(Stove)
    burner = choose(scene.rng, stove.burners)
    burner.knob.start = scene.rng.uniform(0.5, burner.knob.limits[1])
    pot, counter = scene.put_on_burner(scene.shape("pot").nonstick(), burner), scene.counter_by(stove, 0.6)
    first = scene.put(scene.shape("graspable vegetable"), counter)
    second = scene.put(scene.shape("graspable vegetable", but=[first.shape.category]), counter)
    spatula = scene.put(scene.shape("spatula"), counter)
    scene.face(stove)
    rule = cooking.stir_vegetables([first, second], spatula, pot, stove, burner)
    (stirred,) = rule.success
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.put(first, pot, 0.034),
            cook.put(second, pot, -0.034),
            cook.wield(spatula, cook.courses.stirring(spatula, pot, first, second), stirred),
        ),
        first=first.label,
        second=second.label,
    )


@task(cooking.pan_transfer.stages)
def pan_transfer(scene: Staging) -> KitchenGoal:
    stove = scene.fixture(Stove)
    burner = choose(scene.rng, stove.burners)
    pan = scene.put_on_burner(scene.light_pan(), burner)
    food = scene.put_in(scene.shape("vegetable"), pan)
    plate = scene.put(scene.shape("plate"), scene.counter_by(stove, 0.45))
    scene.distract(scene.counter_by(stove, 0.9))
    scene.face(stove)
    rule = cooking.pan_transfer(food, pan, plate, stove)
    back = OnBurner(pan, stove, stove.burners)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.wield(pan, cook.courses.tipping(pan, plate), Not(Contained(food, pan))),
            cook.move(pan, cook.places.at(burner.pose), back),
        ),
    )
