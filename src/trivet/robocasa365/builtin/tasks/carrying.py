"""Atomic tasks in which one thing is picked up and put down."""

from trivet.kitchen.fixtures.counters import Counter
from trivet.kitchen.fixtures.hot_drinks import CoffeeMachine
from trivet.kitchen.fixtures.mixers import Blender
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Stove
from trivet.kitchen.fixtures.toaster import Toaster
from trivet.kitchen.sampling.style import choose
from trivet.robocasa365.builtin.conditions import (
    BoxInside,
    In,
    LidOn,
    On,
    UnderSpout,
)
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, goal_of, task
from trivet.robocasa365.rules import atomic


@task(atomic.close_blender_lid.stages)
def close_blender_lid(scene: Staging) -> KitchenGoal:
    blender = scene.appliance(Blender)
    lid = scene.put(blender.lid, scene.counter_by(blender, 0.4), name=blender.lid_name)
    scene.face(blender)
    on, rim = LidOn(blender), blender.seat.advanced(blender.lid.base_m)
    rule = atomic.close_blender_lid(lid, blender)
    return goal_of(rule, solve=lambda cook: cook.move(lid, cook.places.at(rim), on))


@task(atomic.coffee_setup_mug.stages)
def coffee_setup_mug(scene: Staging) -> KitchenGoal:
    machine = scene.appliance(CoffeeMachine)
    mug = scene.put(scene.shape("mug"), scene.counter_by(machine, 0.4))
    scene.face(machine)
    placed = UnderSpout(mug, machine)
    rule = atomic.coffee_setup_mug(mug, machine)
    return goal_of(rule, solve=lambda cook: cook.move(mug, cook.places.at(machine.cup_spot, leeway_m=0.018), placed))


@task(atomic.pick_place_counter_to_cabinet.stages)
def pick_place_counter_to_cabinet(scene: Staging) -> KitchenGoal:
    cabinet = scene.wall_unit()
    scene.ajar(cabinet.doors)
    shelf = scene.shelf_of(cabinet)
    # RoboCasa counts cookware as graspable, and a slice of bread as not.
    shape = scene.shape("graspable", "pan", "saucepan", "saucepan_lid", "pot", "jug", but=["sandwich_bread"])
    item = scene.put(shape, scene.counter_by(cabinet, 0.1))
    scene.distract(scene.counter_by(cabinet))
    scene.distract(scene.back_of(shelf))
    scene.keep_clear(shelf)
    scene.face(cabinet)
    rule = atomic.pick_place_counter_to_cabinet(item, cabinet.regions)
    really = BoxInside(item, cabinet.regions, exactly=True)
    return goal_of(rule, solve=lambda cook: cook.move(item, cook.places.within([shelf]), really), object=item.label)


@task(atomic.pick_place_counter_to_stove.stages)
def pick_place_counter_to_stove(scene: Staging) -> KitchenGoal:
    stove = scene.fixture(Stove)
    pan = scene.put_on_burner(scene.shape("pan"), choose(scene.rng, stove.burners))
    plate = scene.put(scene.shape("plate"), scene.counter_by(stove, 0.45), gap_m=0.02)
    food = scene.put_in(scene.shape("graspable cookable"), plate)
    scene.face(stove)
    placed = In(food, pan, within_m=0.07)
    rule = atomic.pick_place_counter_to_stove(food, pan)
    return goal_of(rule, solve=lambda cook: cook.move(food, cook.places.near_origin_of(pan), placed), object=food.label)


@task(atomic.pick_place_drawer_to_counter.stages)
def pick_place_drawer_to_counter(scene: Staging) -> KitchenGoal:
    drawer = scene.top_drawer()
    drawer.runner.start = 0.3
    bulky = ("reamer", "strainer", "cheese_grater")
    tool = scene.put_in_drawer(
        scene.shape("graspable tool", "graspable utensil", but=bulky, fits_m=drawer.room_m), drawer
    )
    counter = scene.counter_by(drawer, 0.15)
    scene.distract(scene.counter_by(drawer))
    scene.face(drawer)
    placed = On(tool, scene.kitchen.all(Counter))
    rule = atomic.pick_place_drawer_to_counter(tool, scene.kitchen.all(Counter), drawer.runner)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.uncover(tool, drawer), cook.move(tool, cook.places.within(counter), placed)
        ),
        object=tool.label,
    )


@task(atomic.pick_place_sink_to_counter.stages)
def pick_place_sink_to_counter(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    food = scene.put_in_sink(scene.shape("graspable washable food"), sink)
    plate = scene.put(scene.shape("plate"), scene.counter_by(sink, 0.35), gap_m=0.02)
    scene.distract(scene.counter_by(sink, 0.7))
    scene.face(sink)
    rule = atomic.pick_place_sink_to_counter(food, plate, scene.kitchen.unit_at(sink.pose.position))
    return goal_of(rule, solve=lambda cook: cook.put(food, plate), object=food.label)


@task(atomic.pick_place_toaster_to_counter.stages)
def pick_place_toaster_to_counter(scene: Staging) -> KitchenGoal:
    toaster = scene.appliance(Toaster)
    toast = scene.put_in_slot(scene.shape("sandwich_bread"), toaster)
    plate = scene.put(scene.shape("plate"), scene.counter_by(toaster, 0.5), gap_m=0.02)
    scene.face(toaster)
    rule = atomic.pick_place_toaster_to_counter(toast, plate)
    return goal_of(rule, solve=lambda cook: cook.put(toast, plate))
