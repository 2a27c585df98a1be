"""The error rates of studies, by simulation. docs/reference/statistics.md gives what these print."""

import functools

import numpy as np
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

from trivet.reports.studies.robustness import robustness_alpha
from trivet.stats.intervals import unpaired_interval, wilson95
from trivet.stats.paired import PairCounts, paired_interval
from trivet.stats.selection import select

TASKS, ROUNDS = 10, 20


class Simulated:
    def __init__(self, rate, rng):
        self.rate, self.outcomes = rate, rng.random((ROUNDS, TASKS)) < rate
        self.played, self.is_dropped = 0, False

    @property
    def is_complete(self):
        return self.played == ROUNDS

    def successes(self, rounds):
        return int(self.outcomes[: min(rounds, self.played)].sum())

    def play(self, rounds):
        self.played = max(self.played, rounds)

    def play_against(self, rival, test):
        for number in range(ROUNDS):
            self.play(number + 1)
            if test.add_round(zip(rival.outcomes[number].tolist(), self.outcomes[number].tolist(), strict=True)):
                self.is_dropped = not self.is_complete
                return


def sweeps(rates, trials):
    rng = np.random.default_rng(0)
    for _ in range(trials):
        candidates = [Simulated(rate, rng) for rate in rates]
        yield candidates, select(candidates, ROUNDS), (rng.random((ROUNDS, TASKS)) < rates[-1]).sum()


def test_the_best_of_equals_scores_too_high_where_it_was_chosen_and_truly_on_fresh_starts():
    trials = list(sweeps([0.5] * 10, 300))
    chosen, fresh = np.transpose([(winner.successes(ROUNDS), again) for _, winner, again in trials])
    covered = [
        np.mean([low < 0.5 < high for low, high in (wilson95(each, 200) for each in counts)])
        for counts in (chosen, fresh)
    ]
    dropped = np.mean([candidates[0].is_dropped for candidates, _, _ in trials])
    print(f"Chosen {chosen.mean() / 200:.1%}, fresh {fresh.mean() / 200:.1%}, covered {covered}, dropped {dropped:.1%}")
    assert chosen.mean() / 200 > 0.54
    assert fresh.mean() / 200 == pytest.approx(0.5, abs=0.005)
    assert covered[0] < 0.85 < 0.92 < covered[1]
    assert dropped <= 0.025


@pytest.mark.parametrize("rates", [np.linspace(0.05, 0.6, 10), np.linspace(0.6, 0.05, 10)], ids=["rising", "falling"])
def test_a_sweep_saves_episodes_and_does_not_drop_the_best(rates):
    trials = list(sweeps(rates, 200))
    share = np.mean([each.played / ROUNDS for candidates, _, _ in trials for each in candidates])
    lost = np.mean([candidates[rates.argmax()].is_dropped for candidates, _, _ in trials])
    regret = np.mean([rates.max() - winner.rate for _, winner, _ in trials])
    print(f"Played {share:.0%}, dropped the best in {lost:.1%}, and chose {100 * regret:.1f} points below it")
    assert share < 0.65
    assert lost <= 0.025
    assert regret < 0.02


@pytest.mark.parametrize("redrawn", [0.3, 1.0])
def test_a_harmless_factor_is_seldom_called_harmful(redrawn):
    """Each of 36 variants plays that share of the plain run's 150 starts afresh, and repeats the rest."""
    upper_limit = functools.cache(
        lambda lost, won, alpha: paired_interval(PairCounts(150 - lost - won, lost, won), alpha)[1]
    )
    rng, calls = np.random.default_rng(0), []
    for _ in range(400):
        plain = rng.random(150) < 0.5
        variants = np.where(rng.random((36, 150)) < redrawn, rng.random((36, 150)) < 0.5, plain)
        counts = zip((plain & ~variants).sum(axis=1).tolist(), (~plain & variants).sum(axis=1).tolist(), strict=True)
        # An interval is slow to find, and only a lopsided count can exclude zero.
        lopsided = [(lost, won) for lost, won in counts if lost - won > 1.5 * (lost + won) ** 0.5]
        calls.append(
            [any(upper_limit(*each, alpha) < 0 for each in lopsided) for alpha in (robustness_alpha(36), 0.05)]
        )
    corrected, uncorrected = np.mean(calls, axis=0)
    print(f"Any false call in {corrected:.1%} of studies, or {uncorrected:.0%} without the correction")
    assert corrected <= 0.05 < 0.2 < uncorrected


@pytest.mark.parametrize(("a", "b"), [((5, 50), (20, 50)), ((0, 10), (0, 10)), ((30, 30), (7, 90))])
def test_the_unpaired_interval_is_newcombes(a, b):
    assert unpaired_interval(a, b) == pytest.approx(confint_proportions_2indep(*b, *a, method="newcomb"))
