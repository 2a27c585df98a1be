"""The search alone, many times over, on simulated policies whose true rates are known."""

import numpy as np
import pytest

from trivet.stats.intervals import wilson95
from trivet.workflows.doctor.confirmation import ALPHA, Confirmation
from trivet.workflows.doctor.estimates import Attempt, Prior
from trivet.workflows.doctor.search import DECLARED, Search

CORRECT, HALVED, LOST = 0.0, 0.7, 1.8
"""How much further a signature leaves the hand, in logs. They give about 45%, 18% and 1% of successes."""


def searched(misses, seed, *, budget=280, priors=None, tasks=1, measures=True, rounds=None):
    """`misses` has the declaration's first. Episodes differ in difficulty, and each attempt has its own luck."""
    rng = np.random.default_rng(seed)
    difficulties = rng.normal(0, 0.4, 1000)

    def play(requests):
        if rounds is not None:
            rounds.append(list(requests))
        logs = [misses[signature] + difficulties[episode] for signature, episode in requests]
        distances_m = (0.035 * np.exp(rng.normal(logs, 0.7))).tolist()
        if not measures:
            return [Attempt(float(each < 0.032), each < 0.032) for each in distances_m]
        return [Attempt(1.0 if each < 0.032 else (each < 0.07) / 3, each < 0.032, each) for each in distances_m]

    priors = priors or [Prior(str(number)) for number in range(1, len(misses))]
    search = Search(play([(DECLARED, episode) for episode in range(12)]), priors, tasks, play)
    search.run(budget)
    return search


def test_a_correct_policy_is_seldom_accused_though_no_change_harms_it_and_the_statistics_mislead():
    priors = [Prior(str(number), gain=0.25) for number in range(20)]
    searches = [searched([CORRECT] * 21, seed, priors=priors) for seed in range(150)]
    assert sum(bool(each.tests) for each in searches) > 75, "luck should bring many a change to its test"
    assert wilson95(sum(each.best != DECLARED for each in searches), 150)[1] < ALPHA


def test_tests_that_go_on_for_as_long_as_they_like_stay_within_alpha_together():
    rng, attempts, accused = np.random.default_rng(0), [Attempt(0.0, False), Attempt(1.0, True)], 0
    for _ in range(200):
        tests = [Confirmation(earlier_tests) for earlier_tests in range(3)]
        for first in range(0, 40, 4):
            for test in (each for each in tests if not each.passed):
                declared, changed = ([attempts[won] for won in row] for row in rng.integers(2, size=(2, 4)))
                test.add_round(range(first, first + 4), declared, changed)
        accused += any(test.passed for test in tests)
    assert 0 < accused < ALPHA * 200


@pytest.mark.parametrize(("earlier_tests", "wins"), [(0, 7), (1, 9), (2, 11)])
def test_each_further_test_needs_more_wins(earlier_tests, wins):
    test, lost, won = Confirmation(earlier_tests), Attempt(0.0, False), Attempt(1.0, True)
    for episode in range(wins):
        assert not test.passed
        test.add_round([episode], [lost], [won])
    assert test.passed


def test_coming_nearer_is_not_enough_to_be_named():
    far, near = Attempt(0.0, False, 0.9), Attempt(0.0, False, 0.01)
    search = Search([far] * 12, [Prior("flailing")], 1, lambda asked: [near if each else far for each, _ in asked])
    search.run(100)
    assert (list(search.tests), search.best) == ([1], DECLARED)


@pytest.mark.parametrize(("fault", "measures", "least"), [(LOST, True, 27), (LOST, False, 24), (HALVED, True, 21)])
def test_the_cure_of_an_unreliable_policy_is_usually_found(fault, measures, least):
    misses = [fault, *[fault] * 6, CORRECT, *[fault + 0.7] * 13]
    assert sum(searched(misses, seed, measures=measures).best == 7 for seed in range(30)) >= least


def test_a_cure_that_fails_its_first_episodes_is_not_ruled_out():
    lost, won = Attempt(0.0, False), Attempt(1.0, True)

    def play(requests):
        return [won if (episode >= 1 if change else episode % 2 == 1) else lost for change, episode in requests]

    search = Search(play([(DECLARED, episode) for episode in range(12)]), [Prior("cure")], 1, play)
    search.run(280)
    assert search.best == 1


FLIPS = [Prior(flip, only_camera=camera) for camera in (None, "wrist", "scene") for flip in "vhr"]


@pytest.mark.parametrize(
    ("misses", "expected"),
    [
        pytest.param([LOST, CORRECT, LOST, LOST, CORRECT, *[LOST] * 5], 1, id="one does as well as all"),
        pytest.param([LOST, LOST, LOST, LOST, CORRECT, *[LOST] * 5], 4, id="only one is flipped"),
        pytest.param([CORRECT, *[LOST] * 6, *[-0.7] * 3], DECLARED, id="any flip of one helps"),
    ],
)
def test_a_flip_of_one_camera_is_named_only_where_nothing_else_explains_it(misses, expected):
    assert sum(searched(misses, seed, priors=FLIPS).best == expected for seed in range(20)) >= 18


@pytest.mark.parametrize("seed", range(20))
def test_the_budget_holds_and_tests_take_only_new_episodes_in_whole_sets_of_tasks(seed):
    rng, rounds = np.random.default_rng(seed), []
    budget, tasks = int(rng.integers(200)), int(rng.integers(1, 6))
    search = searched([LOST, *rng.uniform(0, 2, rng.integers(12))], seed, budget=budget, tasks=tasks, rounds=rounds)
    asked = [request for each in rounds for request in each]
    assert len(set(asked)) == len(asked) == 12 + search.spent <= 12 + budget
    for change, test in search.tests.items():
        assert len(set(np.bincount([episode % tasks for episode in test.pairs], minlength=tasks))) == 1
        for episode in test.pairs:
            first = next(each for each in rounds if any(number == episode for _, number in each))
            assert {signature for signature, number in first if number == episode} == {DECLARED, change}
