"""Each test does all of a task but one thing, and that one thing is what the rules find missing."""

import mujoco
import numpy as np
import pytest

from tests.fallow.support import play, started, unmet
from trivet.contract.environment import EventKind, Outcome
from trivet.fallow.expert import scripts
from trivet.fallow.expert.baseline import expert_steps
from trivet.fallow.expert.waypoints import WaypointFollower, aimed
from trivet.fallow.tasks.lid import LID, SAUCEPAN
from trivet.fallow.tasks.pan import PAN
from trivet.sim.pose import Pose
from trivet.tasks.reasons import failure_reason


def attempt(environment, steps=None):
    """The reason that a run would give for the expert's failure."""
    verdict = play(environment, steps or expert_steps(environment))
    assert verdict.outcome is Outcome.POLICY_FAILURE
    return failure_reason(verdict, environment.evidence().events, environment.task.stages)


def skip(hand, *arguments, **keywords):
    return hand.wait(0)


def lid_ajar():
    """The lid lies on the saucepan, 15 mm to the left of its seat."""
    environment = started("lid")
    world = environment.world
    seat = world.pose("saucepan").apply((0, 0, SAUCEPAN.cavity.rim_m))
    world.data.joint("lid").qpos[:3] = seat + np.array([0, 0.015, 0])
    mujoco.mj_kinematics(world.model, world.data)
    return environment, WaypointFollower(world), seat + LID.design.grasps[0].position_m


def test_pushing_with_one_finger_is_no_grasp():
    environment, hand, knob = lid_ajar()
    for waypoint in ((0, 0.015, 0.06), (0, 0.015, 0), (0, -0.024, 0), (0, 0, 0), (0, 0, 0.06)):
        assert play(environment, hand.move(aimed(knob + waypoint))) is None
    assert play(environment, hand.wait(1.5)) is None
    assert sorted(environment.evidence().series["pad_force_n"].max(axis=0) > 0.1) == [False, True]
    assert environment.task.placement().holds(environment.world)
    assert {"grasped", "lifted"} <= unmet(environment)


def test_sliding_it_home_between_both_fingers_is_no_lift():
    environment, hand, knob = lid_ajar()
    for motion in (hand.grasp(aimed(knob + np.array([0, 0.015, 0]))), hand.move(aimed(knob)), hand.let_go()):
        assert play(environment, motion) is None
    assert play(environment, hand.wait(1.5)) is None
    assert environment.task.placement().holds(environment.world)
    assert "grasped" not in unmet(environment)
    assert "lifted" in unmet(environment)


@pytest.mark.parametrize(("lift_m", "succeeds"), [(0.027, False), (0.036, True)])
def test_a_lift_is_3_cm(lift_m, succeeds):
    environment = started("pan")
    world, hand = environment.world, WaypointFollower(environment.world)

    def carry_low():
        yield from scripts._pick_up(hand, PAN, lift_m)
        on_trivet = Pose.at(world.pose("trivet").apply((0, 0, 0.014)), world.pose("pan").yaw_rad)
        yield from hand.put_down("pan", on_trivet, from_height_m=0.012)
        yield from hand.let_go()
        yield from hand.wait(1.5)

    assert (play(environment, carry_low()) is not None) == succeeds
    assert environment.task.placement().holds(environment.world)


def test_never_letting_go(monkeypatch):
    monkeypatch.setattr(WaypointFollower, "let_go", skip)
    environment = started("lid")
    assert attempt(environment) == "timeout"
    assert unmet(environment) == {"released", "rested"}


def test_letting_go_in_the_air_is_a_drop(monkeypatch):
    monkeypatch.setattr(WaypointFollower, "put_down", skip)
    assert attempt(started("lid")) == "dropped"


def test_putting_the_pan_back_on_the_hob(monkeypatch):
    put_down = WaypointFollower.put_down
    environment = started("pan")
    start = environment.world.pose("pan")
    monkeypatch.setattr(WaypointFollower, "put_down", lambda hand, body, at: put_down(hand, body, start))
    assert attempt(environment) == "misplaced"
    assert unmet(environment) == {"placed", "rested"}


def test_closing_on_air_is_a_missed_grasp(monkeypatch):
    grasp = WaypointFollower.grasp
    monkeypatch.setattr(WaypointFollower, "grasp", lambda hand, at, standoff_m: grasp(hand, at.shifted((0, 0, 0.035))))
    monkeypatch.setattr(scripts, "_put_on", skip)
    assert attempt(started("lid")) == "missed_grasp"


def test_taking_the_saucepan_is_the_wrong_object(monkeypatch):
    pick_up = scripts._pick_up
    monkeypatch.setattr(scripts, "_pick_up", lambda hand, *_, **__: pick_up(hand, SAUCEPAN, 0.0))
    monkeypatch.setattr(scripts, "_put_on", skip)
    assert attempt(started("lid")) == "wrong_object"


def test_leaving_the_drawer_open(monkeypatch):
    slide = scripts._slide_drawer
    monkeypatch.setattr(scripts, "_slide_drawer", lambda hand, to_m: slide(hand, max(to_m, 0.02)))
    environment = started("drawer")
    assert attempt(environment) == "step_undone"
    assert unmet(environment) == {"closed_drawer"}


def test_spilling_too_much():
    environment = started("pour")
    pouring, receiver = environment.task.pouring, environment.world.data.joint("receiver")

    def with_the_crock_away_at_first():
        steps = expert_steps(environment)
        while not pouring.packets:
            yield next(steps)
        receiver.qpos[1] += 0.3
        while pouring.spilled_kg < 0.006:
            yield next(steps)
        receiver.qpos[1] -= 0.3
        yield from steps

    assert attempt(environment, with_the_crock_away_at_first()) == "step_undone"
    assert unmet(environment) == {"little_spilled", "poured"}


@pytest.mark.parametrize("poured_kg", [0.12, 0.27])
def test_pouring_too_little_or_too_much(monkeypatch, poured_kg):
    monkeypatch.setattr(scripts, "_POURED_KG", poured_kg)
    environment = started("pour")
    assert attempt(environment) == "step_undone"
    assert unmet(environment) == {"right_amount", "poured"}


def test_tipping_a_crock_with_water_in_it_is_a_simulator_failure():
    environment = started("pour")
    steps = expert_steps(environment)
    while not environment.task.pouring.delivered_kg:
        assert environment.step(next(steps)) is None
    environment.world.data.joint("receiver").qvel[2:4] = 0.6, 4
    verdict = play(environment, steps)
    assert (verdict.outcome, verdict.reason) == (Outcome.SIMULATOR_FAILURE, "unsupported_liquid")


def test_never_switching_the_oven_on(monkeypatch):
    monkeypatch.setattr(scripts, "_press_button", skip)
    environment = started("oven")
    assert attempt(environment) == "step_undone"
    assert unmet(environment) == {"powered", "heating"}


def test_switching_on_an_open_empty_oven_heats_nothing(monkeypatch):
    environment = started("oven")
    hand = WaypointFollower(environment.world)
    assert play(environment, scripts._turn_dial(hand, environment.task)) is None
    assert play(environment, scripts._press_button(hand)) is None
    assert {"set_dial", "powered"}.isdisjoint(unmet(environment))
    assert {"placed", "closed_door", "heating"} <= unmet(environment)
    changes = [event.subject for event in environment.evidence().events if event.kind is EventKind.APPLIANCE]
    assert changes[-2:] == [f"dial {environment.task.asked_c}", "power on"]
