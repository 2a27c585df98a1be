"""Measures where an episode's time goes, and sums that over a run."""

from __future__ import annotations

import contextlib
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trivet.contract.signature import PolicySignature
from trivet.contract.values import Observation
from trivet.policies.policy import Inference, Policy, PolicyIdentity
from trivet.runs.planning.layout import RunLayout, count_cores
from trivet.runs.storage.records import Timing

_QUANTILES = {"median": 0.5, "p95": 0.95, "max": 1.0}


@dataclass
class EpisodeTimes:
    policy_seconds: float = 0.0
    """Its share of the model's calls."""
    asking_seconds: float = 0.0
    """From each request until the episode went on."""
    waiting_seconds: float = 0.0
    """The part of that in which the model was not at work on its batch."""
    simulation_seconds: float = 0.0
    latencies_ms: list[float] = field(default_factory=list)
    batch_sizes: list[int] = field(default_factory=list)


class TimedPolicy:
    """A policy as a job sees it. While a job waits for it, the other jobs of its process may run."""

    def __init__(self, policy: Policy, stepping_aside: Callable[[], AbstractContextManager[None]]) -> None:
        self._policy, self._stepping_aside = policy, stepping_aside
        self.times = EpisodeTimes()
        """Since the latest `reset`."""

    @property
    def signature(self) -> PolicySignature | None:
        return self._policy.signature

    @property
    def identity(self) -> PolicyIdentity:
        return self._policy.identity

    @property
    def sources(self) -> Mapping[str, Path]:
        return self._policy.sources

    @property
    def warnings(self) -> Sequence[str]:
        return self._policy.warnings

    def reset(self, seed: int) -> None:
        self.times = EpisodeTimes()
        with self._asking():
            self._policy.reset(seed)

    def predict(self, observation: Observation) -> Any:
        with self._asking():
            start = time.perf_counter()
            reply = self._policy.predict(observation)
            latency = time.perf_counter() - start
        inference = getattr(self._policy, "last_inference", None) or Inference(latency, 1)
        self.times.policy_seconds += inference.seconds / inference.batch
        self.times.waiting_seconds -= min(inference.seconds, latency)
        self.times.latencies_ms.append(float(f"{1000 * latency:.3g}"))
        self.times.batch_sizes.append(inference.batch)
        return reply

    def close(self) -> None:
        self._policy.close()

    @contextlib.contextmanager
    def _asking(self) -> Iterator[None]:
        start = time.perf_counter()
        try:
            with self._stepping_aside():
                yield
        finally:
            seconds = time.perf_counter() - start
            self.times.asking_seconds += seconds
            self.times.waiting_seconds += seconds


class RunTimes:
    """Takes the same room however many episodes there are."""

    def __init__(self, layout: RunLayout) -> None:
        self._layout = layout
        self._started = self._ended = time.monotonic()
        self._sums = EpisodeTimes()
        self._latencies_ms: Counter[float] = Counter()
        self._queries_by_batch: Counter[int] = Counter()
        self._episodes = 0

    def add(self, times: EpisodeTimes) -> None:
        self._ended, self._episodes = time.monotonic(), self._episodes + 1
        self._sums.policy_seconds += times.policy_seconds
        self._sums.simulation_seconds += times.simulation_seconds
        self._sums.waiting_seconds += times.waiting_seconds
        self._latencies_ms.update(times.latencies_ms)
        self._queries_by_batch.update(times.batch_sizes)

    def timing(self) -> Timing | None:
        """None until an episode has ended."""
        if not self._episodes:
            return None
        return Timing(
            episodes=self._episodes,
            elapsed_seconds=round(self._ended - self._started, 3),
            policy_seconds=round(self._sums.policy_seconds, 3),
            simulation_seconds=round(self._sums.simulation_seconds, 3),
            waiting_seconds=round(max(self._sums.waiting_seconds, 0.0), 3),
            queries=self._latencies_ms.total(),
            latency_ms={name: self._latency(share) for name, share in _QUANTILES.items() if self._latencies_ms},
            batch_sizes={size: max(round(count / size), 1) for size, count in sorted(self._queries_by_batch.items())},
            episodes_in_flight=self._layout.slots,
            workers=self._layout.workers,
            policy_copies=self._layout.copies,
            cores=count_cores(),
        )

    def _latency(self, share: float) -> float:
        latencies, rank = sorted(self._latencies_ms), share * self._latencies_ms.total()
        passed = itertools.accumulate(map(self._latencies_ms.__getitem__, latencies))
        return next(latency for latency, count in zip(latencies, passed, strict=True) if count >= rank)
