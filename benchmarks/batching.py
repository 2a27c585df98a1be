"""One model and many episodes, against the same model with one episode at a time. In elapsed time."""

from __future__ import annotations

import contextlib
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

import trivet
from benchmarks.timing import Row
from trivet.runs.storage.records import Timing

STAND_IN = f"{Path(__file__).with_name('_stand_in.py')}:StandIn"
TASKS = "CloseBlenderLid,CloseToasterOvenDoor,OpenDrawer,PickPlaceCounterToStove,TurnOffStove,TurnOnMicrowave"
BATCH = 16
INSTANT = {"call_ms": 0, "row_ms": 0}


@dataclass(frozen=True)
class _Measured:
    timing: Timing
    peak_bytes: int
    hashes: dict[tuple[str, int], str]

    @property
    def rate(self) -> float:
        return self.timing.episodes / self.timing.elapsed_seconds


def measure(count: int = 16) -> Iterator[Row]:
    """The stand-in never succeeds, so each episode runs to its horizon, and any count gives the same mix of work."""
    _run(count=1, max_steps=2, policy_args=INSTANT)  # Fills the caches.
    alone = _run(count=1)
    batched = _run(count=count, batch=BATCH)
    instant = _run(count=count, batch=BATCH, policy_args=INSTANT)
    if not alone.hashes.items() <= batched.hashes.items() or batched.hashes != instant.hashes:
        raise RuntimeError("The episodes differ between batch sizes.")
    timing = batched.timing
    yield Row(
        f"--batch {BATCH}, with a model that takes 80 ms and 2 ms an observation",
        batched.rate / alone.rate,
        "x the episodes a second of one at a time",
        at_least=6,
        detail=f"{batched.rate:.2f} against {alone.rate:.3f}; mean batch {timing.mean_batch:.1f}, "
        f"model busy {timing.policy_busy:.0%}, workers busy {timing.workers_busy:.0%}",
    )
    yield Row("The same", batched.rate / instant.rate, "x those of a model that takes no time", at_least=0.85)
    few = _run(count=count, batch=timing.workers, max_steps=32, policy_args=INSTANT)
    yield Row(
        "An extra episode in flight",
        (batched.peak_bytes - few.peak_bytes) / (BATCH - timing.workers) / 1e6,
        "MB",
        at_most=100,
        detail=f"{batched.peak_bytes / 1e6:.0f} MB in all",
    )


def _run(**options: Any) -> _Measured:
    sizes, ended = [0], threading.Event()

    def watch() -> None:
        while not ended.wait(0.5):
            with contextlib.suppress(psutil.NoSuchProcess):
                sizes.append(sum(each.memory_info().rss for each in psutil.Process().children()))

    threading.Thread(target=watch, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        try:
            run = trivet.evaluate(
                "robocasa365", folder, policy=STAND_IN, tasks=TASKS, videos="none", progress=False, **options
            )
        finally:
            ended.set()
        hashes = {(each.task, each.index): each.final_hash for each in run.episodes()}
        return _Measured(run.receipt.timing, max(sizes), hashes)
