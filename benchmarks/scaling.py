"""How a run scales: over two workers, and from 2,500 to 25,000 episodes."""

from __future__ import annotations

import multiprocessing
import tempfile
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor

import mujoco
import psutil

from benchmarks.timing import Row, median_seconds
from tests.runs.support import run
from tests.toy.install import toy_installed

_FRESH = multiprocessing.get_context("spawn")
_BOXES = "".join(
    f'<body pos="{n % 4} {n // 4} .1"><freejoint/><geom type="box" size=".1 .1 .1"/></body>' for n in range(16)
)
_BARE_SCENE = f'<mujoco><worldbody><geom type="plane" size="9 9 1"/>{_BOXES}</worldbody></mujoco>'


def measure() -> Iterable[Row]:
    yield two_workers()
    yield from many_episodes()


def two_workers(episodes: int = 60, rounds: int = 3) -> Row:
    """By wall time. The run's includes starting its workers and writing its episodes."""
    with ProcessPoolExecutor(2, _FRESH) as bare:
        bare_one, bare_two, one, two = median_seconds(
            lambda: [bare.submit(_bare_steps).result() for _ in range(2)],
            lambda: [future.result() for future in [bare.submit(_bare_steps), bare.submit(_bare_steps)]],
            lambda: _run_kitchens(episodes, workers=1),
            lambda: _run_kitchens(episodes, workers=2),
            rounds=rounds,
            clock=time.perf_counter,
        )
    return Row(
        "Two workers",
        (one / two) / (bare_one / bare_two),
        "x the scaling of two bare mj_step processes",
        at_least=0.9,
        detail=f"{one / two:.2f} against {bare_one / bare_two:.2f}; {episodes} episodes take one worker {one:.0f} s",
    )


def many_episodes(few: int = 2_500, many: int = 25_000) -> Iterable[Row]:
    costs = []
    for episodes in (few, many):
        with ProcessPoolExecutor(1, _FRESH) as fresh:
            costs.append(fresh.submit(_coordinate, episodes).result())
    (few_seconds, few_bytes), (many_seconds, many_bytes) = costs
    yield Row(
        f"Coordinator's CPU time for each of {many:,} episodes",
        (many_seconds / many) / (few_seconds / few),
        f"x that for each of {few:,}",
        at_most=1.25,
        detail=f"{1000 * many_seconds / many:.1f} ms",
    )
    yield Row(
        f"Coordinator's peak memory over {many:,} episodes",
        many_bytes / few_bytes,
        f"x that over {few:,}",
        at_most=1.05,
        detail=f"{many_bytes / 2**20:.0f} MB",
    )


def _bare_steps() -> None:
    model = mujoco.MjModel.from_xml_string(_BARE_SCENE)
    mujoco.mj_step(model, mujoco.MjData(model), nstep=30_000)


def _run_kitchens(episodes: int, workers: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run(folder, benchmark="debug-robocasa365", policy="random", count=episodes, workers=workers, in_workers=True)


def _coordinate(episodes: int) -> tuple[float, int]:
    """This process's CPU seconds and peak bytes, while workers run one-step episodes with no physics."""
    process, peak, ended = psutil.Process(), [0], threading.Event()

    def watch() -> None:
        while not ended.wait(0.1):
            peak[0] = max(peak[0], process.memory_info().rss)

    with tempfile.TemporaryDirectory() as folder, toy_installed():
        threading.Thread(target=watch, daemon=True).start()
        start = time.process_time()
        run(folder, policy="zero", max_steps=1, count=episodes // 2, workers=2, in_workers=True)
        seconds = time.process_time() - start
        ended.set()
    return seconds, peak[0]
