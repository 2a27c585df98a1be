"""The rules of the composite tasks in which something is prepared or heated."""

from __future__ import annotations

from collections.abc import Sequence

from trivet.kitchen.fixtures.stove import Burner
from trivet.robocasa365.conditions.appliances import (
    Heated,
    InSlot,
    OnBurner,
    SwitchedOn,
)
from trivet.robocasa365.conditions.containers import BoxInside
from trivet.robocasa365.conditions.things import Boxed, Heater, Hob, Slotted
from trivet.robocasa365.conditions.tools import Stirred
from trivet.robocasa365.rules.rule import Rule, rule
from trivet.tasks.conditions.logic import All, Either, Not
from trivet.tasks.conditions.mechanisms import Open, Shut
from trivet.tasks.conditions.memory import Ever
from trivet.tasks.conditions.objects import In, On, Upright
from trivet.tasks.conditions.robot import Away, Pinched, Reached, Touched
from trivet.tasks.things import Mechanism


@rule("grasped placed lit")
def kettle_boiling(kettle: Boxed, stove: Hob) -> Rule:
    return Rule(
        handled=[kettle, *(burner.knob for burner in stove.burners)],
        success=[Heated(kettle, stove), Away(kettle)],
        strict=[OnBurner(kettle, stove, stove.burners), Upright(kettle)],
        stages=[Pinched(kettle), OnBurner(kettle, stove, stove.burners, 0.15)],
    )


@rule("grasped_pan placed_pan placed_meat lit")
def searing_meat(pan: Boxed, meat: Boxed, stove: Hob, burner: Burner) -> Rule:
    added = In(meat, pan, within_m=0.07)
    return Rule(
        handled=[pan, meat, burner.knob],
        success=[Heated(pan, stove, burner), added, Away(meat)],
        strict=[All(OnBurner(pan, stove, [burner]), Upright(pan))],
        stages=[Pinched(pan), OnBurner(pan, stove, [burner], 0.15), added],
    )


@rule("placed_one placed_both grasped_spatula stirred")
def stir_vegetables(vegetables: Sequence[Boxed], spatula: Boxed, pot: Boxed, stove: Hob, burner: Burner) -> Rule:
    added = [In(vegetable, pot) for vegetable in vegetables]
    return Rule(
        handled=[*vegetables, spatula, pot],
        success=[Stirred(spatula, vegetables, pot, Heated(pot, stove, burner))],
        stages=[Either(*added), All(*added), Touched(spatula)],
    )


@rule("grasped tipped_out returned")
def pan_transfer(food: Boxed, pan: Boxed, plate: Boxed, stove: Hob) -> Rule:
    served = In(food, plate)
    return Rule(
        handled=[pan],
        success=[served, OnBurner(pan, stove, stove.burners), Away(pan), Not(Ever(Touched(food)))],
        strict=[Upright(pan)],
        stages=[Pinched(pan), served],
    )


@rule("started grasped placed released")
def get_toasted_bread(bread: Boxed, plate: Boxed, toasters: Sequence[Slotted]) -> Rule:
    """A four-slot toaster counts as two."""
    started = Ever(Either(*(All(InSlot(bread, each), SwitchedOn(each)) for each in toasters)))
    finished = Ever(started, Either(*(All(InSlot(bread, each), Not(SwitchedOn(each))) for each in toasters)))
    return Rule(
        handled=[*(toaster.lever for toaster in toasters), bread],
        success=[started, In(bread, plate), Away(bread)],
        strict=[finished],
        stages=[started, Pinched(bread), In(bread, plate)],
    )


@rule("placed_vegetable placed_bowl shut started")
def steam_in_microwave(food: Boxed, bowl: Boxed, microwave: Heater) -> Rule:
    inside, shut = BoxInside(bowl, [microwave.cavity]), Shut([microwave.door])
    return Rule(
        handled=[food, bowl, microwave.door, microwave.start],
        success=[In(food, bowl), inside, shut, SwitchedOn(microwave)],
        strict=[BoxInside(bowl, [microwave.cavity], exactly=True)],
        stages=[In(food, bowl), inside, All(inside, shut)],
    )


@rule("opened grasped placed_bowl started")
def waffle_reheat(waffle: Boxed, bowl: Boxed, microwave: Heater) -> Rule:
    inside = BoxInside(bowl, [microwave.cavity])
    return Rule(
        handled=[bowl, microwave.door, microwave.start],
        success=[In(waffle, bowl), inside, SwitchedOn(microwave)],
        strict=[BoxInside(bowl, [microwave.cavity], exactly=True), Shut([microwave.door])],
        stages=[Open([microwave.door], 0.5), Pinched(bowl), inside],
    )


@rule("placed_one placed_both raised_door set_timer")
def heat_kebab_sandwich(foods: Sequence[Boxed], racks: Sequence[Mechanism], door: Mechanism, timer: Mechanism) -> Rule:
    loaded, raised = [On(food, racks) for food in foods], Not(Open([door]))
    return Rule(
        handled=[*foods, *racks, door, timer],
        success=[*loaded, raised, Open([timer], 0.1)],
        strict=[Shut([door])],
        stages=[Either(*loaded), All(*loaded), All(*loaded, raised)],
    )


@rule("placed_one placed_both released")
def set_up_cutting_station(knife: Boxed, meat: Boxed, board: Boxed, runner: Mechanism) -> Rule:
    laid = [In(meat, board), In(knife, board)]
    return Rule(
        handled=[knife, meat, runner], success=[*laid, Away(knife), Away(board)], stages=[Either(*laid), All(*laid)]
    )


@rule("reached grasped placed released")
def cutting_tool_selection(right: Boxed, wrong: Boxed, board: Boxed, runner: Mechanism) -> Rule:
    return Rule(
        handled=[right, runner],
        success=[In(right, board), Not(In(wrong, board)), Away(board)],
        stages=[Reached([right]), Pinched(right), In(right, board)],
    )


@rule("placed_one placed_both released")
def bread_selection(croissant: Boxed, jam: Boxed, decoy: Boxed, board: Boxed) -> Rule:
    laid = [In(croissant, board), In(jam, board)]
    return Rule(
        handled=[croissant, jam],
        success=[*laid, Away(croissant)],
        strict=[Not(In(decoy, board))],
        stages=[Either(*laid), All(*laid)],
    )


@rule("grasped placed shut")
def weigh_ingredients(package: Boxed, scale: Boxed, doors: Sequence[Mechanism]) -> Rule:
    on, upright = In(package, scale), Upright(package)
    return Rule(
        handled=[package, *doors],
        success=[on, upright, Shut(doors), Away(package)],
        stages=[Pinched(package), All(on, upright)],
    )
