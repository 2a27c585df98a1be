"""Composite tasks at the sink and the dishwasher."""

from trivet.kitchen.fixtures.dishwasher import Dishwasher
from trivet.kitchen.fixtures.sink import Sink
from trivet.robocasa365.builtin.conditions import (
    All,
    BoxInside,
    On,
    Shut,
    Upright,
)
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, goal_of, listed, task
from trivet.robocasa365.rules import washing


@task(washing.load_dishwasher.stages)
def load_dishwasher(scene: Staging) -> KitchenGoal:
    dishwasher = scene.fixture(Dishwasher)
    rack, door = dishwasher.upper_rack, dishwasher.door
    scene.ajar([door], (1.0, 1.0))
    rack.start = rack.position_at(1)
    cup = scene.put(scene.shape("cup"), scene.counter_by(dishwasher, 0.3))
    bowl = scene.put(scene.shape("bowl", scale=0.7), scene.counter_by(dishwasher, 0.3))
    scene.face_beside(dishwasher, gap_m=0.25, back_m=0.15)
    loaded = [On(cup, [rack]), On(bowl, [rack])]
    left, right = dishwasher.box_at_start(dishwasher.regions[1]).halves()
    rule = washing.load_dishwasher([cup, bowl], rack, door)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.stow(cup, left, loaded[0]),
            cook.stow(bowl, right, loaded[1]),
            cook.operate(rack, 0.0, Shut([rack], 0.03)),
            cook.operate(door, 0.0, Shut([door], 0.05)),
        ),
    )


@task(washing.pre_soak_pan.stages)
def pre_soak_pan(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    pan = scene.put(scene.light_pan(), scene.counter_by(sink, 0.55), gap_m=0.02)
    sponge = scene.put(scene.shape("sponge"), scene.counter_by(sink, 0.45))
    scene.face(sink)
    rule = washing.pre_soak_pan(pan, sponge, sink, [sink.basin])
    really, basin = rule.strict, sink.box_at_start(sink.basin)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.stow(pan, basin, really[0]), cook.stow(sponge, basin, really[1]), cook.run_water(sink)
        ),
    )


@task(washing.rinse_sink_basin.stages)
def rinse_sink_basin(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    scene.put(scene.shape("plate"), scene.counter_by(sink, 0.6))
    scene.face(sink)
    rule = washing.rinse_sink_basin(sink)
    left, _, right = rule.success
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.run_water(sink), cook.operate(sink.spout, -0.65, left), cook.operate(sink.spout, 0.65, right)
        ),
    )


@task(washing.scrub_cutting_board.stages)
def scrub_cutting_board(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    board = scene.put_board(scene.counter_by(sink, 0.6))
    sponge = scene.put(scene.shape("sponge"), scene.counter_near(board))
    scene.face_item(sponge)
    rule = washing.scrub_cutting_board(sponge, board)
    scrubbed, _ = rule.success
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.wield(sponge, cook.courses.scrubbing(sponge, board), scrubbed), cook.put(sponge, board)
        ),
    )


@task(washing.wash_lettuce.stages)
def wash_lettuce(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    colander = scene.put(scene.shape("colander", scale=1.25), scene.counter_by(sink, 0.5), gap_m=0.02)
    lettuce = scene.put_in(scene.shape("lettuce"), colander)
    scene.face(sink)
    rule = washing.wash_lettuce(lettuce, colander, sink)
    (washed,) = rule.success
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.run_water(sink), cook.wield(lettuce, cook.courses.rinsing(lettuce, sink), washed)
        ),
    )


@task(washing.wash_fruit_colander.stages)
def wash_fruit_colander(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    colander = scene.put(scene.shape("colander"), scene.counter_by(sink, 0.45), gap_m=0.02)
    count = scene.rng.integers(1, 4)
    fruits = [scene.put(scene.shape("graspable washable fruit"), scene.counter_by(sink, 0.6)) for _ in range(count)]
    scene.face(sink)
    rule = washing.wash_fruit_colander(colander, fruits, sink, [sink.basin])
    sunk = BoxInside(colander, [sink.basin], exactly=True)
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            cook.move(
                colander, cook.places.at(sink.splash.advanced((0, -0.03, 0)), 0.05), All(sunk, Upright(colander))
            ),
            cook.put_all(fruits, colander),
            cook.run_water(sink),
        ),
        fruit=listed(fruits),
    )
