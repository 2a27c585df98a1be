"""Composite tasks at the sink and the dishwasher."""

from trivet.kitchen.fixtures.dishwasher import Dishwasher
from trivet.kitchen.fixtures.sink import Sink
from trivet.robocasa365.builtin.conditions import (
    All,
    Away,
    Either,
    Ever,
    In,
    Inside,
    On,
    Pinched,
    Running,
    Scrubbed,
    Shut,
    SpoutAt,
    UnderWater,
    Upright,
)
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, task
from trivet.tasks.goal import Goal


@task("placed_one placed_both shut")
def load_dishwasher(scene: Staging) -> KitchenGoal:
    dishwasher = scene.fixture(Dishwasher)
    rack, door = dishwasher.upper_rack, dishwasher.door
    scene.ajar([door])
    rack.start = rack.position_at(1)
    cup = scene.put(scene.shape("cup"), scene.counter_by(dishwasher, 0.3))
    bowl = scene.put(scene.shape("bowl", scale=0.7), scene.counter_by(dishwasher, 0.3))
    scene.face_beside(dishwasher, back_m=0.25)
    loaded = [On(cup, [rack]), On(bowl, [rack])]
    left, right = dishwasher.box_at_start(dishwasher.regions[1]).halves()
    return Goal(
        "Load the cup and the bowl from the counter onto the upper rack of the dishwasher, and shut it.",
        handled=[cup, bowl, rack, door],
        located=True,
        success=[*loaded, Shut([door], 0.05)],
        stages=[Either(*loaded), All(*loaded)],
        solve=lambda cook: cook.in_turn(
            cook.stow(cup, left, loaded[0]),
            cook.stow(bowl, right, loaded[1]),
            cook.operate(rack, 0.0, Shut([rack], 0.03)),
            cook.operate(dishwasher.door_from_within, 0.5, Shut([door], 0.5)),
            cook.operate(door, 0.0, Shut([door], 0.05)),
        ),
    )


@task("placed_one placed_both running")
def pre_soak_pan(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    pan = scene.put(scene.light_pan(), scene.counter_by(sink, 0.55), gap_m=0.02)
    sponge = scene.put(scene.shape("sponge"), scene.counter_by(sink, 0.45))
    scene.face_between(sink, pan)
    really, basin = [Inside(item, [sink.basin], exactly=True) for item in (pan, sponge)], sink.box_at_start(sink.basin)
    return Goal(
        "Put the pan and the sponge in the sink, and run the water.",
        handled=[pan, sponge, sink.lever],
        success=[Running(sink), Inside(pan, [sink.basin]), Inside(sponge, [sink.basin]), Away(pan), Away(sponge)],
        strict=really,
        stages=[Either(*really), All(*really)],
        solve=lambda cook: cook.in_turn(
            cook.stow(pan, basin, really[0]), cook.stow(sponge, basin, really[1]), cook.run_water(sink)
        ),
    )


@task("running rinsed_one_side rinsed_both_sides")
def rinse_sink_basin(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    scene.put(scene.shape("plate"), scene.counter_by(sink, 0.6))
    scene.face(sink)
    left, centre, right = (Ever(Running(sink), SpoutAt(sink, side)) for side in ("left", "centre", "right"))
    return Goal(
        "Run the water, and swing the spout to both sides to rinse the whole basin.",
        handled=[sink.lever, sink.spout],
        success=[left, centre, right],
        stages=[Running(sink), Either(left, right)],
        solve=lambda cook: cook.in_turn(
            cook.run_water(sink), cook.operate(sink.spout, -0.65, left), cook.operate(sink.spout, 0.65, right)
        ),
    )


@task("grasped scrubbed released")
def scrub_cutting_board(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    board = scene.put_board(scene.counter_by(sink, 0.6))
    sponge = scene.put(scene.shape("sponge"), scene.counter_near(board))
    scene.face_item(board)
    scrubbed = Scrubbed(sponge, board)
    return Goal(
        "Scrub the cutting board with the sponge, then let go of the sponge.",
        handled=[sponge, board],
        success=[scrubbed, Away(sponge, 0.15)],
        stages=[Pinched(sponge), scrubbed],
        solve=lambda cook: cook.in_turn(
            cook.wield(sponge, cook.courses.scrubbing(sponge, board), scrubbed), cook.put(sponge, board)
        ),
    )


@task("running wetted washed")
def wash_lettuce(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    colander = scene.put(scene.shape("colander", scale=1.25), scene.counter_by(sink, 0.5), gap_m=0.02)
    lettuce = scene.put_in(scene.shape("lettuce"), colander)
    scene.face_between(sink, colander)
    washed = Ever(UnderWater(lettuce, sink), steps=25)
    return Goal(
        "Run the water, and hold the lettuce under it to wash it.",
        handled=[lettuce, colander, sink.lever],
        success=[washed],
        stages=[Running(sink), UnderWater(lettuce, sink)],
        solve=lambda cook: cook.in_turn(
            cook.run_water(sink), cook.wield(lettuce, cook.courses.rinsing(lettuce, sink), washed)
        ),
    )


@task("placed_colander placed_fruit rinsed")
def wash_fruit_colander(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    colander = scene.put(scene.shape("colander"), scene.counter_by(sink, 0.45), gap_m=0.02)
    count = scene.rng.integers(1, 4)
    fruits = [scene.put(scene.shape("graspable washable fruit"), scene.counter_by(sink, 0.6)) for _ in range(count)]
    scene.face_between(sink, colander)
    added, sunk = All(*(In(fruit, colander) for fruit in fruits)), Inside(colander, [sink.basin], exactly=True)
    return Goal(
        "Put the colander in the sink, add the fruit from the counter and run water over it.",
        handled=[colander, *fruits, sink.lever],
        success=[added, UnderWater(colander, sink)],
        strict=[sunk, UnderWater(colander, sink, within_m=colander.shape.size_m[1] / 2)],
        stages=[sunk, added],
        solve=lambda cook: cook.in_turn(
            cook.move(
                colander, cook.places.at(sink.splash.advanced((0, -0.03, 0)), 0.05), All(sunk, Upright(colander))
            ),
            cook.put_all(fruits, colander),
            cook.run_water(sink),
        ),
    )
