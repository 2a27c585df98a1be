"""Composite tasks in which like is put with like."""

from trivet.kitchen.fixtures.counters import DiningCounter
from trivet.kitchen.sampling.style import choose
from trivet.robocasa365.builtin.conditions import (
    All,
    BoxInside,
    Near,
    Upright,
)
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, goal_of, task
from trivet.robocasa365.rules import storing


@task(storing.stack_bowls_cabinet.stages)
def stack_bowls_cabinet(scene: Staging) -> KitchenGoal:
    cabinet = scene.wall_unit()
    scene.ajar(cabinet.doors)
    large, small = (scene.put(scene.shape("bowl", scale=size), scene.counter_by(cabinet, 0.2)) for size in (0.95, 0.7))
    scene.keep_clear(shelf := scene.shelf_of(cabinet))
    scene.face(cabinet)
    rule = storing.stack_bowls_cabinet(large, small, cabinet.regions)
    really = All(BoxInside(large, cabinet.regions, exactly=True), Upright(large))
    return goal_of(rule, solve=lambda cook: cook.in_turn(cook.stow(large, shelf, really), cook.put(small, large)))


@task(storing.categorize_condiments.stages)
def categorize_condiments(scene: Staging) -> KitchenGoal:
    cabinet = scene.wall_unit(least_width_m=0.6)
    scene.ajar(cabinet.doors)
    shelf, counter = scene.shelf_of(cabinet), scene.counter_by(cabinet, 0.15)
    kinds, halves = ("bottle condiment", "shaker"), shelf.halves()[:: scene.rng.choice([-1, 1])]
    models = [
        scene.put(scene.shape(kind), [half], setback_m=(0.1, 0.17)) for kind, half in zip(kinds, halves, strict=True)
    ]
    scene.keep_clear(shelf)
    items = [scene.put(scene.shape(kind), counter) for kind in kinds]
    scene.distract(scene.counter_by(cabinet), 1, "graspable food", "graspable cleaner")
    scene.face_item(items[0])
    rule = storing.categorize_condiments(items, models, cabinet.regions)
    near = [Near(item, [model], 0.15) for item, model in zip(items, models, strict=True)]
    really = rule.strict
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            *(
                cook.move(items[k], cook.places.beside([models[k]], shelf, (0.085, 0.125)), All(really[k], near[k]))
                for k in (0, 1)
            )
        ),
    )


@task(storing.gather_tableware.stages)
def gather_tableware(scene: Staging) -> KitchenGoal:
    first = scene.wall_unit(least_width_m=0.7)
    second = scene.wall_unit(apart_from=first)
    scene.ajar([*first.doors, *second.doors])
    here, there = scene.shelf_of(first), scene.shelf_of(second)
    bowl = scene.put(scene.shape("bowl"), [here], setback_m=(0.02, 0.15), yaw_rad=(0, 0), gap_m=0.03)
    mugs = [scene.put_on_shelf(scene.shape("mug"), shelf, gap_m=0.03) for shelf in (here, here, there)]
    scene.keep_clear(there)
    scene.face(first)
    rule = storing.gather_tableware(mugs, bowl, [first.regions, second.regions])
    shelved = [BoxInside(mug, second.regions, exactly=True) for mug in mugs]
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            *(cook.move(mugs[k], cook.places.beside(mugs[2:], there, (0.11, 0.24)), shelved[k]) for k in (0, 1))
        ),
    )


@task(storing.recycle_bottles_by_type.stages, suits=lambda layout: layout.dining.stools >= 3)
def recycle_bottles_by_type(scene: Staging) -> KitchenGoal:
    side, kinds = scene.rng.choice([-1, 1]), ("water_bottle", "alcohol bottle")
    ends = {kind: scene.dining_top(x * side, 0.3) for kind, x in zip(kinds, (-0.65, 0.65), strict=True)}
    groups = {
        kind: [scene.put(scene.shape(kind), ends[kind], setback_m=(0.15, 0.35), gap_m=0.03) for _ in range(2)]
        for kind in kinds
    }
    loose = {
        scene.put(scene.shape(kind), scene.dining_top(0, 0.48), gap_m=0.04): kind
        for kind in (*kinds, choose(scene.rng, kinds))
    }
    (top,) = scene.dining_top(0, 1.6)
    scene.keep_clear(top)
    scene.face(scene.kitchen.one(DiningCounter))
    near = {bottle: Near(bottle, groups[kind], 0.3) for bottle, kind in loose.items()}
    rule = storing.recycle_bottles_by_type(
        {bottle: groups[kind] for bottle, kind in loose.items()}, scene.kitchen.one(DiningCounter)
    )
    return goal_of(
        rule,
        solve=lambda cook: cook.in_turn(
            *(
                cook.move(
                    bottle, cook.places.beside(groups[kind], top, (0.12, 0.22)), All(near[bottle], Upright(bottle))
                )
                for bottle, kind in loose.items()
            )
        ),
    )
