"""What every built-in task must pass. TRIVET_CONFORMANCE_SEEDS sets how many episodes of each it plays."""

import functools
import os
import re

import numpy as np
import pytest

from tests.robocasa365.builtin.loopholes import check_loopholes
from tests.robocasa365.builtin.near_misses import ATOMIC, check_near_misses
from tests.robocasa365.builtin.support import HORIZONS, SIMULATOR, episode_id, play, shift_robot, started, wake
from trivet.contract.environment import EventKind, Outcome
from trivet.contract.values import Action
from trivet.kitchen.fixtures.fixture import Button
from trivet.render.renderer import create_renderer
from trivet.robocasa365.builtin.tasks import TASKS
from trivet.robocasa365.contract import CONTRACT

SEEDS = int(os.environ.get("TRIVET_CONFORMANCE_SEEDS", "1"))
LEAST_FOR_A_RATE = 10
"""With fewer episodes, 90% would mean all of them."""
CAMERAS = ("agentview_left", "agentview_right", "wrist")
STILL = Action(np.zeros(12))
REPEATED_IN_A_SAMPLE = ("CloseBlenderLid", "OpenDrawer", "TurnOnMicrowave", "PanTransfer", "ScrubCuttingBoard")
OUT_OF_SIGHT = {
    *("ArrangeBreadBasket", "ArrangeTea", "BreadSelection", "PrepareCoffee", "SearingMeat", "WeighIngredients"),
    *("CuttingToolSelection", "DeliverStraw", "OpenDrawer", "PickPlaceDrawerToCounter", "SetUpCuttingStation"),
    *("CloseFridge", "GarnishPancake", "MakeIceLemonade", "PackIdenticalLunches"),
    *("LoadDishwasher", "SlideDishwasherRack", "PickPlaceSinkToCounter", "SteamInMicrowave"),
    *("NavigateKitchen", "TurnOffStove"),
}
"""Their work may start behind a door, below the worktop's edge or across the room."""


def random_steps(index, horizon):
    """Flailing costs more than all the rest, so only every tenth episode of it goes on to the horizon."""
    return 60 if SEEDS == 1 else horizon if index % 10 == 0 else 300


def check_observation(environment):
    observation = environment.observe(CAMERAS)
    assert {name: (value.shape, value.dtype) for name, value in observation.state.items()} == {
        "ee_pose": ((9,), np.float32),
        "base_pose": ((7,), np.float32),
    }
    assert [np.linalg.norm(pose[3:7]) for pose in observation.state.values()] == pytest.approx([1, 1], abs=1e-6)
    assert observation.state["base_pose"][2] == pytest.approx(0.7, abs=0.002)
    assert tuple(observation.sensors) == CAMERAS
    for name, image in observation.sensors.items():
        assert (image.shape, image.dtype) == ((256, 256, 3), np.uint8)
        assert image.std() > 5 or name == "wrist"
    assert re.fullmatch(r"[A-Z][a-z ,'-]+\.", observation.instruction)
    assert not observation.cameras


def check_target_is_in_view(episode):
    renderer, target = create_renderer("raster", episode.model), episode.goal.handled[0]
    seen = [renderer.render(episode.data, name, 256, 256, segmentation=True).segmentation for name in CAMERAS]
    name = (
        episode.model.body(episode.model.geom(target.name).bodyid[0]).name
        if isinstance(target, Button)
        else target.name
    )
    assert np.isin(seen, np.flatnonzero(episode.world.contacts.geoms(name))).sum() >= 4


def check_start_is_calm(environment):
    """Returns the verdict after a second of the `zero` policy."""
    episode, before = environment.episode, environment.evidence().initial_state
    assert not episode.solved()
    assert not any(stage.holds(episode.world) for stage in episode.goal.stages[1:])
    verdict, _ = play(environment, lambda: STILL, 20)
    after = environment.evidence()
    for name, pose in before["objects"].items():
        assert after.final_state["objects"][name][:3] == pytest.approx(pose[:3], abs=0.005), name
    assert after.final_state["joints"] == pytest.approx(before["joints"], abs=0.005)
    assert not after.series["contact_force_n"].any()
    return verdict


def conditions_agree_once_awake(episode):
    """Wakes the episode for good, and returns its contacts' depths."""
    conditions = [*episode.goal.success, *episode.goal.stages, *episode.goal.strict]
    asleep = [condition.holds(episode.world) for condition in conditions]
    assert episode.data.nv_awake < episode.model.nv
    wake(episode)
    assert episode.data.nv_awake == episode.model.nv
    assert [condition.holds(episode.world) for condition in conditions] == asleep
    return -episode.data.contact.dist


