"""Asks a policy about several episodes at once."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from trivet.contract.errors import InvalidActionError, PolicyOutputError, TrivetError, UsageError
from trivet.contract.values import Observation
from trivet.policies.local import LocalPolicy
from trivet.policies.memory import OverlapCheck
from trivet.policies.outputs import plain_output
from trivet.policies.snapshots import Snapshot

BY_EPISODE = (
    "Give it `reset(self, episode)`, keep its memory in a dict under that key, and look it up with "
    "`observation.episode`. Or leave out --batch."
)
NO_PREDICT_BATCH = (
    "The policy has no `predict_batch(observations)`, so it is asked about one episode at a time. "
    "Simulation still overlaps inference."
)


def ask_batch(policy: LocalPolicy, observations: Sequence[Observation]) -> list[Any]:
    """One result for each. Raises `PolicyOutputError` for any other number, since none can be told from another."""
    outputs = plain_output(_call(policy, list(observations)))
    is_sequence = isinstance(outputs, list) or (isinstance(outputs, np.ndarray) and outputs.ndim > 0)
    count = len(outputs) if is_sequence else f"a {type(outputs).__name__}"
    if count != len(observations):
        raise PolicyOutputError(
            f"`predict_batch` must return one result for each of its {len(observations)} observations, "
            f"but returned {count}."
        )
    return list(outputs)


def _call(policy: LocalPolicy, observations: list[Observation]) -> Any:
    return policy.ask_batch(observations) if policy.takes_batches else [policy.ask(each) for each in observations]


class Batcher:
    """For one policy that all the episodes share."""

    def __init__(self, policy: LocalPolicy) -> None:
        self._policy, self._batches = policy, 0
        self._as_loaded, self._overlaps = Snapshot(policy.model), OverlapCheck()

    def require_no_hidden_memory(self, observations: Sequence[Observation]) -> None:
        """Call it before each `answer`. It tries ever more rarely, and so takes a vanishing share of a long run."""
        self._batches += 1
        if self._policy.remembers_by_episode or math.isqrt(self._batches) ** 2 != self._batches:
            return
        if names := self._overlaps.interference(
            self._policy.model, self._as_loaded, lambda: _call(self._policy, copy.deepcopy(list(observations)))
        ):
            raise UsageError(f"The policy's actions depend on what other episodes left in {names}. {BY_EPISODE}")

    def answer(self, observations: Sequence[Observation]) -> list[Any]:
        """For each, a result or the exception that the policy raises over it. So one episode's fault stays its own."""
        try:
            return ask_batch(self._policy, observations)
        except Exception as error:
            is_invalid = isinstance(error, InvalidActionError)
            if isinstance(error, TrivetError) and not is_invalid:
                raise
            if len(observations) == 1:
                return [error]
            # Asking again would move each episode's memory on twice.
            alone = [] if self._policy.remembers_by_episode else [self.answer([each])[0] for each in observations]
            if any(isinstance(result, Exception) for result in alone):
                return alone
            if is_invalid:
                raise PolicyOutputError(
                    f"`predict_batch` called a whole batch invalid ({error}). Return NaN in that episode's row instead."
                ) from None
            raise
