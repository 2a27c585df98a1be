import dataclasses
import functools
import gc
import io
import weakref

import numpy as np
import pytest
from PIL import Image

from tests.robocasa365.builtin.support import HORIZONS, SIMULATOR, episode_id, play, started, teleport
from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import EventKind, Outcome, Verdict
from trivet.contract.errors import InvalidActionError, SimulatorError, UsageError
from trivet.contract.values import Action
from trivet.kitchen.objects.catalogue import INSTANCES
from trivet.kitchen.sampling.layout import NUMBERS
from trivet.kitchen.sampling.placement import NoRoomError
from trivet.render.raster.scene import RasterScene
from trivet.robocasa365.builtin.conditions import Pinched, Reached
from trivet.robocasa365.builtin.environment import KitchenEnvironment
from trivet.robocasa365.builtin.episode import sample_episode
from trivet.robocasa365.builtin.expert.kitchen_expert import KitchenExpert
from trivet.robocasa365.builtin.task import task
from trivet.robocasa365.builtin.tasks import TASKS
from trivet.robocasa365.contract import CONTRACT
from trivet.tasks.reasons import failure_reason

LID = "CloseBlenderLid"
TIMEOUT = Verdict(outcome=Outcome.POLICY_FAILURE, reason="timeout")


def holding(gripper=-1.0, **values):
    action = np.zeros(12)
    action[6] = gripper
    for name, value in values.items():
        action[{"dz": 2, "forward": 7, "side": 8}[name]] = value
    return lambda: Action(action)


def as_the_expert_until(environment, condition):
    expert = SIMULATOR.expert(environment)
    while not condition.holds(environment.episode.world):
        environment.step(expert())
    return expert


def reason(environment):
    return failure_reason(TIMEOUT, environment.evidence().events, environment.episode.task.stages)


def test_a_policy_that_stays_put_never_reached():
    environment = started(LID)
    play(environment, holding(), 5)
    assert (reason(environment), environment.evidence().progress) == ("never_reached", 0)


def test_fingers_that_close_short_of_the_lid_missed_the_grasp():
    environment = started(LID)
    as_the_expert_until(environment, Reached(environment.episode.goal.handled))
    play(environment, holding(gripper=1), 20)
    assert EventKind.MISSED_GRASP in [event.kind for event in environment.evidence().events]
    assert (reason(environment), environment.evidence().progress) == ("missed_grasp", 0.25)


@pytest.mark.parametrize(("lift_steps", "expected"), [(0, "misplaced"), (20, "dropped")])
def test_letting_go_too_soon(lift_steps, expected):
    environment = started(LID)
    as_the_expert_until(environment, Pinched(environment.episode.goal.handled[0]))
    play(environment, holding(gripper=1), 8)
    play(environment, holding(gripper=1, dz=1), lift_steps)
    play(environment, holding(gripper=-1), 25)
    assert (reason(environment), environment.evidence().progress) == (expected, 0.5)


def test_a_lid_knocked_from_the_fingers_was_dropped():
    environment = started(LID)
    episode, lid = environment.episode, environment.episode.goal.handled[0]
    as_the_expert_until(environment, Pinched(lid))
    play(environment, holding(gripper=1), 8)
    teleport(episode, lid.name, episode.world.pose("robot").advanced((-1, 0, 0.1)))
    play(environment, holding(gripper=1), 10)
    assert reason(environment) == "dropped"


def test_picking_up_a_distractor_is_the_wrong_object():
    environment = started("PickPlaceCounterToCabinet")
    episode = environment.episode
    cook = KitchenExpert(episode.world, episode.kitchen, episode.items, episode.id.generator("expert"))
    distractor = episode.items[1]
    for action in cook.move(distractor, cook.places.at(distractor.box_at(distractor.start).pose), Pinched(distractor)):
        environment.step(Action(action))
        if reason(environment) == "wrong_object":
            break
    assert (environment.evidence().events[-1].subject, reason(environment)) == (distractor.name, "wrong_object")


def test_driving_into_the_cabinets_is_a_collision():
    environment = started(LID)
    play(environment, holding(forward=0.6), 15)
    assert reason(environment) == "collision"
    assert environment.evidence().series["contact_force_n"].max() > 100


def test_hiding_distant_bodies_changes_nothing(monkeypatch):
    def final_hash():
        environment = started("PickPlaceCounterToCabinet")
        as_the_expert_until(environment, Pinched(environment.episode.goal.handled[0]))
        play(environment, holding(gripper=1, dz=1, forward=-0.5), 25)
        play(environment, functools.partial(CONTRACT.wander, None, np.random.default_rng(0)), 120)
        return environment.evidence().final_hash

    hidden = final_hash()
    monkeypatch.setattr("trivet.sim.proximity.MOVING_MARGIN_M", 100.0)
    monkeypatch.setattr("trivet.sim.shortlist._MOST_PAIRS", 0)
    assert final_hash() == hidden


