"""Composite tasks in which a drink is made or served."""

from trivet.kitchen.fixtures.fridge import Fridge
from trivet.kitchen.fixtures.hot_drinks import CoffeeMachine
from trivet.robocasa365.builtin.conditions import (
    All,
    Away,
    Contained,
    Either,
    Ever,
    In,
    Moved,
    Not,
    On,
    Pinched,
    PulledOut,
    Shut,
    SwitchedOn,
    UnderSpout,
    Upright,
)
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, task
from trivet.tasks.goal import Goal


@task("opened grasped placed released")
def deliver_straw(scene: Staging) -> KitchenGoal:
    drawer = scene.top_drawer()
    straw = scene.put_in_drawer(scene.shape("straw"), drawer)
    glass = scene.put(scene.shape("glass_cup"), scene.dining_top())
    scene.face(drawer)
    touching = In(straw, glass, within_m=0.5)
    within = All(touching, Contained(straw, glass), Upright(glass))
    return Goal(
        "Fetch the straw from the top drawer in front of you, and put it in the glass on the dining counter.",
        handled=[drawer.runner, straw, glass],
        located=True,
        success=[touching, Away(straw)],
        strict=[within],
        stages=[Moved([drawer.runner]), Pinched(straw), touching],
        solve=lambda cook: cook.in_turn(
            cook.operate(drawer.runner, drawer.full_pull_m + 0.03, PulledOut(drawer)),
            cook.move(straw, cook.places.into(glass, on_end=True), within),
        ),
    )


@task("grasped placed started withdrawn")
def prepare_coffee(scene: Staging) -> KitchenGoal:
    cabinet = scene.wall_unit()
    scene.ajar(cabinet.doors)
    machine, shelf = scene.appliance(CoffeeMachine, scene.counter_by(cabinet, 0.6)), scene.shelf_of(cabinet)
    mug = scene.put_on_shelf(scene.shape("mug"), shelf)
    scene.distract(scene.back_of(shelf))
    scene.face(cabinet)
    placed, started = UnderSpout(mug, machine), SwitchedOn(machine)
    standing = All(placed, Upright(mug), On(mug, [machine]))
    return Goal(
        f"Take the mug from the {cabinet.label}, stand it under the spout of the coffee machine and start the machine.",
        handled=[mug, *machine.buttons],
        located=True,
        success=[placed, started, Away(mug), *(Away(button, 0.15) for button in machine.buttons)],
        strict=[standing, Not(Ever(started, Not(placed)))],
        stages=[Pinched(mug), placed, started],
        solve=lambda cook: cook.in_turn(
            cook.move(mug, cook.places.at(machine.cup_spot, 0.018), standing), cook.press(machine.buttons[0], started)
        ),
    )


@task("placed_one placed_both shut")
def arrange_tea(scene: Staging) -> KitchenGoal:
    cabinet = scene.double_cabinet()
    scene.ajar(cabinet.doors)
    tray = scene.put_board(scene.counter_by(cabinet, 0.2), "tray")
    kettle = scene.put(scene.shape("kettle"), scene.counter_by(cabinet, 0.6))
    mug = scene.put_on_shelf(scene.shape("mug"), scene.shelf_of(cabinet))
    scene.face(cabinet)
    served = [In(mug, tray), In(kettle, tray)]
    return Goal(
        "Put the kettle from the counter and the mug from the cabinet on the tray, then shut the cabinet.",
        handled=[kettle, mug, *cabinet.doors],
        located=True,
        success=[*served, Shut(cabinet.doors), Away(mug)],
        strict=[Upright(mug), Upright(kettle)],
        stages=[Either(*served), All(*served)],
        solve=lambda cook: cook.in_turn(
            cook.put(kettle, tray, 0.07), cook.put(mug, tray, -0.1), cook.shut(cabinet.doors)
        ),
    )


@task("opened placed_one placed_both released")
def make_ice_lemonade(scene: Staging) -> KitchenGoal:
    fridge = scene.fixture(Fridge)
    shelf, counter = scene.shelf_of(fridge), scene.counter_by(fridge, 1.0)
    wedge = scene.put_on_shelf(scene.shape("lemon_wedge"), shelf)
    scene.distract(scene.back_of(shelf), 1, "graspable fridgable")
    glass = scene.put(scene.shape("lemonade"), counter, gap_m=0.1)
    bowl = scene.put(scene.shape("serving_bowl", scale=0.6), counter)
    cubes = scene.put_in_row([scene.shape("ice_cube"), scene.shape("ice_cube")], bowl)
    scene.face(fridge)
    lemon, ice = In(wedge, glass, within_m=0.5), Either(*(In(cube, glass, within_m=0.5) for cube in cubes))
    return Goal(
        "Add the lemon wedge from the fridge and an ice cube from the bowl to the glass of lemonade.",
        handled=[*fridge.doors, wedge, *cubes],
        located=True,
        success=[lemon, ice, *(Away(item, 0.15) for item in (wedge, *cubes))],
        strict=[Contained(wedge, glass), Either(*(Contained(cube, glass) for cube in cubes)), Upright(glass)],
        stages=[Moved(fridge.doors), Either(lemon, ice), All(lemon, ice)],
        solve=lambda cook: cook.in_turn(
            cook.put(cubes[0], glass, 0, -0.016), cook.open(fridge.doors, 0.85), cook.put(wedge, glass, 0, 0.014)
        ),
    )
