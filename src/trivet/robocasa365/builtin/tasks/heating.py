"""Composite tasks with the toaster, the microwave or the toaster oven."""

from trivet.kitchen.controls import CYCLE_STEPS
from trivet.kitchen.fixtures.ovens import Microwave, ToasterOven
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.toaster import Toaster
from trivet.robocasa365.builtin.conditions import (
    All,
    BoxInside,
    On,
    Open,
    Shut,
)
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, goal_of, task
from trivet.robocasa365.rules import cooking


@task(cooking.get_toasted_bread.stages)
def get_toasted_bread(scene: Staging) -> KitchenGoal:
    toaster = scene.appliance(Toaster)
    bread = scene.put_in_slot(scene.shape("sandwich_bread"), toaster)
    plate = scene.put(scene.shape("plate"), scene.dining_top())
    scene.face(toaster)
    rule = cooking.get_toasted_bread(bread, plate, [toaster])
    (started, *_), (finished,) = rule.stages, rule.strict
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.operate(toaster.lever, toaster.lever.position_at(1), started),
            cook.wait(CYCLE_STEPS, finished),
            cook.put(bread, plate),
        ),
    )


@task(cooking.steam_in_microwave.stages)
def steam_in_microwave(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    bowl = scene.put(scene.shape("bowl"), scene.counter_by(sink, 0.35))
    microwave = scene.fixture(Microwave)
    scene.ajar(microwave.doors)
    food = scene.put_in_sink(scene.shape("graspable washable vegetable"), sink)
    scene.distract(scene.counter_by(sink, 0.9), 2)
    scene.face(sink)
    rule = cooking.steam_in_microwave(food, bowl, microwave)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(cook.put(food, bowl), cook.microwave(bowl, microwave)),
        vegetable=food.label,
    )


@task(cooking.waffle_reheat.stages)
def waffle_reheat(scene: Staging) -> KitchenGoal:
    microwave = scene.fixture(Microwave)
    bowl = scene.put(scene.shape("bowl"), scene.counter_by(microwave, 0.5))
    waffle = scene.put_in(scene.shape("waffle"), bowl)
    scene.face(microwave)
    rule = cooking.waffle_reheat(waffle, bowl, microwave)
    return goal_of(rule, solve=lambda cook: cook.microwave(bowl, microwave))


@task(cooking.heat_kebab_sandwich.stages)
def heat_kebab_sandwich(scene: Staging) -> KitchenGoal:
    oven = scene.appliance(ToasterOven)
    scene.ajar(oven.doors, (1.0, 1.0))
    plate = scene.put(scene.shape("plate", scale=1.25), scene.counter_by(oven, 0.5), gap_m=0.02)
    kebab, baguette = scene.put_in_row([scene.shape("kebab_skewer"), scene.shape("baguette")], plate, gap_m=0.035)
    scene.face_item(plate)
    timed = Open([oven.timer], 0.1)
    left, right = oven.rack_space.placed(oven.rack.pose_at(oven.rack.position_at(1))).halves()
    really = [
        All(On(food, [oven.rack]), BoxInside(food, [oven.rack_space], exactly=True)) for food in (kebab, baguette)
    ]
    rule = cooking.heat_kebab_sandwich([kebab, baguette], [oven.rack], oven.door, oven.timer)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.open([oven.rack], 0.95),
            cook.stow(baguette, left, really[1]),
            cook.stow(kebab, right, really[0]),
            cook.operate(oven.rack, 0.0, Shut([oven.rack], 0.02)),
            cook.shut(oven.doors),
            cook.operate(oven.timer, oven.timer.position_at(0.17), timed),
        ),
    )