def test_only_the_cameras_asked_for_are_drawn_and_looking_changes_nothing(monkeypatch):
    drawn, view = [], RasterScene.view
    monkeypatch.setattr(RasterScene, "view", lambda self, *args: drawn.append(args[1]) or view(self, *args))
    blind, watched = started(LID), started(LID, sensors=True, record_images=True)
    play(watched, holding(side=0.5), 4)
    drawn.clear()
    play(blind, holding(side=0.5), 4)
    image = blind.observe(["wrist"]).sensors["wrist"]
    assert drawn == ["wrist"]
    assert blind.evidence().final_hash == watched.evidence().final_hash
    assert (np.asarray(Image.open(io.BytesIO(watched.evidence().images["wrist_00004.png"]))) == image).all()


def test_a_film_shows_what_the_camera_saw_flame_and_all():
    environment = started("TurnOffStove")
    seen = [environment.observe(["agentview_left"]).sensors["agentview_left"]]
    _, actions = play(environment, SIMULATOR.expert(environment), 750)
    seen.append(environment.observe(["agentview_left"]).sensors["agentview_left"])
    series = environment.evidence().series
    assert series["effects"][[0, -1]].sum(axis=1).tolist() == [1, 0]
    environment.reset(episode_id("TurnOffStove"))
    filmed = environment.film(series, "agentview_left", 256, 256, [0, len(actions)])
    assert np.abs(np.array(seen, dtype=int) - list(filmed)).mean() < 0.5


def test_an_invalid_action_changes_nothing():
    environment = started(LID)
    with pytest.raises(InvalidActionError, match="finite"):
        environment.step(Action(np.full(12, np.nan)))
    assert environment.evidence().final_hash == environment.evidence().start_hash


def test_a_divergence_that_shuts_the_door_is_no_success(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs the warning to a file.
    environment = started("CloseFridge")
    environment.episode.robot.qvel[5] = np.inf
    assert environment.step(holding()()).outcome is Outcome.SIMULATOR_FAILURE


def test_the_target_split_pairs_its_own_layouts_styles_and_objects():
    configuration = started("PickPlaceSinkToCounter", split="target").evidence().configuration
    assert configuration["layout"] == configuration["style"] and configuration["layout"] in NUMBERS["target"]
    assert {each["instance"] for name, each in configuration["objects"].items() if name != "blender_lid"} <= set(
        INSTANCES["target"]
    )


def test_the_reset_audit_catches_a_scene_that_depends_on_the_past():
    resets = []

    @task(TASKS[LID].stages)
    def leaky(scene):
        resets.append(scene.rng.random(len(resets)))
        return TASKS[LID].arrange(scene)

    leaky.arrange.__module__ = TASKS[LID].arrange.__module__  # A user's task is caught sooner, on every reset.
    started(LID, audit_reset=True)
    with pytest.raises(SimulatorError, match="began differently"):
        KitchenEnvironment(leaky, SimulatorOptions(renderer="raster", audit_reset=True)).reset(episode_id(LID))


def test_a_task_that_fits_no_kitchen_gives_up(monkeypatch):
    @task("done")
    def cramped(scene):
        raise NoRoomError("no room for a piano")

    monkeypatch.setattr("trivet.robocasa365.builtin.episode._ATTEMPTS", 2)
    with pytest.raises(UsageError, match=r"Cramped.*piano"):
        sample_episode(cramped, episode_id("Cramped"))


def test_every_task_of_the_benchmark_is_built_in():
    assert sorted(TASKS) == sorted(HORIZONS)


def test_a_closed_environment_is_freed_without_waiting_for_the_collector():
    environment = started(LID, sensors=True)
    kitchen = weakref.ref(environment.episode)
    gc.disable()
    try:
        environment.close()
        del environment
        assert kitchen() is None
    finally:
        gc.enable()


def test_a_kitchen_that_had_no_room_is_freed_without_waiting_for_the_collector():
    drawn = []

    def arrange(scene):
        drawn.append(weakref.ref(scene.kitchen.scene))
        if len(drawn) == 1:
            raise NoRoomError("no room")
        return TASKS[LID].arrange(scene)

    gc.disable()
    try:
        sample_episode(dataclasses.replace(TASKS[LID], arrange=arrange), episode_id(LID))
        assert [reference() for reference in drawn] == [None] * 3
    finally:
        gc.enable()


def test_a_reset_frees_the_last_kitchen_without_waiting_for_the_collector():
    environment = started(LID, sensors=True)
    environment.step(SIMULATOR.expert(environment)())
    gc.collect()
    past = environment.episode
    references = [weakref.ref(each) for each in (past, past.world.contacts, past.kitchen.scene)]
    del past
    gc.disable()
    try:
        environment.reset(episode_id(LID, 1))
        assert [reference() for reference in references] == [None] * 3
    finally:
        gc.enable()
