"""The interval of one policy's success rate."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import NormalDist

_Z95 = NormalDist().inv_cdf(0.975)


def wilson95(successes: float, episodes: float) -> tuple[float, float]:
    """Wilson's 95% score interval. With no episodes it is (0, 1), since nothing is known."""
    if not 0 <= successes <= episodes:
        raise ValueError(f"{successes} successes cannot come from {episodes} episodes.")
    if episodes == 0:
        return 0.0, 1.0
    failures = episodes - successes
    centre = (successes + _Z95**2 / 2) / (episodes + _Z95**2)
    half_width = _Z95 * math.sqrt(successes * failures / episodes + _Z95**2 / 4) / (episodes + _Z95**2)
    # At the extremes the formula gives exactly 0 or 1, which rounding would miss.
    return centre - half_width if successes else 0.0, centre + half_width if failures else 1.0


def mean_rate(counts: Sequence[tuple[int, int]]) -> tuple[float, tuple[float, float]]:
    """The mean of several rates, each given as (successes, episodes), and its Wilson interval.

    Equal numbers of episodes give the pooled rate and interval. Otherwise the interval uses the effective sample size.
    """
    if len({episodes for _, episodes in counts}) == 1:
        successes, episodes = map(sum, zip(*counts, strict=True))
        return successes / episodes, wilson95(successes, episodes)
    rate = sum(successes / episodes for successes, episodes in counts) / len(counts)
    effective = len(counts) ** 2 / sum(1 / episodes for _, episodes in counts)
    return rate, wilson95(rate * effective, effective)


def unpaired_interval(a: tuple[int, int], b: tuple[int, int]) -> tuple[float, float]:
    """Newcombe's 95% interval for B's rate less A's, on starts of their own. Each is (successes, episodes)."""
    (rate_a, (low_a, high_a)), (rate_b, (low_b, high_b)) = mean_rate([a]), mean_rate([b])
    difference = rate_b - rate_a
    return (
        difference - math.hypot(rate_b - low_b, high_a - rate_a),
        difference + math.hypot(high_b - rate_b, rate_a - low_a),
    )
