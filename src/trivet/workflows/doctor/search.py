"""Spends a budget of episodes on finding the change that helps most, a round at a time.

A round either screens the changes that might yet be the best, or tests the leader on new episodes. Signatures and
episodes are only numbers here. Each round depends on nothing but the results of those before it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import count

import numpy as np

from trivet.workflows.doctor.confirmation import CLEAR_GAIN, Confirmation
from trivet.workflows.doctor.estimates import NOISE, Attempt, Estimates, Prior, other_flips

DECLARED = 0
"""The number of the signature as it is. The changes follow."""
_ROUND = 8
_OPTIMISM, _LAST_OPTIMISM = 1.5, 3.0
"""A change is in contention while a clear gain is within this many standard deviations of its estimate.

The second holds once the first has found nothing, so that an unlucky episode or two cannot rule out the cure.
"""
_EPISODES_BEFORE_A_TEST = 4
_EPISODES_OF_A_TWIN, _EPISODES_WITHOUT_EFFECT, _EPISODES_OF_A_CONTROL = 3, 8, 5
_LAST_SHARE = 0.3
"""With this much of the budget left, a leader is tested however slight its lead."""

Request = tuple[int, int]
"""A signature and an episode. The tasks take turns in the episodes' numbers."""
Play = Callable[[Sequence[Request]], Sequence[Attempt]]


class Search:
    def __init__(self, declared: Sequence[Attempt], priors: Sequence[Prior], tasks: int, play: Play) -> None:
        """`declared` are the first episodes. `priors` has an entry for each change."""
        self._priors, self._play = [Prior(family=""), *priors], play
        self._tasks, self._pairs = tasks, tasks * math.ceil(_ROUND / 2 / tasks)
        self.attempts: list[dict[int, Attempt]] = [dict(enumerate(declared)), *({} for _ in priors)]
        """For each signature, by episode."""
        self._merits = [{episode: each.merit for episode, each in played.items()} for played in self.attempts]
        self.estimates = Estimates.of(self._merits, self._priors)
        self.tests: dict[int, Confirmation] = {}
        self.twins: dict[int, int] = {}
        """Each change that acts just as another signature does, and so plays no further."""
        self.spent = 0
        self._optimism = _OPTIMISM

    def run(self, budget: int) -> None:
        changes = sorted(range(1, len(self._priors)), key=lambda change: -self.estimates.means[change])
        self._round([(change, 0) for change in changes[:budget]])
        self._contest(budget)
        if self.best == DECLARED:
            self._optimism = _LAST_OPTIMISM
            self._contest(budget)

    def _contest(self, budget: int) -> None:
        while (left := budget - self.spent) > 0 and (contenders := self.contenders()):
            leader = max(contenders, key=lambda change: self.estimates.means[change])
            if left >= 2 * self._pairs and self._deserves_a_test(leader, is_late=left <= _LAST_SHARE * budget):
                if controls := self._controls_due(leader):
                    self._round(controls[:left])
                else:
                    self._test(leader)
            else:
                self._screen(contenders, min(_ROUND, left))

    @property
    def best(self) -> int:
        """The best of the changes that have passed their tests, or else `DECLARED`."""
        passed = [change for change, test in self.tests.items() if test.passed]
        return max(passed, key=lambda change: self.estimates.means[change], default=DECLARED)

    def contenders(self) -> list[int]:
        """The changes that may yet prove clearly better than the best."""
        gains, doubts = self.estimates.gains_over(self.best)
        hopeful = np.flatnonzero(gains + self._optimism * doubts > CLEAR_GAIN).tolist()
        return [change for change in hopeful if change != DECLARED and change not in self.twins]

    def _deserves_a_test(self, change: int, *, is_late: bool) -> bool:
        """Each change that is tested makes the test of the next one stricter, so a first test needs a clear lead."""
        gains, doubts = self.estimates.gains_over(self.best)
        if change in self.tests and self.tests[change].passed:
            return False
        if is_late or change in self.tests:
            return bool(gains[change] > CLEAR_GAIN / 2)
        return len(self.attempts[change]) >= _EPISODES_BEFORE_A_TEST and gains[change] - doubts[change] > CLEAR_GAIN / 2

    def _controls_due(self, change: int) -> list[Request]:
        """A flip of one camera is weighed against its other flips, so those must have played too."""
        others, episodes = other_flips(self._priors, change), range(_EPISODES_OF_A_CONTROL)
        return [(other, episode) for episode in episodes for other in others if episode not in self.attempts[other]]

    def _test(self, change: int) -> None:
        unplayed = 1 + max(max(each, default=0) for each in self.attempts)
        first = self._tasks * math.ceil(unplayed / self._tasks)
        episodes = range(first, first + self._pairs)
        played = self._round([(signature, episode) for episode in episodes for signature in (DECLARED, change)])
        test = self.tests.setdefault(change, Confirmation(earlier_tests=len(self.tests)))
        test.add_round(episodes, played[::2], played[1::2])

    def _screen(self, contenders: Sequence[int], size: int) -> None:
        """Gives each episode to the highest upper bound, which then narrows as if that episode had been played."""
        best, means = self.best, self.estimates.means
        variances, requests = np.diag(self.estimates.covariance).copy(), list[Request]()
        for _ in range(size):
            chosen = max(contenders, key=lambda change: means[change] + self._optimism * math.sqrt(variances[change]))
            # A comparison is only as sure as the less sure of its two sides.
            chosen = best if variances[best] > variances[chosen] else chosen
            # All take the episodes in one order, so that they are compared on the same starts.
            episode = next(n for n in count() if n not in self.attempts[chosen] and (chosen, n) not in requests)
            requests.append((chosen, episode))
            variances[chosen] = 1 / (1 / variances[chosen] + 1 / NOISE**2)
        self._round(requests)
        for change in sorted({change for change, _ in requests} - {DECLARED}):
            self._look_for_a_twin(change)

    def _look_for_a_twin(self, change: int) -> None:
        if self.episodes_alike(change, DECLARED) >= _EPISODES_WITHOUT_EFFECT:
            self.twins[change] = DECLARED
        for other in range(1, len(self.attempts)):
            if other != change and not {change, other} & self.twins.keys():
                alike = self.episodes_alike(change, other)
                # Two changes that have not yet had any effect may still have different ones.
                if alike >= _EPISODES_OF_A_TWIN and not self.episodes_alike(change, DECLARED):
                    kept, dropped = sorted((change, other), key=lambda each: (each not in self.tests, each))
                    self.twins[dropped] = kept

    def episodes_alike(self, one: int, other: int) -> int:
        """How many episodes both have played, if they took the very same actions in all of those. Otherwise 0."""
        first, second = self.attempts[one], self.attempts[other]
        shared = first.keys() & second.keys()
        return len(shared) * all(first[n].actions_hash and first[n] == second[n] for n in shared)

    def _round(self, requests: Sequence[Request]) -> Sequence[Attempt]:
        played = self._play(requests)
        for (signature, episode), attempt in zip(requests, played, strict=True):
            self.attempts[signature][episode], self._merits[signature][episode] = attempt, attempt.merit
        self.spent += len(requests)
        self.estimates = Estimates.of(self._merits, self._priors)
        return played
