"""The measures and the policies with which the two simulators are compared."""

import json

import numpy as np
import pytest

from benchmarks._ladder import ATOMIC, BLIND, Trial, _play
from benchmarks.agreement import agreement, intervals, mmrv
from benchmarks.floors import chance_of_such_a_lead
from trivet.robocasa365.builtin.simulator import FLOORS_FILE
from trivet.runs.planning.plan import make_plan


def test_mmrv_is_the_mean_of_each_policys_worst_misordered_gap():
    true = np.array([0.9, 0.6, 0.5, 0.1])
    assert mmrv(true / 2, true) == 0
    assert mmrv(np.array([0.9, 0.4, 0.5, 0.1]), true) == pytest.approx((0.1 + 0.1) / 4)
    assert mmrv(-true, true) == pytest.approx((0.8 + 0.5 + 0.4 + 0.8) / 4)


def test_a_simulator_that_ranks_at_random_is_told_from_one_that_ranks_alike():
    rng, rates = np.random.default_rng(0), np.linspace(0.05, 0.95, 8)[:, None, None]
    official, alike = (rng.random((8, 18, 10)) < rates for _ in range(2))
    (least_r, _), (_, most_mmrv) = intervals(alike, official)
    assert least_r > 0.9 and most_mmrv < 0.1
    r, violation = agreement(alike[[3, 7, 0, 5, 1, 6, 2, 4]], official)
    assert r < 0.5 and violation > 0.3


def test_a_floor_that_is_clearly_above_the_official_one_is_caught():
    assert chance_of_such_a_lead((14, 20), (3, 12)) < 0.05 < chance_of_such_a_lead((6, 20), (3, 12))


def test_an_error_of_pose_reaches_the_expert():
    played = {each: _play(Trial("builtin", each, "TurnOnMicrowave", 1))[1] for each in ("expert", "pose error 40 mm")}
    assert played == {"expert": True, "pose error 40 mm": False}


def test_a_run_records_the_best_blind_score_only_under_the_protocol_that_it_was_measured_in():
    stored = json.loads(FLOORS_FILE.read_text())
    assert all(stored[task].keys() == BLIND.keys() for task in ATOMIC)
    best = max(won / played for won, played in stored["CloseFridge"].values())
    assert make_plan("robocasa365").floor("CloseFridge") == best > 0
    for options in ({"split": "target"}, {"max_steps": 5}, {"sim": "robocasa", "policy": "zero"}):
        assert make_plan("robocasa365", **options).floor("CloseFridge") is None
