"""The official success rules, written out again as probes of each limit."""

import math

import mujoco

from tests.robocasa365.builtin.probes import (
    apart,
    base_off_by,
    both_tools_on_the_board,
    bowl_sticking_out,
    bowl_too_near_the_mugs,
    boxes_share_one_lunch,
    far,
    fraction,
    gripper_beyond,
    hovering,
    joint,
    knob_barely_on,
    lid_off_by,
    mug_off_by,
    off_centre,
    off_the_burner,
    out_of_the_stream,
    rack_at_its_end,
    remembered,
    sticking_out,
    switched_off,
    tipped,
    under_the_next_shelf,
)
from trivet.kitchen.fixtures.hot_drinks import CoffeeMachine, ElectricKettle
from trivet.kitchen.fixtures.ovens import Microwave
from trivet.kitchen.objects.catalogue import CATEGORIES


def in_(key, receptacle, *riders, limit_m=None):
    return [hovering(key, receptacle, *riders), *([] if riders else [off_centre(key, receptacle, limit_m)])]


def shut(*keys):
    return [fraction(0.0049, 0.0051, key) for key in keys]


def shelved(key, *riders):
    return [sticking_out(key, *riders), under_the_next_shelf(key, *riders)]


def named(episode, *tags):
    """In the order that they were put into the scene."""
    known = [item for item in episode.items if item.shape.category in CATEGORIES]
    return [item.name for item in known if set(tags) <= CATEGORIES[item.shape.category].tags | {item.shape.category}]


def own_kind(episode, item):
    """Those that were in place to begin with."""
    kinds = ("shaker",), ("condiment", "bottle"), ("water_bottle",), ("alcohol",)
    names = next(names for tags in kinds if item.name in (names := named(episode, *tags)))
    return [name for name in names if name not in [each.name for each in episode.goal.handled]]


def on_the_counter(episode):
    return [hovering(name, "dining_counter") for name in named(episode, "bottle")]


WATER = joint(0.401, 0.399, "sink_lever")
UNDER_THE_SPOUT = [mug_off_by(0.024, 0.032, 0.05), mug_off_by(0, 0, 0.1)]
SPOTS = [[0, 0], [0.02, 0], [0.04, 0], [0.06, 0]]

