"""Composite tasks in which a drink is made or served."""

from trivet.kitchen.fixtures.fridge import Fridge
from trivet.kitchen.fixtures.hot_drinks import CoffeeMachine
from trivet.robocasa365.builtin.conditions import (
    All,
    On,
    SwitchedOn,
    UnderSpout,
    Upright,
)
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, goal_of, task
from trivet.robocasa365.rules import serving


@task(serving.deliver_straw.stages)
def deliver_straw(scene: Staging) -> KitchenGoal:
    drawer = scene.top_drawer()
    straw = scene.put_in_drawer(scene.shape("straw"), drawer)
    glass = scene.put(scene.shape("glass_cup"), scene.dining_top())
    scene.face(drawer)
    rule = serving.deliver_straw(straw, glass, drawer.runner)
    (within,) = rule.strict
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.uncover(straw, drawer),
            cook.move(straw, cook.places.into(glass, on_end=True), within),
        ),
    )


@task(serving.prepare_coffee.stages)
def prepare_coffee(scene: Staging) -> KitchenGoal:
    cabinet = scene.wall_unit()
    scene.ajar(cabinet.doors)
    machine, shelf = scene.appliance(CoffeeMachine, scene.counter_by(cabinet, 0.6)), scene.shelf_of(cabinet)
    mug = scene.put_on_shelf(scene.shape("mug"), shelf)
    scene.distract(scene.back_of(shelf))
    scene.face(cabinet)
    rule = serving.prepare_coffee(mug, machine, machine.buttons)
    standing, started = All(UnderSpout(mug, machine), Upright(mug), On(mug, [machine])), SwitchedOn(machine)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.move(mug, cook.places.at(machine.cup_spot, 0.018), standing), cook.press(machine.buttons[0], started)
        ),
    )


@task(serving.arrange_tea.stages)
def arrange_tea(scene: Staging) -> KitchenGoal:
    cabinet = scene.double_cabinet()
    scene.ajar(cabinet.doors)
    tray = scene.put_board(scene.counter_by(cabinet, 0.2), "tray")
    kettle = scene.put(scene.shape("kettle"), scene.counter_by(cabinet, 0.6))
    mug = scene.put_on_shelf(scene.shape("mug"), scene.shelf_of(cabinet))
    scene.face(cabinet)
    rule = serving.arrange_tea(kettle, mug, tray, cabinet.doors)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.put(kettle, tray, 0.07), cook.put(mug, tray, -0.1), cook.shut(cabinet.doors)
        ),
    )


@task(serving.make_ice_lemonade.stages)
def make_ice_lemonade(scene: Staging) -> KitchenGoal:
    fridge = scene.fixture(Fridge)
    shelf, counter = scene.shelf_of(fridge), scene.counter_by(fridge, 1.0)
    wedge = scene.put_on_shelf(scene.shape("lemon_wedge"), shelf)
    scene.distract(scene.back_of(shelf), 1, "graspable fridgable")
    glass = scene.put(scene.shape("lemonade"), counter, gap_m=0.1)
    bowl = scene.put(scene.shape("serving_bowl", scale=0.6), counter)
    cubes = scene.put_in_row([scene.shape("ice_cube"), scene.shape("ice_cube")], bowl)
    scene.face(fridge)
    rule = serving.make_ice_lemonade(wedge, cubes, glass, fridge.doors)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.put(cubes[0], glass, 0, -0.016), cook.open(fridge.doors, 0.85), cook.put(wedge, glass, 0, 0.014)
        ),
    )
