"""The test that a change must pass to be named."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from trivet.stats.paired import PairCounts
from trivet.stats.sequential import anytime_p_value
from trivet.workflows.doctor.estimates import Attempt

ALPHA = 0.05
"""The chance of naming any change that does not help."""
CLEAR_GAIN = 0.1
"""The least gain in mean progress that counts."""
_FIRST_SHARE = 2 / 3


@dataclass
class Confirmation:
    """A sequential sign test of one change against the declaration, on episodes that nothing had played before.

    If the change gets further no more often than it gets less far, then the chance that it ever passes is at most its
    share of `ALPHA`, however the search chooses when to go on. The shares add up to less than 1.

    Only progress counts: a policy that flails comes near to things too.
    """

    earlier_tests: int
    pairs: dict[int, tuple[Attempt, Attempt]] = field(default_factory=dict)
    """By episode: as declared, and as changed."""
    p_value: float = 1.0
    """One-sided, and divided by the share."""
    gain: float = 0.0

    def add_round(self, episodes: Sequence[int], declared: Sequence[Attempt], changed: Sequence[Attempt]) -> None:
        self.pairs.update(zip(episodes, zip(declared, changed, strict=True), strict=True))
        gains = [new.progress - old.progress for old, new in self.pairs.values()]
        counts = PairCounts.of((gain < 0, gain > 0) for gain in gains)
        share = _FIRST_SHARE * (1 - _FIRST_SHARE) ** self.earlier_tests
        two_sided = anytime_p_value(counts)
        self.p_value = min(1.0, two_sided / 2 / share) if counts.difference > 0 and two_sided < 1 else 1.0
        self.gain = fmean(gains)

    @property
    def passed(self) -> bool:
        return self.p_value < ALPHA and self.gain >= CLEAR_GAIN