ATOMIC = {
    "CloseBlenderLid": [lid_off_by(0.04), lid_off_by(roll_deg=7), lid_off_by(pitch_deg=-7), *far(0, limit_m=0.15)],
    "CloseFridge": shut(0, -1),
    "CloseToasterOvenDoor": shut(0),
    "CoffeeSetupMug": [*UNDER_THE_SPOUT, *far(0)],
    "NavigateKitchen": [base_off_by(0.2), base_off_by(yaw_rad=math.acos(0.98))],
    "OpenCabinet": [joint(1.414, 1.412, 0), joint(1.414, 1.412)],
    "OpenDrawer": [joint(0.314, 0.313)],
    "OpenStandMixerHead": [fraction(0.9901, 0.9899)],
    "PickPlaceCounterToCabinet": [sticking_out(0), *far(0)],
    "PickPlaceCounterToStove": [*in_(0, "pan", limit_m=0.07), *far(0)],
    "PickPlaceDrawerToCounter": [hovering(0, "counter"), *far(0)],
    "PickPlaceSinkToCounter": [*in_(0, "plate"), hovering("plate", "counter", 0), *far(0)],
    "PickPlaceToasterToCounter": [*in_(0, "plate"), *far(0)],
    "SlideDishwasherRack": [rack_at_its_end],
    "TurnOffStove": [joint(0.349, 0.351)],
    "TurnOnElectricKettle": [switched_off(ElectricKettle)],
    "TurnOnMicrowave": [switched_off(Microwave), *far(0, limit_m=0.15)],
    "TurnOnSinkFaucet": [WATER],
}
# A function gives the probes where they depend on what was drawn.
COMPOSITE = {
    "ArrangeBreadBasket": [*in_(-2, "basket"), hovering(-1, "dining_counter", -2), *far(-1)],
    "ArrangeTea": [*in_(0, "tray"), *in_(1, "tray"), *shut(2, 3), *far("mug")],
    "BreadSelection": [*in_("croissant", "cutting_board"), *in_("jam", "cutting_board"), *far("croissant")],
    "CategorizeCondiments": lambda episode: [
        *(sticking_out(key, *own_kind(episode, episode.goal.handled[key])) for key in (0, 1)),
        *(apart(key, own_kind, 0.15, moves_others=True) for key in (0, 1)),
        *far(0, 1),
    ],
    "CuttingToolSelection": [*in_(0, "cutting_board"), both_tools_on_the_board, *far("cutting_board")],
    "DeliverStraw": [hovering("straw", "glass_cup"), *far("straw")],
    "GarnishPancake": [
        *in_(-1, "pancake"),
        *in_("pancake", "plate", -1),
        hovering("plate", "dining_counter", "pancake", -1),
        *far(-1),
    ],
    "GatherTableware": [bowl_too_near_the_mugs, *far(0, 1, 2)],
    "GetToastedBread": [remembered(0, 1, 0), *in_(1, "plate"), *far(1)],
    "HeatKebabSandwich": [
        hovering(0, "toaster_oven_rack"),
        hovering(1, "toaster_oven_rack"),
        fraction(0.899, 0.901, "toaster_oven_door"),
        fraction(0.101, 0.099),
    ],
    "KettleBoiling": [hovering(0, "stove"), off_the_burner(0.15), knob_barely_on, *far(0)],
    "LoadDishwasher": [hovering(0, "dishwasher_upper"), hovering(1, "dishwasher_upper"), fraction(0.049, 0.051)],
    "MakeIceLemonade": [hovering(-3, "lemonade"), hovering(-2, "lemonade"), *far(-3, -2, -1, limit_m=0.15)],
    "PackIdenticalLunches": [
        *(hovering(key, "tupperware") for key in range(4)),
        off_centre(0, "tupperware"),
        boxes_share_one_lunch,
        *far(0, 1, 2, 3),
    ],
    "PanTransfer": lambda episode: [
        *in_(named(episode, "vegetable")[0], "plate"),
        hovering(0, "stove"),
        off_the_burner(0.08),
        remembered(0, 0, 1),
        *far(0),
    ],
    "PortionHotDogs": [*(hovering(key, "plate") for key in range(4)), off_centre(0, "plate"), *far(0, 1, 2, 3)],
    "PreSoakPan": [WATER, sticking_out(0), sticking_out(1), *far(0, 1)],
    "PrepareCoffee": [*UNDER_THE_SPOUT, switched_off(CoffeeMachine), *gripper_beyond({0: 0.25, 1: 0.15, -1: 0.15})],
    "RecycleBottlesByType": lambda episode: [
        *(apart(key, own_kind, 0.3) for key in range(3)),
        *on_the_counter(episode),
        *far(*named(episode, "bottle")),
    ],
    "RinseSinkBasin": [remembered(number, 1, 0) for number in range(3)],
    "ScrubCuttingBoard": [
        remembered(0, [*SPOTS, [0.101, 0]], [*SPOTS, [0.099, 0]], "points"),
        remembered(0, [*SPOTS, [0.2, 0]], [*SPOTS[1:], [0.2, 0]], "points"),
        *far(0, limit_m=0.15),
    ],
    "SearingMeat": [
        hovering(0, "stove", 1),
        off_the_burner(0.15, 1),
        knob_barely_on,
        *in_(1, "pan", limit_m=0.07),
        *far(1),
    ],
    "SeparateFreezerRack": lambda episode: [
        *in_(*named(episode, "meat"), "tupperware"),
        *(probe for name in named(episode, "vegetable") for probe in in_(name, "tupperware_2")),
        *shelved(0, *named(episode, "meat")),
        *shelved(1, *named(episode, "vegetable")),
        *far(0, 1),
    ],
    "SetUpCuttingStation": [*in_(0, "cutting_board"), *in_(1, "cutting_board"), *far("knife", "cutting_board")],
    "StackBowlsCabinet": [bowl_sticking_out(0, 1), bowl_sticking_out(1, 0), *in_(1, "bowl"), *far(0, 1)],
    "SteamInMicrowave": [*in_(0, "bowl"), sticking_out(1, 0), *shut(2), switched_off(Microwave)],
    "StirVegetables": [remembered(0, 5, 4)],
    "StoreLeftoversInBowl": [*in_(1, "bowl"), *in_(2, "bowl"), *shelved(0, 1, 2), *far(0)],
    "WaffleReheat": [*in_("waffle", "bowl"), sticking_out(0, "waffle"), switched_off(Microwave)],
    "WashFruitColander": [
        *in_(1, "colander"),
        *in_(-2, "colander"),
        WATER,
        out_of_the_stream(above=False),
        out_of_the_stream(above=True),
    ],
    "WashLettuce": [remembered(0, 25, 24)],
    "WeighIngredients": [*in_(0, "digital_scale"), tipped(0, "digital_scale"), *shut(1, -1), *far(0)],
}


def check_near_misses(episode):
    """The episode must be solved, with the robot out of the way. Every condition must fail under some probe."""
    model, data, root = episode.model, episode.data, episode.model.body("robot")
    solved, caught = (data.qpos.copy(), root.pos.copy(), root.quat.copy()), set()
    probes = (ATOMIC | COMPOSITE)[episode.task.name]
    for number, probe in enumerate(probes(episode) if callable(probes) else probes):
        for side in (1, -1):
            data.qpos[:], root.pos, root.quat = solved
            mujoco.mj_forward(model, data)
            probe(episode, side)
            failing = [place for place, each in enumerate(episode.goal.success) if not each.holds(episode.world)]
            assert len(failing) == (side > 0), (number, probe.__qualname__, side, failing)
            assert episode.solved() == (side < 0)
            caught.update(failing)
    assert caught == set(range(len(episode.goal.success)))
