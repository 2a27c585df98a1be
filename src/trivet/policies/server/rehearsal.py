"""Tries a policy that episodes are about to share, before any of them depends on it.

The trials are episodes of their own, made up from one real observation. So they cannot disturb a real episode's
memory, even where that lies inside a library's objects.
"""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import gc
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.errors import InvalidActionError, PolicyOutputError, UsageError
from trivet.contract.values import Observation
from trivet.policies.local import LocalPolicy
from trivet.policies.memory import distance, leaving_no_trace, numbers_in
from trivet.policies.randomness import generator_states, seed_generators
from trivet.policies.server.batches import BY_EPISODE, ask_batch
from trivet.policies.snapshots import Snapshot, is_random_state, restore

_SHARED_DRAWS = (
    "The policy's episodes draw from one random generator, in an order that timing decides. The score is sound, but "
    "they will not repeat exactly. For that, give each episode a generator of its own in `reset(seed, episode)`."
)
_OUT_OF_MEMORY = re.compile(r"out of memory|RESOURCE_EXHAUSTED|can't allocate memory|failed to allocate", re.I)
_SAME_ACTION = 1e-3
_A_STEP_SECONDS = 0.05
_CONTROLS = 8
"""Noise that no seed reaches also parts two trials, but then neither repeats itself so many times."""

Numbers = NDArray[np.float64]


class Rehearsal:
    def __init__(self, policy: LocalPolicy, batch: int, observation: Observation) -> None:
        """`batch` is 1 for a policy that is asked through `predict`."""
        self._policy, self._batch = policy, batch
        self._own, self._other = observation, _another(observation)
        self._numbers = itertools.count()
        self._warnings: list[str] = []

    def run(self) -> list[str]:
        """Returns warnings. Raises `UsageError` or `PolicyOutputError` if the policy cannot be shared."""
        with contextlib.suppress(InvalidActionError):  # That fails a real episode, and says nothing of sharing.
            if self._batch > 1:
                self._require_room()
            self._require_separate_memories()
            if self._batch > 1:
                self._require_independent_rows()
        return list(dict.fromkeys(self._warnings))

    def _require_room(self) -> None:
        if self._fits(self._batch):
            return
        fits, too_large = 0, self._batch
        while too_large - fits > 1:
            middle = (fits + too_large) // 2
            fits, too_large = (middle, too_large) if self._fits(middle) else (fits, middle)
        advice = f"Use --batch {fits}, which does." if fits else "Nor does a single observation."
        raise UsageError(f"A batch of {self._batch} does not fit in the model's memory. {advice}")

    def _fits(self, size: int) -> bool:
        try:
            with self._episodes() as begin:
                keys, before = [begin() for _ in range(size)], generator_states()
                self._ask([(key, self._own) for key in keys])
                self._warnings += [_SHARED_DRAWS] * (generator_states() != before)
            return True
        except Exception as error:
            if not isinstance(error, MemoryError) and not _OUT_OF_MEMORY.search(str(error)):
                raise
        gc.collect()  # The failed call's tensors hang on its traceback.
        return False

    def _require_independent_rows(self) -> None:
        """Both batches have the same shapes, and so meet the same kernels and the same rounding."""

        def last_row(first: Observation) -> Numbers:
            with self._episodes() as begin:
                return self._ask([(begin(), first), (begin(), self._own)])

        if _differ(lambda: last_row(self._own), lambda: last_row(self._other)):
            raise PolicyOutputError(
                "One episode's result from `predict_batch` changed with another episode's observation. Return the "
                "results in the order of the observations, keep any memory by episode, and use evaluation mode."
            )

    def _require_separate_memories(self) -> None:
        if not _differ(lambda: self._opening(crowded=False), lambda: self._opening(crowded=True)):
            return
        if _differ(
            lambda: self._opening(crowded=False, same_draws=True), lambda: self._opening(crowded=True, same_draws=True)
        ):
            fix = "Keep all of its memory under the episode's key." if self._policy.remembers_by_episode else BY_EPISODE
            raise UsageError(f"The policy's actions depend on what other episodes did or left behind. {fix}")
        self._warnings.append(_SHARED_DRAWS)

    def _opening(self, *, crowded: bool, same_draws: bool = False) -> Numbers:
        """An episode's first two answers: alone, or with another beginning and being asked in between."""
        with self._episodes() as begin:
            own = begin()
            first = self._ask([(own, self._own)])
            start = Snapshot(self._policy.model) if same_draws else None
            if crowded:
                self._ask([(begin(seed=1), self._other)])
            if start:
                changes = start.changes().values()
                restore(each for each in changes if is_random_state(each.holder) or is_random_state(each.value))
            seed_generators(0)  # A server keeps the global ones apart for each episode.
            # A policy may take the time 0 for its cue to forget.
            later = dataclasses.replace(self._own, time=self._own.time + _A_STEP_SECONDS)
            return np.r_[first, self._ask([(own, later)])]

    @contextlib.contextmanager
    def _episodes(self) -> Iterator[Callable[..., str]]:
        """Gives a function that begins one, and returns its key."""
        with leaving_no_trace(self._policy.model), contextlib.ExitStack() as begun:

            def begin(seed: int = 0) -> str:
                key = f"trial-{next(self._numbers)}"
                self._policy.begin(seed, key)
                begun.callback(self._policy.finish, key)
                return key

            yield begin

    def _ask(self, queries: Sequence[tuple[str, Observation]]) -> Numbers:
        """The last one's answer."""
        batch = [dataclasses.replace(copy.deepcopy(observation), episode=key) for key, observation in queries]
        return numbers_in(ask_batch(self._policy, batch)[-1] if self._batch > 1 else self._policy.ask(batch[0]))


def _differ(usual: Callable[[], Numbers], changed: Callable[[], Numbers]) -> bool:
    expected = usual()
    gap = distance(expected, changed())
    return gap > _SAME_ACTION and all(distance(expected, usual()) <= gap / 100 for _ in range(_CONTROLS))


def _another(observation: Observation) -> Observation:
    """As valid as the first, since a policy may check what it is given: mirrored, and with the state a little off."""

    def mirrored(image: NDArray[Any]) -> NDArray[Any]:
        axes = np.argsort(image.shape)[-2:]  # The rows and columns, in any layout.
        return np.ascontiguousarray(np.flip(image, tuple(axes.tolist())))

    return dataclasses.replace(
        observation,
        state={
            name: values + 0.02 if values.dtype.kind == "f" else values for name, values in observation.state.items()
        },
        sensors={name: mirrored(image) for name, image in observation.sensors.items()},
    )
