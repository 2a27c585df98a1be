"""How a run scales: over two workers, and from 2,500 to 25,000 episodes."""

from __future__ import annotations

import contextlib
import copy
import functools
import multiprocessing
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from typing import TYPE_CHECKING, NamedTuple
from unittest import mock

import psutil

from benchmarks.timing import Row, median_seconds
from tests.toy.install import toy_installed
from trivet.reports.page import write_report
from trivet.runs.execution.coordinator import Coordinator
from trivet.runs.execution.executors import LocalWorkers
from trivet.runs.execution.scheduler import Scheduler
from trivet.runs.planning.plan import Plan, make_plan
from trivet.runs.storage.folder import RunFolder
from trivet.runs.storage.writer import RunWriter

if TYPE_CHECKING:
    from trivet.robocasa365.builtin.episode import KitchenEpisode

_FRESH = multiprocessing.get_context("spawn")


class _Cost(NamedTuple):
    cpu_seconds: float
    peak_bytes: int


def measure() -> Iterable[Row]:
    yield two_workers()
    yield from many_episodes()


def two_workers(episodes: int = 12, rounds: int = 2) -> Row:
    """By wall time, on one kitchen task. Neither side's processes are timed while they start.

    Each of Trivet's samples is a whole run, from its manifest to its receipt.
    """
    plan = make_plan("debug-robocasa365", policy="random", count=episodes, max_steps=100, workers=2)
    with ProcessPoolExecutor(2, _FRESH, _kitchen) as bare, contextlib.closing(LocalWorkers(plan)) as workers:

        def run_with(slots: int) -> None:
            workers.slots = slots
            with tempfile.TemporaryDirectory() as path:
                _coordinate(plan, workers, RunFolder(path))

        bare_one, bare_two, one, two = median_seconds(
            lambda: [bare.submit(_bare_steps).result() for _ in range(2)],
            lambda: [future.result() for future in [bare.submit(_bare_steps), bare.submit(_bare_steps)]],
            lambda: run_with(1),
            lambda: run_with(2),
            rounds=rounds,
            clock=time.perf_counter,
        )
    return Row(
        "Two workers",
        (one / two) / (bare_one / bare_two),
        "x the scaling of two bare mj_step processes",
        at_least=0.9,
        detail=f"{one / two:.2f} against {bare_one / bare_two:.2f}; one worker takes {one:.1f} s for {episodes} "
        f"episodes, and one bare process {bare_one:.1f} s",
    )


def many_episodes(few: int = 2_500, many: int = 25_000) -> Iterable[Row]:
    """Of the process that the user starts, while two workers run one-step episodes with no physics."""
    costs = []
    for episodes in (few, many):
        with ProcessPoolExecutor(1, _FRESH) as fresh:
            costs.append(fresh.submit(_run_and_report, episodes).result())
    (small, _), (large, report) = costs
    yield Row(
        f"Coordinator's CPU time for each of {many:,} episodes",
        (large.cpu_seconds / many) / (small.cpu_seconds / few),
        f"x that for each of {few:,}",
        at_most=1.25,
        detail=f"{1000 * large.cpu_seconds / many:.1f} ms",
    )
    yield Row(
        f"Coordinator's peak memory over {many:,} episodes",
        large.peak_bytes / small.peak_bytes,
        f"x that over {few:,}",
        at_most=1.05,
        detail=f"{large.peak_bytes / 2**20:.0f} MB; then {report.peak_bytes / 2**20:.0f} MB and "
        f"{report.cpu_seconds:.0f} s for a report that lists them all",
    )


@functools.cache
def _kitchen() -> KitchenEpisode:
    # Imported here, so that MuJoCo does not pad the memory of the coordinator that is measured.
    from trivet.robocasa365.builtin.episode import sample_episode
    from trivet.robocasa365.builtin.tasks import TASKS

    return sample_episode(TASKS["CloseBlenderLid"], make_plan("debug-robocasa365").episode("CloseBlenderLid", 0))


def _bare_steps() -> None:
    import mujoco

    kitchen = _kitchen()
    for _ in range(20):
        mujoco.mj_step(kitchen.model, copy.copy(kitchen.data), nstep=500)


def _coordinate(plan: Plan, workers: LocalWorkers, folder: RunFolder) -> None:
    with contextlib.closing(RunWriter(folder, resume=False)) as writer:
        Coordinator(plan, writer, Scheduler(workers), []).run()


def _run_and_report(episodes: int) -> tuple[_Cost, _Cost]:
    # Waiting for the disk to flush 55,000 files would take minutes, and is neither CPU time nor memory.
    with tempfile.TemporaryDirectory() as path, toy_installed(), mock.patch.object(os, "fsync", lambda file: None):
        plan, folder = make_plan("toy", policy="zero", max_steps=1, count=episodes // 2, workers=2), RunFolder(path)
        with contextlib.closing(LocalWorkers(plan)) as workers:
            run = _cost(lambda: _coordinate(plan, workers, folder))
        return run, _cost(lambda: write_report([folder.path], folder.report_path))


def _cost(job: Callable[[], None]) -> _Cost:
    process, sizes, ended = psutil.Process(), [], threading.Event()

    def watch() -> None:
        while not ended.wait(0.1):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.process_time()
    job()
    ended.set()
    return _Cost(time.process_time() - start, max([*sizes, process.memory_info().rss]))
