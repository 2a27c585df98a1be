"""What the six tasks with a memory count, and what they do not. Scenes are posed, and the memory is shown each pose."""

import math

import mujoco
import numpy as np
import pytest

from tests.robocasa365.builtin.probes import pose_of, rest_against, shift, thing, touching
from tests.robocasa365.builtin.support import shift_robot, started, teleport, wake
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Stove
from trivet.kitchen.fixtures.toaster import Toaster
from trivet.robots.panda import FINGERS
from trivet.sim.pose import Pose


def posed(task):
    episode = started(task).episode
    wake(episode)
    return episode


def remember(episode, steps=1):
    mujoco.mj_forward(episode.model, episode.data)
    for _ in range(steps):
        for memory in episode.remembering:
            memory.update(episode.world)


def put_finger_on(episode, key, opening_m=0.02):
    for finger, side in zip(FINGERS, (1, -1), strict=True):
        episode.world.set_joint(finger, side * opening_m)
    mujoco.mj_forward(episode.model, episode.data)
    point = pose_of(episode, key).apply(thing(episode, key).shape.grasps[0].position_m)
    shift_robot(episode, point - episode.data.geom("left_pad").xpos)
    assert touching(episode, key, "hand")


def test_toast_counts_only_if_it_was_in_the_slot_while_the_toaster_was_on():
    episode = posed("GetToastedBread")
    toaster, toasted, (waited,) = episode.kitchen.one(Toaster), episode.goal.success[0], episode.goal.strict

    def after(lift_m, on):
        shift(episode, [1], (0, 0, lift_m))
        toaster.memory["on"] = on
        remember(episode)
        return toasted.holds(episode.world), waited.holds(episode.world)

    assert after(-0.001, on=False) == (False, False)
    assert after(0.01, on=True) == (False, False)
    assert after(-0.01, on=True) == (True, False)
    assert after(0.01, on=False) == (True, False)
    assert after(-0.01, on=False) == (True, True)


@pytest.mark.parametrize(
    ("lever_rad", "spout_deg", "rinsed"),
    [(0.41, -31, [0]), (0.41, -29, [1]), (0.41, 29, [1]), (0.41, 31, [2]), (0.39, 31, []), (0.39, 0, [])],
)
def test_a_sector_is_rinsed_while_the_water_runs_over_it(lever_rad, spout_deg, rinsed):
    episode = posed("RinseSinkBasin")
    episode.world.set_joint("sink_lever", lever_rad)
    episode.world.set_joint("sink_spout", math.radians(spout_deg))
    remember(episode)
    episode.world.set_joint("sink_lever", 0.0)
    remember(episode)
    assert [place for place, each in enumerate(episode.goal.success) if each.holds(episode.world)] == rinsed


@pytest.mark.parametrize(
    ("stride_m", "strokes", "fault", "scrubbed"),
    [
        (0.026, 5, None, True),
        (0.024, 5, None, False),
        (0.04, 4, None, False),
        (0.019, 8, None, False),
        (0.026, 5, "in the air", False),
        (0.026, 5, "wide open", False),
        (0.026, 5, "not touched", False),
    ],
)
def test_scrubbing_needs_a_grasped_sponge_on_the_board_at_five_spread_points(stride_m, strokes, fault, scrubbed):
    episode = posed("ScrubCuttingBoard")
    for stroke in range(strokes):
        rest_against(episode, 0, "cutting_board", pose_of(episode, 1).advanced((stroke * stride_m - 0.07, 0, 0)))
        shift(episode, [0], (0, 0, 0.01 * (fault == "in the air")))
        if fault != "not touched":
            put_finger_on(episode, 0, 0.036 if fault == "wide open" else 0.034)
        remember(episode)
    assert episode.goal.success[0].holds(episode.world) == scrubbed


@pytest.mark.parametrize(
    "fault", [None, "too few", "too slow", "one lies still", "second touched", "not grasped", "unlit", "one in the air"]
)
def test_stirring_needs_both_vegetables_moving_in_the_heated_pot(fault):
    episode = posed("StirVegetables")
    pot, touched = thing(episode, "pot"), int(fault == "second touched")
    floor = pot.floor_at(pose_of(episode, "pot"))
    for key, y in enumerate((-0.055, 0.055)):
        teleport(
            episode, thing(episode, key).name, floor.advanced((0, y, thing(episode, key).shape.size_m[2] / 2 - 0.002))
        )
    blade_down = Pose.at(pose_of(episode, touched).position + np.array([0, 0, 0.12]), floor.yaw_rad + math.pi / 2)
    teleport(episode, "spatula", blade_down.turned(blade_down.rotation[:, 1] * -math.pi / 2))
    assert (touching(episode, 0, "spatula"), touching(episode, 1, "spatula")) == (not touched, touched)
    for burner in episode.kitchen.one(Stove).burners if fault == "unlit" else ():
        episode.world.set_joint(burner.knob.name, 0.0)
    if fault == "one in the air":
        shift(episode, [1], (0, 0, 0.15))
    for _ in range(5 if fault == "too few" else 6):
        step = floor.rotation[:, 0] * (0.00049 if fault == "too slow" else 0.00051)
        shift(episode, [0, 2] if fault == "one lies still" else [0, 1, 2], step)
        if fault != "not grasped":
            put_finger_on(episode, 2)
        remember(episode)
    assert episode.solved() == (fault is None)


def test_lettuce_is_washed_after_25_steps_under_running_water_in_all():
    episode = posed("WashLettuce")
    outlet = episode.kitchen.one(Sink).outlet(episode.world)
    radius_m = math.hypot(*thing(episode, 0).shape.size_m[:2]) / 2

    def hold(steps, aside=0.98, below_m=0.001, lever_rad=0.41):
        episode.world.set_joint("sink_lever", lever_rad)
        teleport(episode, "lettuce", Pose.at(outlet + np.array([aside * radius_m, 0, -below_m])))
        remember(episode, steps)
        return episode.solved()

    assert not any([hold(24), hold(30, aside=1.02), hold(30, below_m=-0.001), hold(30, lever_rad=0.39)])
    assert hold(1)


def test_one_touch_of_the_vegetable_spoils_the_transfer_for_good():
    episode = posed("PanTransfer")
    untouched = episode.goal.success[-1]
    put_finger_on(episode, 0)
    remember(episode)
    assert untouched.holds(episode.world)
    put_finger_on(episode, episode.items[1].name)
    remember(episode)
    shift_robot(episode, (0, 0, 5))
    remember(episode)
    assert not untouched.holds(episode.world)


def test_memory_is_in_the_recorded_state_and_a_reset_clears_it():
    environment = started("WashLettuce")
    before = environment.evidence()
    environment.episode.remembering[0].memory["steps"] = 7
    after = environment.evidence()
    assert (after.initial_state["memory"]["task_0"], after.final_state["memory"]["task_0"]) == (
        {"steps": 0},
        {"steps": 7},
    )
    assert after.final_hash != before.final_hash
    environment.reset(environment.episode.id)
    assert environment.evidence().final_hash == before.final_hash
