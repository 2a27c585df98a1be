"""The interval of one success rate."""

from __future__ import annotations

import math
from statistics import NormalDist

_Z95 = NormalDist().inv_cdf(0.975)


def wilson95(successes: int, episodes: int) -> tuple[float, float]:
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
