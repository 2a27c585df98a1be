"""Finds the best of several policies on the same starts, without playing the clearly worse ones to the end.

Each first plays a fifth of the rounds. The leader then plays them all, and the rest follow, the most promising first.
Each of those is tested against the best so far after every round, and is dropped once it is shown to be worse.

The truly best one can be dropped only by a false call against one of the K - 1 others. Each test is one-sided, at
2.5% / (K - 1), and holds wherever it stops, so that happens in at most 2.5% of sweeps.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Protocol, TypeVar

from typing_extensions import Self

from trivet.stats.sequential import SequentialTest

_FIRST_LOOK_SHARE = 0.2


class Candidate(Protocol):
    @property
    def is_complete(self) -> bool: ...

    @property
    def is_dropped(self) -> bool: ...

    def successes(self, rounds: int) -> int:
        """In that many of the first rounds."""

    def play(self, rounds: int) -> None:
        """Play what it lacks of that many rounds."""

    def play_against(self, rival: Self, test: SequentialTest) -> None:
        """Play on, and be dropped if the test decides."""


SomeCandidate = TypeVar("SomeCandidate", bound=Candidate)


def selection_alpha(candidates: int) -> float:
    """For a two-sided interval of each one's difference from the best."""
    return 0.05 / max(candidates - 1, 1)


def best_of(scores: Sequence[float]) -> int:
    """The place of the highest. Of equals it is the last, which has been trained for longest."""
    return max(reversed(range(len(scores))), key=scores.__getitem__)


def select(candidates: Sequence[SomeCandidate], rounds: int) -> SomeCandidate:
    """Plays those that are not finished, and returns the best. Its score here is biased upward, by being the best."""
    first_look = math.ceil(_FIRST_LOOK_SHARE * rounds)
    waiting = [each for each in candidates if not (each.is_complete or each.is_dropped)]
    if len(waiting) > 1:
        for each in waiting:
            each.play(first_look)

    def leader() -> SomeCandidate | None:
        complete = [each for each in candidates if each.is_complete]
        return complete[best_of([each.successes(rounds) for each in complete])] if complete else None

    least_promising_first = sorted(waiting, key=lambda each: each.successes(first_look))
    for each in reversed(least_promising_first):
        if each.is_complete:
            continue
        if rival := leader():
            test = SequentialTest(selection_alpha(len(candidates)), only_if_worse=True, least_rounds=first_look)
            each.play_against(rival, test)
        else:
            each.play(rounds)
    best = leader()
    assert best is not None
    return best
