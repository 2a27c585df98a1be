"""Composite tasks in which things are laid out for work."""

import itertools

from trivet.kitchen.fixtures.cabinets import WallCabinet
from trivet.robocasa365.builtin.conditions import All, In, Upright
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, task
from trivet.robocasa365.rules import cooking

_CUT_WITH = {"knife": ("garlic", "broccoli", "avocado"), "peeler": ("eggplant", "carrot", "cucumber", "potato")}


@task(cooking.set_up_cutting_station.stages)
def set_up_cutting_station(scene: Staging) -> KitchenGoal:
    drawer = scene.top_drawer()
    drawer.runner.start = scene.rng.uniform(0.27, 0.3)
    knife = scene.put_in_drawer(scene.shape("knife"), drawer)
    board = scene.put_board(scene.counter_by(drawer, 0.3))
    meat = scene.put_on_plate(scene.shape("graspable meat"), scene.counter_by(drawer, 0.6))
    scene.face(drawer, back_m=0.33)
    rule = cooking.set_up_cutting_station(knife, meat, board)
    return rule.goal(
        f"Lay the knife from the drawer and the {meat.label} from the plate on the cutting board.",
        located=True,
        solve=lambda cook: cook.in_turn(cook.put(knife, board, 0, 0.055), cook.put(meat, board, 0, -0.045)),
    )


@task(cooking.cutting_tool_selection.stages)
def cutting_tool_selection(scene: Staging) -> KitchenGoal:
    drawer = scene.top_drawer(least_width_m=0.6)
    drawer.runner.start = scene.rng.uniform(0.27, 0.3)
    tools = {name: scene.put_in_drawer(scene.shape(name), drawer) for name in _CUT_WITH}
    board = scene.put_board(scene.counter_by(drawer, 0.3))
    shape = scene.shape(*itertools.chain(*_CUT_WITH.values()))
    food = scene.put_at(shape, board.floor_at(board.start).advanced((0, 0.05, shape.size_m[2] / 2)))
    scene.distract(scene.counter_by(drawer, 0.6), 1, "graspable cleaner", "graspable drink")
    scene.face(drawer, back_m=0.33)
    right, wrong = sorted(tools.values(), key=lambda tool: shape.category not in _CUT_WITH[tool.shape.category])
    rule = cooking.cutting_tool_selection(right, wrong, board)
    return rule.goal(
        f"Take the better tool for preparing the {food.label} out of the drawer, and lay it on the cutting board.",
        located=True,
        solve=lambda cook: cook.put(right, board, 0, -0.05),
    )


@task(cooking.bread_selection.stages)
def bread_selection(scene: Staging) -> KitchenGoal:
    cabinet = scene.double_cabinet()
    scene.ajar(cabinet.doors)
    board, counter = scene.put_board(scene.counter_by(cabinet, 0.2)), scene.counter_by(cabinet, 0.6)
    croissant = scene.put_on_plate(scene.shape("croissant"), counter)
    decoy = scene.put_on_plate(scene.shape("baguette", "cupcake", fits_m=(0.2, 0.1, 0.1)), counter)
    jam = scene.put_on_shelf(scene.shape("jam"), scene.shelf_of(cabinet))
    scene.distract(scene.back_of(scene.shelf_of(cabinet)))
    scene.face(cabinet)
    rule = cooking.bread_selection(croissant, jam, decoy, board)
    return rule.goal(
        "Put the croissant from the counter and the jam from the cabinet on the cutting board.",
        located=True,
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
    return rule.goal(
        f"Take the {package.label} from the cabinet, stand it on the scale and shut the cabinet.",
        located=True,
        solve=lambda cook: cook.in_turn(
            cook.move(package, cook.places.into(scale), All(on, upright)), cook.shut(cabinet.doors)
        ),
    )
