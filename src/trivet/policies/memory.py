"""Keeps what a policy remembers of one episode out of the others.

A variable that outlives an episode may be a queue of actions, or only a counter or a cache. To tell which, the policy
is asked the same thing with and without the variable's value, from the same random state, and is then put back as it
was. A policy that leaves nothing behind is never asked an extra question.
"""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.errors import InvalidActionError, TrivetError
from trivet.contract.values import Action, Observation
from trivet.policies.errors import PolicyMemoryError
from trivet.policies.outputs import plain_output
from trivet.policies.randomness import save_generators
from trivet.policies.snapshots import ABSENT, Key, Snapshot, Variable, is_costly, is_iterator, is_random_state, restore

_SAME_ACTION = 1e-3
"""Above the noise of a GPU's kernels."""
_ROUNDS, _ROUNDS_SECONDS = 12, 20.0
"""A policy that tosses a coin that no seed reaches passes for one with a memory once in 8 million."""
_LONG_TRIALS, _QUICK_QUERY_SECONDS = 3, 0.5
"""The first trials of a quick policy go on past its first query, which may happen to hide what it remembers."""
_SAMPLED_QUERIES = (1, 2, 4, 8, 16)
_EVERY_OVERLAP_UNTIL, _THEN_ONE_OVERLAP_IN = 32, 16


class EpisodeMemory:
    """Stands between a policy's `reset` and `predict` and their caller, for episodes that follow one another."""

    def __init__(
        self, model: Any, reset: Callable[[int], None], predict: Callable[[Observation], Any], *, may_rewind: bool
    ) -> None:
        """If `may_rewind`, a memory is cleared before each episode. Otherwise it raises `PolicyMemoryError`."""
        self._model, self._reset, self._predict, self._may_rewind = model, reset, predict, may_rewind
        self.rewound: str | None = None
        """The names of the variables, once they have been found to carry over."""
        self._left: dict[Key, Variable] = {}
        """What queries changed and `reset` did not, with the values from before."""
        self._first: Snapshot | None = None
        self._began: Snapshot | None = None
        self._ended: Snapshot | None = None
        """From just before `reset`, while a trial is due."""
        self._trials: Counter[str] = Counter()
        self._samples: list[Observation] = []
        self._seed = self._queries = 0
        self._query_seconds = 0.0

    def reset(self, seed: int) -> None:
        written = _memories(self._began.changes()) if self._began else {}
        self._left = written | self._left
        if self.rewound:
            restore(self._left.values())
            self._left = {}
        ended = Snapshot(self._model) if self._left else None
        self._seed, self._queries = seed, 0
        self._begin()
        assert self._began
        assert self._first
        cleared = ended.changes() if ended else {}
        self._left = {
            key: each
            for key, each in self._left.items()
            if key not in cleared
            and each.has_changed
            and (self._began.reaches(each.holder) or self._first.reaches(each.holder))
        }
        names = [each.name for each in self._left.values() if self._began.reaches(each.holder)]
        # A cache that has stopped growing need not be tried for ever.
        self._ended = ended if names and (written or self._is_new(names)) else None

    def predict(self, observation: Observation) -> Any:
        if self._ended is not None:
            ended, self._ended = self._ended, None
            self._try_without_memory(ended, observation)
        if self._queries == 0:
            self._samples = []
        elif self._queries in _SAMPLED_QUERIES:
            self._samples.append(copy.deepcopy(observation))
        self._queries += 1
        start = time.monotonic()
        reply = self._predict(observation)
        self._query_seconds = time.monotonic() - start
        return reply

    def _begin(self) -> None:
        self._reset(self._seed)
        self._began = Snapshot(self._model)
        self._first = self._first or self._began

    def _is_new(self, names: Collection[str]) -> bool:
        return any(self._trials[name] < _LONG_TRIALS for name in names)

    def _try_without_memory(self, ended: Snapshot, first: Observation) -> None:
        names = {each.name for each in self._left.values()}
        is_long = self._is_new(names) and self._query_seconds < _QUICK_QUERY_SECONDS
        self._trials.update(names)

        def opening() -> list[Any]:
            self._reset(self._seed)
            later = (dataclasses.replace(each, episode=first.episode) for each in self._samples * is_long)
            return [numbers_in(self._predict(copy.deepcopy(each))) for each in [first, *later]]

        ended.restore()
        if _decide_the_answer(self._model, self._left.values(), opening):
            if not self._may_rewind:
                raise PolicyMemoryError(
                    f"The policy's actions depend on what earlier episodes left in {_listed(names)}. "
                    "Clear that in a `reset` method, which runs before each episode."
                )
            self.rewound = _listed(names)
            restore(self._left.values())
            self._left = {}
        self._begin()


