"""The expert in RoboCasa's own scenes, and the reasons that its failures are given there."""

import numpy as np
import pytest

from benchmarks._episodes import episode, expert_actions, opened
from tests.needs import ROBOCASA
from trivet.contract.values import Action
from trivet.robocasa365.official.expert.twin import Twin
from trivet.robocasa365.rules import RULES
from trivet.runs.rollout.episode import TIMEOUT
from trivet.tasks.reasons import failure_reason

pytestmark = ROBOCASA

STOVE = episode("PickPlaceCounterToStove")


@pytest.fixture(scope="module")
def environment():
    with opened("robocasa", "raster", STOVE.task) as environment:
        yield environment


@pytest.mark.parametrize(
    ("task", "switched"), [("TurnOnMicrowave", True), ("TurnOnSinkFaucet", True), ("OpenDrawer", False)]
)
def test_it_pushes_and_pulls_and_both_rules_agree_on_every_step(environment, task, switched):
    expert_actions(environment, episode(task, 4))
    evidence = environment.evidence()
    assert (evidence.progress, evidence.measurements["disputed_steps"]) == (1.0, 0)
    assert evidence.nearest_m < 0.07
    assert [event.subject[-3:] for event in evidence.events if event.kind == "appliance"] == [" on"] * switched

    world = environment.watch.world
    planned, real = Twin(world).robot.world_from_grip, world.world_from_grip
    assert planned.position == pytest.approx(real.position, abs=0.002)
    assert planned.rotation == pytest.approx(real.rotation, abs=0.01)


def test_a_flaw_in_its_motion_is_named(environment):
    actions = np.array(expert_actions(environment, STOVE))
    (grasped,) = (event.step for event in environment.evidence().events if event.kind == "grasped")
    still, open_handed, dropping = np.zeros((3, 12)), actions[: grasped + 20].copy(), actions[: grasped + 60].copy()
    open_handed[:, 6] = dropping[grasped + 35 :, 6] = -1
    for flawed, reasons in [
        (still, ["never_reached"]),
        (open_handed, ["missed_grasp"]),
        (dropping, ["dropped", "misplaced"]),
    ]:
        environment.reset(STOVE)
        assert not any(environment.step(Action(values)) for values in flawed)
        assert failure_reason(TIMEOUT, environment.evidence().events, RULES[STOVE.task].stages) in reasons
