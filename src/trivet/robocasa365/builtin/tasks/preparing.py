"""Composite tasks in which things are laid out for work."""

import itertools

from trivet.kitchen.fixtures.cabinets import WallCabinet
from trivet.robocasa365.builtin.conditions import All, In, Upright
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, goal_of, task
from trivet.robocasa365.rules import cooking

_CUT_WITH = {"knife": ("garlic", "broccoli", "avocado"), "peeler": ("eggplant", "carrot", "cucumber", "potato")}


@task(cooking.set_up_cutting_station.stages)
def set_up_cutting_station(scene: Staging) -> KitchenGoal:
    drawer = scene.top_drawer()
    drawer.runner.start = scene.rng.uniform(0.27, 0.3)
    knife = scene.put_in_drawer(scene.shape("knife"), drawer)
    board = scene.put_board(scene.counter_by(drawer, 0.3))
    meat = scene.put_on_plate(scene.shape("graspable meat"), scene.counter_by(drawer, 0.6))
    scene.face(drawer)
    rule = cooking.set_up_cutting_station(knife, meat, board, drawer.runner)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.uncover(knife, drawer), cook.put(knife, board, 0, 0.055), cook.put(meat, board, 0, -0.045)
        ),
    )


@task(cooking.cutting_tool_selection.stages)
def cutting_tool_selection(scene: Staging) -> KitchenGoal:
    drawer = scene.top_drawer(least_width_m=0.6)
    tools = {name: scene.put_in_drawer(scene.shape(name), drawer) for name in _CUT_WITH}
    board = scene.put_board(scene.counter_by(drawer, 0.3))
    shape = scene.shape(*itertools.chain(*_CUT_WITH.values()))
    food = scene.put_at(shape, board.floor_at(board.start).advanced((0, 0.05, shape.size_m[2] / 2)))
    scene.face_beside(drawer, back_m=0.1, jitter_m=0.05)
    right, wrong = sorted(tools.values(), key=lambda tool: shape.category not in _CUT_WITH[tool.shape.category])
    rule = cooking.cutting_tool_selection(right, wrong, board, drawer.runner)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(cook.uncover(right, drawer), cook.put(right, board, 0, -0.05)),
        food=food.label,
    )


@task(cooking.bread_selection.stages)
def bread_selection(scene: Staging) -> KitchenGoal:
    cabinet = scene.double_cabinet()
    scene.ajar(cabinet.doors)
    board, counter = scene.put_board(scene.counter_by(cabinet, 0.2)), scene.counter_by(cabinet, 0.6)
    croissant = scene.put_on_plate(scene.shape("croissant"), counter)
    decoy = scene.put_on_plate(scene.shape("baguette", "cupcake"), counter)
    jam = scene.put_on_shelf(scene.shape("jam"), scene.shelf_of(cabinet))
    scene.distract(scene.back_of(scene.shelf_of(cabinet)))
    scene.face_item(board)
    rule = cooking.bread_selection(croissant, jam, decoy, board)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(cook.put(jam, board, 0.07), cook.put(croissant, board, -0.07)),
    )


@task(cooking.weigh_ingredients.stages)
def weigh_ingredients(scene: Staging) -> KitchenGoal:
    cabinet = scene.fixture(WallCabinet)
    scene.ajar(cabinet.doors)
    package = scene.put_on_shelf(scene.shape("graspable packaged_food"), scene.shelf_of(cabinet))
    scene.distract(scene.back_of(scene.shelf_of(cabinet)), 1, "packaged_food")
    scale = scene.put_board(scene.counter_by(cabinet, 0.2), "digital_scale")
    scene.face(cabinet)
    on, upright = In(package, scale), Upright(package)
    rule = cooking.weigh_ingredients(package, scale, cabinet.doors)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.move(package, cook.places.into(scale), All(on, upright)), cook.shut(cabinet.doors)
        ),
        object=package.label,
    )
