import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.fallow.support import TASKS, play, solved, started
from trivet.contract.environment import EventKind, Outcome
from trivet.fallow.expert import baseline
from trivet.fallow.expert.waypoints import WaypointFollower, aimed
from trivet.fallow.station.kitchen import on_worktop


@pytest.mark.parametrize("task", TASKS)
def test_the_expert_completes_every_stage_cleanly(task):
    environment, verdict, _ = solved(task)
    evidence = environment.evidence()
    assert verdict.outcome is Outcome.SUCCESS
    assert [event.subject for event in evidence.events if event.kind is EventKind.STAGE] == [
        stage.name for stage in environment.task.stages
    ]
    mishaps = {EventKind.COLLISION, EventKind.DROPPED, EventKind.MISSED_GRASP, EventKind.WRONG_OBJECT}
    assert not mishaps & {event.kind for event in evidence.events}
    assert evidence.measurements["peak_tracking_error_m"] < 0.01


@pytest.mark.parametrize("task", TASKS)
def test_its_actions_alone_repeat_the_episode(task):
    """So it moved nothing, attached nothing and switched nothing by any other means."""
    original, verdict, actions = solved(task)
    repeat = started(task)
    assert play(repeat, actions) == verdict
    assert repeat.evidence().final_hash == original.evidence().final_hash
    assert (repeat.world.model.nu, repeat.world.model.neq) == (
        9,
        1,
    )  # The arm's drives, and the link between its fingers.


@pytest.mark.parametrize("task", TASKS)
def test_its_waypoints_keep_within_the_command_limits(task):
    poses = np.array([action.values[:7] for action in solved(task)[2]])
    rotations = Rotation.from_quat(poses[:, 3:])
    assert np.linalg.norm(np.diff(poses[:, :3], axis=0), axis=1).max() <= 0.15 * 0.05
    assert (rotations[1:] * rotations[:-1].inv()).magnitude().max() <= 0.6 * 0.05


def test_each_finger_presses_with_70_newtons():
    environment = solved("lid")[0]
    forces = environment.evidence().series["pad_force_n"]
    assert np.median(forces[forces > 1]) == pytest.approx(70, abs=1.5)
    assert environment.world.model.actuator_forcerange[7:].tolist() == [[-70, 70]] * 2


@pytest.mark.parametrize(("depth_m", "reason"), [(0.03, "incomplete"), (0.055, "tracking")])
def test_it_aborts_more_than_5_cm_from_a_waypoint(monkeypatch, depth_m, reason):
    def press_into_the_worktop(hand, task):
        yield from hand.move(aimed(on_worktop(0.47, -0.35, 0.03)))
        yield from hand.move(aimed(on_worktop(0.47, -0.35, -depth_m)))

    monkeypatch.setitem(baseline._SCRIPTS, "lid", press_into_the_worktop)
    environment = started("lid")
    verdict = play(environment, baseline.expert_steps(environment))
    assert (verdict.outcome, verdict.reason) == (Outcome.POLICY_FAILURE, reason)
    assert (EventKind.COLLISION, "worktop") in [(event.kind, event.subject) for event in environment.evidence().events]


def test_the_pan_cools_and_warms_the_fingers_only_while_they_hold_it():
    evidence = solved("pan")[0].evidence()
    body, _, fingers = evidence.series["temperature_c"].T
    first_touch = np.flatnonzero(evidence.series["contact_force_n"])[0]
    assert (np.diff(body) < 0).all()
    assert np.ptp(fingers[:first_touch]) == 0
    assert fingers.max() > fingers[0] + 1
    assert fingers[-1] < fingers.max()
    assert evidence.final_state["task"]["heat"]["energy_j"]["relative_error"] < 1e-9


def test_the_ledgers_of_a_whole_pour_close_and_the_vessels_change_weight():
    environment = solved("pour")[0]
    evidence = environment.evidence()
    water, drawn = evidence.final_state["task"]["water"], evidence.configuration
    assert evidence.series["water_g"].sum(axis=1) == pytest.approx(1000 * drawn["fill_kg"], rel=1e-9)
    assert water["enthalpy_j"]["relative_error"] < 1e-9
    assert water["momentum"]["transfers"] > 10
    assert max(water["momentum"]["worst_linear_n_s"], water["momentum"]["worst_angular_n_m_s"]) < 1e-9
    weight_n = 9.81 * (drawn["objects"]["jug"]["mass_kg"] + water["jug"]["water_kg"])
    assert environment.world.pressing_on("jug") == pytest.approx({"worktop": weight_n}, rel=0.01)


def test_a_sleeping_body_wakes_when_it_is_pushed():
    environment = started("lid")
    world, hand = environment.world, WaypointFollower(environment.world)
    start = world.pose("saucepan").position
    play(environment, hand.move(aimed(start + np.array([0, 0, 0.14]))))
    assert not world.pressing_on("saucepan")
    hand.opening = 0
    play(environment, hand.shift((0, 0, -0.08)))
    play(environment, hand.shift((0.11, 0, 0)))
    assert world.pose("saucepan").position[0] > start[0] + 0.02
    assert "worktop" in world.pressing_on("saucepan")
