"""How the expert does each atomic task in the official simulator."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trivet.contract.environment import Verdict
from trivet.contract.values import Action
from trivet.kitchen.geometry.regions import Box
from trivet.robocasa365.official.diagnosis import EpisodeWatch
from trivet.robocasa365.official.expert.official_expert import OfficialExpert, Spot
from trivet.robocasa365.official.fixtures import (
    OfficialBlender,
    OfficialCoffeeMachine,
    OfficialDrawer,
    OfficialMicrowave,
)
from trivet.robocasa365.official.roles import target_stance
from trivet.robocasa365.official.things import OfficialItem
from trivet.sim.pose import Array
from trivet.skills.path_follower import Motion
from trivet.tasks.goal import Goal
from trivet.tasks.things import Mechanism

_PUSHING = {
    "CloseFridge": 1.0,
    "CloseToasterOvenDoor": 0.8,
    "OpenStandMixerHead": 1.0,
    "TurnOnElectricKettle": 1.0,
    "TurnOnSinkFaucet": 0.5,
}


def expert_actions(
    watch: EpisodeWatch, rng: np.random.Generator, *, takes_over: bool = False
) -> Iterator[Action | Verdict]:
    cook = OfficialExpert(watch.scene, rng, _pushing_share(watch))
    solve = _carry if any(isinstance(thing, OfficialItem) for thing in watch.goal.handled) else _work
    goal = replace(watch.goal, solve=lambda cook: solve(cook, watch.task, watch.goal))
    for action in cook.actions_from_here(goal) if takes_over else cook.actions(goal):
        yield action
        cook.twin.follow()


def _pushing_share(watch: EpisodeWatch) -> float:
    if watch.task == "SlideDishwasherRack":
        return 0.3 if watch.scene.choices["should_pull"] else 0.6
    return _PUSHING.get(watch.task, 0.0)


def _work(cook: OfficialExpert, task: str, goal: Goal[OfficialExpert]) -> Motion[None]:
    scene, done = cook.scene, goal.success[0]
    parts = [thing for thing in goal.handled if isinstance(thing, Mechanism)]
    match task, scene.fixtures:
        case "NavigateKitchen", _:
            return cook.manipulator.drive_to(target_stance(scene), tolerance_m=0.18)
        case "CloseFridge" | "CloseToasterOvenDoor", _:
            return cook.shut(parts)
        case "OpenCabinet", _:
            return cook.open(parts, 0.91)
        case "OpenDrawer", [OfficialDrawer() as drawer]:
            return cook.pull_out(drawer)
        case "SlideDishwasherRack", _:
            return cook.operate(parts[0], parts[0].position_at(scene.choices["should_pull"]), done)
        case "TurnOffStove", _:
            return cook.operate(parts[0], 0.1, done)
        case "TurnOnMicrowave", [OfficialMicrowave() as microwave]:
            return cook.press(microwave.start, done)
    return cook.operate(parts[0], parts[0].position_at(1), done)


def _carry(cook: OfficialExpert, task: str, goal: Goal[OfficialExpert]) -> Motion[None]:
    scene, rng, (item, *_), placed = cook.scene, cook.rng, goal.handled, goal.success[0]
    assert isinstance(item, OfficialItem)
    match task, scene.fixtures:
        case "CloseBlenderLid", [OfficialBlender() as blender, *_]:
            return cook.move(item, lambda _: item.box_at(blender.seat).pose.position, placed)
        case "CoffeeSetupMug", [OfficialCoffeeMachine(cup_spot=spot), *_]:

            def under_spout(exploration: float) -> Array:
                return spot.apply((0, -0.025 * exploration * rng.random(), 0))

            return cook.move(item, under_spout, placed, inward=spot.rotation[:, 1])
        case "PickPlaceCounterToCabinet", [cabinet, *_]:
            shelf = min((region.box for region in cabinet.regions), key=lambda box: box.pose.position[2])
            return cook.move(item, _near_front(shelf, rng), goal.strict[0], inward=cabinet.pose.rotation[:, 1])
        case "PickPlaceDrawerToCounter", [OfficialDrawer() as drawer, *_]:
            counter = scene.fixture("counter")
            width, depth, _ = drawer.facts["size"]
            rise_m = counter.pose.position[2] + counter.facts["size"][2] / 2 - drawer.pose.position[2]
            top = Box(drawer.pose.advanced((0, 0, rise_m)), (width + 0.5, depth, 0))
            return cook.in_turn(cook.uncover(item, drawer), cook.move(item, _near_front(top, rng), placed))
    dish = scene.items["plate" if task == "PickPlaceToasterToCounter" else "container"]

    def in_dish(exploration: float) -> Array:
        box = dish.box_at(cook.world.pose(dish.name))
        return box.pose.apply((*rng.uniform(-0.03, 0.03, 2) * exploration, box.size[2] * rng.uniform(0.2, 1.1)))

    return cook.move(item, in_dish, placed)


def _near_front(box: Box, rng: np.random.Generator) -> Spot:
    width, depth, _ = box.size

    def spot(exploration: float) -> Array:
        inward_m = rng.uniform(0.06, 0.12 + 0.1 * exploration)
        return box.pose.apply((width * rng.triangular(-0.4, 0, 0.4), inward_m - depth / 2, 0))

    return spot
