"""Fair timing on a machine whose speed drifts."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    value: float
    unit: str
    """Names the peer, as in "x the time of mj_step"."""
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""


def median_seconds(
    *jobs: Callable[[], object], rounds: int, clock: Callable[[], float] = time.process_time
) -> list[float]:
    """Each job's median time. The jobs take turns, after one untimed round, so that drift affects them alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, samples in zip(jobs, times, strict=True):
            start = clock()
            job()
            samples.append(clock() - start)
    return [statistics.median(samples[1:]) for samples in times]
