"""Where episodes start, and what each of a scene's random streams decides."""

import dataclasses
import itertools
from unittest import mock

import numpy as np
import pytest

from tests.robocasa365.builtin.support import HORIZONS, SIMULATOR, episode_id, play, started
from trivet.contract.environment import EventKind
from trivet.kitchen.fixtures.cabinets import Drawer
from trivet.kitchen.fixtures.ovens import Microwave
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Stove
from trivet.robocasa365.builtin.episode import KitchenEpisode
from trivet.robocasa365.builtin.scene.streams import SceneStreams
from trivet.robocasa365.builtin.tasks import TASKS

AT_THE_FIXTURE = {
    Stove: ("KettleBoiling", "PanTransfer", "PickPlaceCounterToStove", "StirVegetables"),
    Sink: ("PickPlaceSinkToCounter", "PreSoakPan", "SteamInMicrowave", "WashFruitColander", "WashLettuce"),
    Microwave: ("WaffleReheat",),
}


def base_in_frame_of(fixture, episode):
    return fixture.pose.inverse().apply(episode.robot.world_from_base.position)


@pytest.mark.parametrize(("kind", "task"), [(kind, task) for kind, tasks in AT_THE_FIXTURE.items() for task in tasks])
def test_the_robot_starts_at_the_fixture_and_not_toward_the_object(kind, task):
    episodes = [started(task, index).episode for index in range(3)]
    aside_m = [abs(base_in_frame_of(episode.kitchen.one(kind), episode)[0]) for episode in episodes]
    assert np.median(aside_m) <= 0.151  # The jitter widens where the robot would touch something.


def test_the_cutting_tools_start_in_a_shut_drawer_beside_the_robot():
    episode = started("CuttingToolSelection").episode
    (drawer,) = [each for each in episode.kitchen.all(Drawer) if each.runner is episode.goal.handled[1]]
    assert episode.world.joint(drawer.runner.name) == pytest.approx(0, abs=0.001)
    assert abs(base_in_frame_of(drawer, episode)[0]) == pytest.approx(drawer.size[0] / 2 + 0.2, abs=0.051)


def choices_with(**other_streams):
    which = episode_id("PickPlaceSinkToCounter")
    streams = dataclasses.replace(SceneStreams.of(which, 0), **other_streams)
    with mock.patch.object(SceneStreams, "of", return_value=streams):
        episode = KitchenEpisode(TASKS[which.task], which, 0)
    items = [(item.name, item.shape.instance, item.start.position[:2].tolist()) for item in episode.items]
    configuration = episode.configuration()
    return {
        "layout": configuration["layout"],
        "style": configuration["style"],
        "objects": items[:2],
        "clutter": items[2:],
        "robot": configuration["spawn"],
    }


@pytest.mark.parametrize(
    ("stream", "upstream"),
    [
        ("layout", ["style"]),
        ("style", ["layout"]),
        ("objects", ["layout", "style", "robot"]),
        ("clutter", ["layout", "style", "objects", "robot"]),
        ("robot", ["layout", "style", "objects", "clutter"]),
    ],
)
def test_a_stream_changes_its_own_choices_and_none_that_do_not_stand_on_them(stream, upstream):
    before, after = choices_with(), choices_with(**{stream: np.random.default_rng(1)})
    assert after[stream] != before[stream]
    assert [after[name] for name in upstream] == [before[name] for name in upstream]


@pytest.mark.parametrize("task", ["CloseBlenderLid", "PickPlaceCounterToStove", "PickPlaceSinkToCounter"])
def test_the_expert_switches_its_gripper_only_a_few_times_for_each_grasp(task):
    environment = started(task)
    _, actions = play(environment, SIMULATOR.expert(environment), HORIZONS[task])
    switches = sum(first.values[6] != second.values[6] for first, second in itertools.pairwise(actions))
    grasps = sum(event.kind is EventKind.GRASPED for event in environment.evidence().events)
    assert 2 <= switches <= 10 * grasps
