"""Trivet's success rules against RoboCasa's own code, in RoboCasa's scenes."""

import contextlib
import os

import numpy as np
import pytest

from tests.needs import ROBOCASA, ROBOCASA_PYTHON
from tests.robocasa365.official import posing
from trivet.kitchen import controls
from trivet.processes.child import ChildProcess
from trivet.robocasa365.official.process import child_environment
from trivet.robocasa365.rules import RULES
from trivet.tasks.conditions.objects import In
from trivet.tasks.conditions.robot import Away

pytestmark = ROBOCASA

SEEDS = range(1, 1 + int(os.environ.get("TRIVET_OFFICIAL_SEEDS", "1")))
REMEMBERED = {"RinseSinkBasin", "StirVegetables", "TurnOnElectricKettle", "WashLettuce"}
"""Once these are done, nothing undoes them. Their limits are crossed on the way there."""


@pytest.fixture(scope="module")
def child():
    with contextlib.closing(
        ChildProcess(ROBOCASA_PYTHON, posing.TARGET, environment=child_environment("disable"))
    ) as child:
        yield child


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("task", sorted(RULES))
def test_the_task_steps_and_both_rules_agree_on_either_side_of_each_limit(child, task, seed):
    poser = posing.Poser(child, task, seed)
    reply = child.call("step", action=np.zeros(12))
    assert (reply["success"], reply["unstable"]) == (False, False)
    is_solved = poser.compare()
    assert poser.disputes == []
    assert is_solved
    assert poser.limits or task in REMEMBERED


@pytest.mark.parametrize(
    ("task", "owner", "name", "loosened"),
    [
        ("TurnOnSinkFaucet", controls, "RUNS_FROM_RAD", 0.398),
        ("ArrangeTea", Away.__init__.__wrapped__, "__defaults__", (0.248,)),
        ("PickPlaceToasterToCounter", In.__init__.__wrapped__, "__defaults__", (0.087,)),
    ],
)
def test_a_limit_that_is_slightly_wrong_is_caught(child, monkeypatch, task, owner, name, loosened):
    monkeypatch.setattr(owner, name, loosened)
    poser = posing.Poser(child, task, 1)
    poser.compare()
    assert poser.disputes
