"""The rules of the 18 atomic tasks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from trivet.kitchen.fixtures.stove import Burner
from trivet.kitchen.geometry.regions import Region
from trivet.robocasa365.conditions.appliances import (
    LidOn,
    Lit,
    PulledOut,
    Running,
    SwitchedOn,
    UnderSpout,
)
from trivet.robocasa365.conditions.containers import BoxInside
from trivet.robocasa365.conditions.things import Boxed, Brewer, Lidded, Sliding, Switched, Tap
from trivet.robocasa365.rules.rule import Rule, rule
from trivet.sim.pose import Pose
from trivet.tasks.conditions.logic import Not
from trivet.tasks.conditions.mechanisms import Moved, Open, Shut
from trivet.tasks.conditions.objects import In, On, Upright
from trivet.tasks.conditions.robot import Away, Facing, Pinched, Reached, StandingAt
from trivet.tasks.conditions.tracking import Condition
from trivet.tasks.things import Mechanism, Named, Thing

_CARRYING = "reached grasped placed released"


def _carried(
    item: Boxed, placed: Condition, *also: Condition, away_m: float = 0.25, strict: Sequence[Condition] = ()
) -> Rule:
    return Rule([item], [placed, *also, Away(item, away_m)], [Reached([item]), Pinched(item), placed], strict)


def _worked(mechanisms: Sequence[Mechanism], done: Condition) -> Rule:
    return Rule(mechanisms, [done], [Reached(mechanisms), Moved(mechanisms)])


@rule(_CARRYING)
def close_blender_lid(lid: Boxed, blender: Lidded) -> Rule:
    return _carried(lid, LidOn(blender), away_m=0.15)


@rule(_CARRYING)
def coffee_setup_mug(mug: Boxed, machine: Brewer) -> Rule:
    return _carried(mug, UnderSpout(mug, machine), strict=[Upright(mug), On(mug, [machine])])


@rule(_CARRYING)
def pick_place_counter_to_cabinet(item: Boxed, shelves: Sequence[Region]) -> Rule:
    return _carried(item, BoxInside(item, shelves), strict=[BoxInside(item, shelves, exactly=True)])


@rule(_CARRYING)
def pick_place_counter_to_stove(food: Boxed, pan: Boxed) -> Rule:
    return _carried(food, In(food, pan, within_m=0.07))


@rule(_CARRYING)
def pick_place_drawer_to_counter(tool: Boxed, counters: Sequence[Named], runner: Mechanism) -> Rule:
    return replace(_carried(tool, On(tool, counters)), handled=[tool, runner])


@rule(_CARRYING)
def pick_place_sink_to_counter(food: Boxed, plate: Boxed, counter: Named) -> Rule:
    return _carried(food, In(food, plate), On(plate, [counter]))


@rule(_CARRYING)
def pick_place_toaster_to_counter(toast: Boxed, plate: Boxed) -> Rule:
    return _carried(toast, In(toast, plate))


@rule("reached moved switched_off")
def turn_off_stove(burner: Burner) -> Rule:
    return _worked([burner.knob], Not(Lit(burner)))


@rule("reached moved switched_on")
def turn_on_electric_kettle(kettle: Switched, switch: Mechanism) -> Rule:
    return _worked([switch], SwitchedOn(kettle))


@rule("reached switched_on withdrawn")
def turn_on_microwave(microwave: Switched, start: Thing) -> Rule:
    return Rule([start], [SwitchedOn(microwave), Away(start, 0.15)], [Reached([start]), SwitchedOn(microwave)])


@rule("reached moved running")
def turn_on_sink_faucet(sink: Tap) -> Rule:
    return _worked([sink.lever], Running(sink))


@rule("reached moved closed")
def close_fridge(doors: Sequence[Mechanism]) -> Rule:
    return _worked(doors, Shut(doors))


@rule("reached moved closed")
def close_toaster_oven_door(doors: Sequence[Mechanism]) -> Rule:
    return _worked(doors, Shut(doors))


@rule("reached moved opened")
def open_cabinet(doors: Sequence[Mechanism]) -> Rule:
    return _worked(doors, Open(doors))


@rule("reached moved opened")
def open_drawer(drawer: Sliding) -> Rule:
    return _worked([drawer.runner], PulledOut(drawer))


@rule("reached moved opened")
def open_stand_mixer_head(head: Mechanism) -> Rule:
    return _worked([head], Open([head], 0.99))


@rule("reached moved slid")
def slide_dishwasher_rack(rack: Mechanism, outward: bool) -> Rule:
    return _worked([rack], Open([rack], 0.95) if outward else Shut([rack], 0.05))


@rule("approached arrived aligned")
def navigate_kitchen(stance: Pose) -> Rule:
    return Rule([], [StandingAt(stance), Facing(stance)], [StandingAt(stance, 0.5), StandingAt(stance)])
