"""A large model on one GPU, at several sizes of batch. In elapsed time."""

from __future__ import annotations

import contextlib
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import trivet
from benchmarks.batching import TASKS
from benchmarks.timing import Row
from trivet.runs.storage.records import Timing

MODEL = f"{Path(__file__).with_name('_large_model.py')}:LargeModel"
COUNTS = {1: 2, 16: 24, 64: 32}
"""Episodes of each task, by the size of the batch."""


def measure() -> Iterator[Row]:
    if not shutil.which("nvidia-smi"):
        print("  Not measured: there is no GPU.")
        return
    _run(1, 1, max_steps=2)  # Fills the caches.
    rates = {}
    for batch, count in COUNTS.items():
        with _utilisation() as percents:
            start, timing = time.perf_counter(), _run(batch, count)
        rates[batch] = timing.episodes / timing.elapsed_seconds
        detail = (
            f"{60 * rates[batch]:.0f} episodes a minute; {timing.episodes} in {timing.elapsed_seconds:.0f} s, and "
            f"{time.perf_counter() - start:.0f} s with loading; mean batch {timing.mean_batch:.1f}; model busy "
            f"{timing.policy_busy:.0%}, by nvidia-smi's median {statistics.median(percents):.0f}%; "
            f"{timing.workers} workers busy {timing.workers_busy:.0%}"
        )
        yield Row(f"--batch {batch}", rates[batch] / rates[1], "x the episodes of one at a time", detail=detail)


def _run(batch: int, count: int, **options: int) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        options = {"tasks": TASKS, "count": count, "batch": batch, "videos": "none", "progress": False, **options}
        return trivet.evaluate("robocasa365", folder, policy=MODEL, **options).receipt.timing


@contextlib.contextmanager
def _utilisation() -> Iterator[list[int]]:
    """Once the block has ended: the share of each half second in which the GPU ran a kernel."""
    command = ["nvidia-smi", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "--loop-ms=500"]
    percents: list[int] = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as sampling:
        try:
            yield percents
        finally:
            sampling.terminate()
        percents += map(int, sampling.stdout.read().split())
