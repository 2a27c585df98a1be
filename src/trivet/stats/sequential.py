"""Two policies on the same starts, with the freedom to stop after any round.

A gambler starts with 1 and stakes a fixed share of their wealth on B in every pair. If B is no better, the chance that
they ever hold `k` is at most `1 / k` (Ville's inequality). Averaging over many shares keeps that guarantee and needs no
tuning. A second gambler backs A, so each must reach `2 / alpha`.

A round is one pair from every task. Tasks may differ in which policy they favour: a round's expected gain is a product
over tasks, which is at most what it would be if each had the mean difference. The guarantee is therefore about the mean
over tasks, and holds only at the ends of rounds.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np
from scipy import optimize

from trivet.stats.paired import PairCounts

_STAKES = (np.arange(50) + 0.5) / 50

Decision = Literal["better", "worse"]
"""B, against A."""


class SequentialTest:
    """Decides whether B's mean success rate differs from A's. Its chance of a false call, ever, is at most `alpha`."""

    def __init__(self, alpha: float = 0.05, *, only_if_worse: bool = False, least_rounds: int = 0) -> None:
        """With `only_if_worse` it never calls B better. It makes no call before `least_rounds`."""
        self.alpha, self._only_if_worse, self._rounds_to_wait = alpha, only_if_worse, least_rounds
        self.counts = PairCounts()
        self.decision: Decision | None = None

    def add_round(self, successes: Iterable[tuple[bool, bool]]) -> Decision | None:
        """Take (A succeeded, B succeeded) for one new start of every task, and return the decision if there is one.

        Give rounds in an order fixed beforehand. Successes end sooner, so the order of finishing would bias the test.
        """
        if self.decision is not None:
            raise ValueError("The test has already decided.")
        self.counts += PairCounts.of(successes)
        self._rounds_to_wait -= 1
        if self._rounds_to_wait > 0:
            return None
        threshold = math.log(2 / self.alpha)
        if not self._only_if_worse and _log_wealth(self.counts, 0.0) >= threshold:
            self.decision = "better"
        elif _log_wealth(self.counts.swapped(), 0.0) >= threshold:
            self.decision = "worse"
        return self.decision

    @property
    def interval(self) -> tuple[float, float]:
        return confidence_sequence(self.counts, self.alpha)


def confidence_sequence(counts: PairCounts, alpha: float = 0.05) -> tuple[float, float]:
    """An interval for B's rate less A's that holds after every round at once, so also wherever one chose to stop."""
    return _lower_limit(counts, alpha / 2), -_lower_limit(counts.swapped(), alpha / 2)


def anytime_p_value(counts: PairCounts) -> float:
    """The two-sided p-value of equal mean rates, valid wherever one chose to stop."""
    return min(1.0, 2 * math.exp(-max(_log_wealth(counts, 0.0), _log_wealth(counts.swapped(), 0.0))))


def _lower_limit(counts: PairCounts, tail: float) -> float:
    def excess(difference: float) -> float:
        return _log_wealth(counts, difference) + math.log(tail)

    lowest = -1 + 1e-9
    return float(optimize.brentq(excess, lowest, 1.0, xtol=1e-9)) if excess(lowest) > 0 else -1.0


def _log_wealth(counts: PairCounts, difference: float) -> float:
    """The wealth from backing B at odds that are fair if B's rate less A's is `difference`."""
    payout = 1 / (1 + difference)
    by_stake = (
        counts.only_b * np.log1p(_STAKES * (2 * payout - 1))
        + (counts.both + counts.neither) * np.log1p(_STAKES * (payout - 1))
        + counts.only_a * np.log1p(-_STAKES)
    )
    return float(np.logaddexp.reduce(by_stake)) - math.log(len(_STAKES))
