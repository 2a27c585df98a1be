"""Two policies on the same starts, with the number of pairs fixed beforehand."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special
from typing_extensions import Self

_QUANTILES = (np.arange(1000) + 0.5) / 1000


@dataclass(frozen=True)
class PairCounts:
    """The pairs of episodes, by which of policies A and B succeeded."""

    both: int = 0
    only_a: int = 0
    only_b: int = 0
    neither: int = 0

    @classmethod
    def of(cls, successes: Iterable[tuple[bool, bool]]) -> Self:
        """Count pairs of (A succeeded, B succeeded)."""
        counts = Counter(successes)
        return cls(counts[True, True], counts[True, False], counts[False, True], counts[False, False])

    def __add__(self, other: PairCounts) -> PairCounts:
        return PairCounts(
            self.both + other.both, self.only_a + other.only_a, self.only_b + other.only_b, self.neither + other.neither
        )

    def swapped(self) -> PairCounts:
        return PairCounts(self.both, self.only_b, self.only_a, self.neither)

    @property
    def pairs(self) -> int:
        return self.both + self.only_a + self.only_b + self.neither

    @property
    def disagreements(self) -> int:
        return self.only_a + self.only_b

    @property
    def difference(self) -> float:
        """B's success rate less A's."""
        return (self.only_b - self.only_a) / self.pairs if self.pairs else 0.0


def mcnemar_exact(counts: PairCounts) -> float:
    """The two-sided p-value of equal success rates. It is 1 when no pair disagrees."""
    if counts.only_a == counts.only_b:
        return 1.0
    return min(1.0, 2 * float(special.bdtr(min(counts.only_a, counts.only_b), counts.disagreements, 0.5)))


def paired_interval(counts: PairCounts, alpha: float = 0.05) -> tuple[float, float]:
    """Fay and Lumbard's (2021) interval for B's rate less A's.

    It excludes zero exactly when `mcnemar_exact` is below `alpha`.
    """
    return _lower_limit(counts, alpha / 2), -_lower_limit(counts.swapped(), alpha / 2)


def _lower_limit(counts: PairCounts, tail: float) -> float:
    """The difference is `share * (2 * wins - 1)`, for the share of pairs that disagree and B's part of those.

    The limit is a quantile of that product, when each factor follows the beta distribution behind its own exact
    (Clopper-Pearson) limit, taken on the side that makes the product lower.
    """
    disagree, agree = counts.disagreements, counts.both + counts.neither
    if counts.only_b == 0:
        return -float(special.betaincinv(disagree + 1, agree, 1 - tail)) if agree else -1.0

    wins = (counts.only_b, counts.only_a + 1)
    if special.betainc(*wins, 0.5) < tail:
        bracket, shares = (0.0, 1.0), special.betaincinv(disagree, agree + 1, _QUANTILES)
    else:
        bracket, shares = (-1.0, 0.0), special.betaincinv(disagree + 1, agree, _QUANTILES) if agree else np.ones(1)

    def excess_below(difference: float) -> float:
        return float(special.betainc(*wins, np.clip((1 + difference / shares) / 2, 0, 1)).mean()) - tail

    return float(optimize.brentq(excess_below, *bracket, xtol=1e-9))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given. Calling those below alpha errs anywhere with chance below alpha."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0).tolist()
