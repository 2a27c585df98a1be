"""Ways to spoil a solved scene that the official rule does not notice, and `strict` must."""

import math

import mujoco

from tests.robocasa365.builtin.near_misses import named
from tests.robocasa365.builtin.probes import (
    bowl_sticking_out,
    fraction,
    off_centre,
    off_the_burner,
    out_of_the_stream,
    pose_of,
    remembered,
    rest_against,
    shift,
    sticking_out,
    thing,
    under_the_next_shelf,
)
from tests.robocasa365.builtin.support import teleport


def barely(probe):
    return lambda episode: probe(episode, -1)


def leaning(key, *riders):
    def spoil(episode):
        before = pose_of(episode, key)
        turn = before.turned(before.rotation[:, 0] * math.radians(20)) @ before.inverse()
        for each in (key, *riders):
            teleport(episode, thing(episode, each).name, turn @ pose_of(episode, each))

    return spoil


def decoy_on_the_board(episode):
    decoy = (named(episode, "baguette") + named(episode, "cupcake"))[0]
    rest_against(episode, decoy, "cutting_board", pose_of(episode, "cutting_board"))


def against_the_outside_of_its_box(episode):
    half_width_m = thing(episode, "tupperware").shape.size_m[1] / 2
    rest_against(episode, 0, "tupperware", pose_of(episode, "tupperware").advanced((0, half_width_m + 0.003, 0)))


def larger_on_top(episode):
    rest_against(episode, 0, "bowl_2", pose_of(episode, 1))


LOOPHOLES = {
    "ArrangeBreadBasket": [leaning(-1, -2)],
    "ArrangeTea": [leaning(0), leaning(1)],
    "BreadSelection": [decoy_on_the_board],
    "CategorizeCondiments": [leaning(0), leaning(1)],
    "CoffeeSetupMug": [leaning(0)],
    "DeliverStraw": [barely(off_centre("straw", "glass_cup", 0.06))],
    "GatherTableware": [lambda episode: shift(episode, range(3), (0, 0, 1))],
    "GetToastedBread": [barely(remembered(1, 0, 0))],
    "HeatKebabSandwich": [barely(fraction(0.006, 0, "toaster_oven_door"))],
    "KettleBoiling": [barely(off_the_burner(0.15)), leaning(0)],
    "MakeIceLemonade": [barely(off_centre(-3, "lemonade", 0.053)), barely(off_centre(-2, "lemonade", 0.046))],
    "PackIdenticalLunches": [against_the_outside_of_its_box],
    "PanTransfer": [leaning(0)],
    "PickPlaceCounterToCabinet": [barely(sticking_out(0))],
    "PreSoakPan": [barely(sticking_out(0)), barely(sticking_out(1))],
    "PrepareCoffee": [leaning(0), barely(remembered(0, 1, 1))],
    "RecycleBottlesByType": [leaning(0)],
    "SearingMeat": [barely(off_the_burner(0.15, 1))],
    "SeparateFreezerRack": [lambda episode: sticking_out(0, *named(episode, "meat"))(episode, -1)],
    "StackBowlsCabinet": [barely(bowl_sticking_out(0, 1)), larger_on_top],
    "SteamInMicrowave": [barely(sticking_out(1, 0))],
    "StoreLeftoversInBowl": [barely(sticking_out(0, 1, 2)), barely(under_the_next_shelf(0, 1, 2))],
    "WaffleReheat": [barely(sticking_out(0, "waffle")), barely(fraction(0.006, 0, "microwave_door"))],
    "WashFruitColander": [barely(out_of_the_stream(above=False))],
}


def check_loopholes(episode):
    """The episode must be strictly solved, with the robot out of the way. It is left as it was."""
    solved, memories = episode.data.qpos.copy(), [dict(each.memory) for each in episode.remembering]
    assert bool(episode.goal.strict) == (episode.task.name in LOOPHOLES)
    for number, spoil in enumerate(LOOPHOLES.get(episode.task.name, ())):
        assert episode.strictly_solved(), number
        spoil(episode)
        assert episode.solved() and not episode.strictly_solved(), number
        episode.data.qpos[:] = solved
        for each, memory in zip(episode.remembering, memories, strict=True):
            each.memory.update(memory)
        mujoco.mj_forward(episode.model, episode.data)