class OverlapCheck:
    """For episodes that take turns in one server. It tries each new variable at first, and then only now and then."""

    def __init__(self) -> None:
        self._overlaps: Counter[str] = Counter()

    def interference(self, model: Any, earlier: Snapshot, ask: Callable[[], Any]) -> str | None:
        """The variables that have changed since `earlier`, if that changes the answer to `ask`."""
        changed = _memories(earlier.changes()).values()
        if iterators := {each.name for each in changed if is_iterator(each.value) or is_iterator(each.present_value)}:
            return _listed(iterators)
        names = {each.name for each in changed}
        self._overlaps.update(names)
        counts = [self._overlaps[name] for name in names]
        is_due = any(count <= _EVERY_OVERLAP_UNTIL or count % _THEN_ONE_OVERLAP_IN == 0 for count in counts)
        # With no `reset` to follow it, a trial must not move anything that cannot be put back.
        return _listed(names) if is_due and not earlier.is_partial and _decide_the_answer(model, changed, ask) else None


@contextlib.contextmanager
def leaving_no_trace(model: Any) -> Iterator[None]:
    """For a query that is no part of any episode. Whatever the policy loads on first use stays loaded."""
    before, restore_generators = Snapshot(model), save_generators()
    try:
        yield
    finally:
        restore(_without_what_was_loaded(before.changes()).values())
        restore_generators()


def _memories(changes: Mapping[Key, Variable]) -> dict[Key, Variable]:
    return {
        key: each
        for key, each in _without_what_was_loaded(changes).items()
        if not any(map(is_random_state, (each.holder, each.value, each.present_value)))
    }


def _without_what_was_loaded(changes: Mapping[Key, Variable]) -> dict[Key, Variable]:
    """Without what was loaded on first use, and the flags that say so."""
    loaded = {
        key
        for key, each in changes.items()
        if (each.value is None or each.value is ABSENT) and is_costly(each.present_value)
    }
    loaders = {holder for holder, _ in loaded}
    return {
        key: each
        for key, each in changes.items()
        if key not in loaded and not (key[0] in loaders and each.present_value is True)
    }


def _decide_the_answer(model: Any, variables: Collection[Variable], ask: Callable[[], Any]) -> bool:
    """Whether the answer is another with these variables' values than with their present ones. It changes nothing."""
    present, restore_generators = Snapshot(model), save_generators()

    def trial(rewound: Collection[Variable]) -> NDArray[np.float64] | None:
        restore(rewound)
        start = Snapshot(model) if rewound else present
        try:
            return numbers_in(ask())
        except Exception as error:
            if isinstance(error, TrivetError) and not isinstance(error, InvalidActionError):
                raise
            return None
        finally:
            start.restore()
            present.restore()
            restore_generators()

    deadline = time.monotonic() + _ROUNDS_SECONDS
    rounds: list[tuple[Any, Any]] = []
    while len(rounds) < _ROUNDS and (len(rounds) < 2 or time.monotonic() < deadline):
        rounds.append((trial(()), trial(variables)))
        gap = distance(*rounds[-1])
        # Noise that no seed reaches also parts the two, but then neither of them repeats itself.
        repeats = any(
            all(distance(answers[0], each) <= gap / 10 for each in answers) for answers in zip(*rounds, strict=True)
        )
        if rounds[-1][1] is None or gap <= _SAME_ACTION or not repeats:
            return False
    return True


def numbers_in(reply: Any) -> NDArray[np.float64]:
    arrays = _arrays_in(plain_output(reply))
    return np.nan_to_num(np.concatenate([np.zeros(0), *arrays]), nan=1e30, posinf=1e30, neginf=-1e30)


def _arrays_in(reply: Any) -> Iterator[NDArray[np.float64]]:
    if isinstance(reply, Action):
        reply = reply.values
    if isinstance(reply, Mapping):
        reply = list(reply.values())
    if isinstance(reply, Sequence) and not isinstance(reply, str):
        for part in reply:
            yield from _arrays_in(part)
    elif (array := np.asarray(reply)).dtype.kind in "biuf":
        yield array.astype(np.float64).ravel()


def distance(a: NDArray[np.float64] | None, b: NDArray[np.float64] | None) -> float:
    """None stands for an exception."""
    if a is None or b is None or a.shape != b.shape:
        return 0.0 if a is b else 1e30
    return float(np.abs(a - b).max(initial=0.0))


def _listed(names: Collection[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names)[:8]) + " and more" * (len(names) > 8)