def check_actions_repeat_it(environment, actions):
    """The expert's actions alone must repeat the episode, which they would not if it had touched the state."""
    first = environment.evidence()
    environment.reset(environment.episode.id)
    verdict, _ = play(environment, functools.partial(next, iter(actions)), len(actions))
    assert (verdict.outcome, environment.evidence().final_hash) == (Outcome.SUCCESS, first.final_hash)


def check_success_closely(environment):
    episode, evidence = environment.episode, environment.evidence()
    assert evidence.progress == 1
    assert {event.subject for event in evidence.events if event.kind is EventKind.STAGE} == {
        stage.name for stage in episode.task.stages
    }
    for _ in range(40):
        environment.step(STILL)
    conditions_agree_once_awake(episode)
    if episode.goal.handled:
        shift_robot(episode, (0, 0, 5))
    if episode.task.name == "HeatKebabSandwich":  # The timer has run back while things came to rest.
        episode.world.set_joint("toaster_oven_timer", 1.0)
    check_loopholes(episode)
    check_near_misses(episode)


@pytest.mark.parametrize("index", range(SEEDS))
@pytest.mark.parametrize("task", TASKS)
def test_scene_conforms(task, index):
    environment = started(task, index)
    episode, start_hash = environment.episode.id, environment.evidence().start_hash
    check_observation(environment)
    if index == 0 and task not in OUT_OF_SIGHT:  # As in RoboCasa, the odd start hides it.
        check_target_is_in_view(environment.episode)
    assert check_start_is_calm(environment) is None
    wander = functools.partial(CONTRACT.wander, None, episode.generator("random"))
    verdict, _ = play(environment, wander, random_steps(index, HORIZONS[task]))
    assert verdict is None or verdict.outcome is Outcome.SUCCESS

    environment.reset(episode)
    assert environment.evidence().start_hash == start_hash
    assert play(environment, lambda: STILL, HORIZONS[task] if SEEDS > 1 and index == 0 else 1)[0] is None
    assert conditions_agree_once_awake(environment.episode).max(initial=0) < 0.002


@pytest.mark.parametrize("task", TASKS)
def test_expert_and_rule_conform(task):
    successes, strict, start_hashes = 0, 0, set()
    environment = started(task)
    # The expert misses a few episodes in a hundred, so a sample of one goes on until it has solved one.
    for index in range(max(SEEDS, 3)):
        if index >= SEEDS and strict:
            break
        if index:
            environment.reset(episode_id(task, index))
        start_hashes.add(environment.evidence().start_hash)
        verdict, actions = play(environment, SIMULATOR.expert(environment), HORIZONS[task])
        assert verdict is None or verdict.outcome is not Outcome.SIMULATOR_FAILURE, (index, verdict)
        assert all(np.abs(action.values).max() <= 1 + 1e-9 for action in actions)
        if verdict and verdict.outcome is Outcome.SUCCESS:
            successes += 1
            strict += environment.episode.strictly_solved()
            if strict == 1 and environment.episode.strictly_solved():
                if SEEDS > 1 or task in REPEATED_IN_A_SAMPLE:
                    check_actions_repeat_it(environment, actions)
                check_success_closely(environment)
    print(f"{task}: solved {successes} of {SEEDS}, {strict} strictly")
    assert strict
    assert len(start_hashes) >= SEEDS
    if SEEDS >= LEAST_FOR_A_RATE:
        check_success_rate(task, successes, SEEDS)


def check_success_rate(task, successes, episodes):
    assert successes >= (0.9 if task in ATOMIC else 0.8) * episodes, f"solved only {successes} of {episodes}"


def test_one_tasks_success_rate_is_checked_in_every_sample():
    task, lengths = "PickPlaceToasterToCounter", []
    environment = started(task)
    for index in range(LEAST_FOR_A_RATE):
        environment.reset(episode_id(task, index))
        verdict, actions = play(environment, SIMULATOR.expert(environment), HORIZONS[task])
        lengths += [len(actions)] * bool(verdict and verdict.outcome is Outcome.SUCCESS)
    check_success_rate(task, len(lengths), LEAST_FOR_A_RATE)
    # An expert that ran out of time in its two longest episodes would fall short.
    with pytest.raises(AssertionError, match="solved only"):
        check_success_rate(task, sum(length < sorted(lengths)[-2] for length in lengths), LEAST_FOR_A_RATE)
