"""The rules of the composite tasks at the sink and the dishwasher."""

from __future__ import annotations

from collections.abc import Sequence

from trivet.kitchen.geometry.regions import Region
from trivet.robocasa365.conditions.appliances import (
    Running,
    SpoutAt,
    UnderWater,
)
from trivet.robocasa365.conditions.containers import BoxInside
from trivet.robocasa365.conditions.things import Boxed, Tap
from trivet.robocasa365.conditions.tools import Scrubbed
from trivet.robocasa365.rules.rule import Rule, rule
from trivet.sim.pose import Pose
from trivet.tasks.conditions.logic import All, Either
from trivet.tasks.conditions.mechanisms import Shut
from trivet.tasks.conditions.memory import Ever
from trivet.tasks.conditions.objects import In, On
from trivet.tasks.conditions.robot import Away, Pinched
from trivet.tasks.things import Mechanism


@rule("placed_one placed_both shut")
def load_dishwasher(dishes: Sequence[Boxed], rack: Mechanism, door: Mechanism) -> Rule:
    loaded = [On(dish, [rack]) for dish in dishes]
    return Rule(
        handled=[*dishes, rack, door], success=[*loaded, Shut([door], 0.05)], stages=[Either(*loaded), All(*loaded)]
    )


@rule("placed_one placed_both running")
def pre_soak_pan(pan: Boxed, sponge: Boxed, sink: Tap, basins: Sequence[Region]) -> Rule:
    really = [BoxInside(item, basins, exactly=True) for item in (pan, sponge)]
    return Rule(
        handled=[pan, sponge, sink.lever],
        success=[Running(sink), BoxInside(pan, basins), BoxInside(sponge, basins), Away(pan), Away(sponge)],
        strict=really,
        stages=[Either(*really), All(*really)],
    )


@rule("running rinsed_one_side rinsed_both_sides")
def rinse_sink_basin(sink: Tap) -> Rule:
    left, centre, right = (Ever(Running(sink), SpoutAt(sink, side)) for side in ("left", "centre", "right"))
    return Rule(
        handled=[sink.lever, sink.spout], success=[left, centre, right], stages=[Running(sink), Either(left, right)]
    )


@rule("grasped scrubbed released")
def scrub_cutting_board(sponge: Boxed, board: Boxed) -> Rule:
    scrubbed = Scrubbed(sponge, board)
    return Rule(handled=[sponge, board], success=[scrubbed, Away(sponge, 0.15)], stages=[Pinched(sponge), scrubbed])


@rule("running wetted washed")
def wash_lettuce(lettuce: Boxed, colander: Boxed, sink: Tap) -> Rule:
    return Rule(
        handled=[lettuce, colander, sink.lever],
        success=[Ever(UnderWater(lettuce, sink), steps=25)],
        stages=[Running(sink), UnderWater(lettuce, sink)],
    )


@rule("placed_colander placed_fruit rinsed")
def wash_fruit_colander(colander: Boxed, fruits: Sequence[Boxed], sink: Tap, basins: Sequence[Region]) -> Rule:
    added, sunk = All(*(In(fruit, colander) for fruit in fruits)), BoxInside(colander, basins, exactly=True)
    half_width_m = colander.box_at(Pose.at((0, 0, 0))).size[1] / 2
    return Rule(
        handled=[colander, *fruits, sink.lever],
        success=[added, UnderWater(colander, sink)],
        strict=[sunk, UnderWater(colander, sink, within_m=half_width_m)],
        stages=[sunk, added],
    )
