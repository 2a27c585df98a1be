"""The stock RoboCasa loop beside both of Trivet's simulators.

Each ratio is the median over the tasks, of elapsed time for the official simulator and CPU time for the built-in one.
 The robot is always moving, and
every reset ends with three images. The stock loop draws on every step, however often a policy replans.
"""

from __future__ import annotations

import contextlib
import functools
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import psutil

from benchmarks._episodes import CAMERAS, ROBOCASA_PYTHON, episode, expert_actions, images, moving_action, opened
from benchmarks._stock_robocasa import StockLoop
from benchmarks.timing import Row
from trivet.contract.environment import Environment
from trivet.contract.values import Action
from trivet.robocasa365.official.install import gl_backend
from trivet.robocasa365.official.process import child_environment

TASKS = (
    "PickPlaceCounterToCabinet",
    "TurnOffStove",
    "OpenDrawer",
    "CloseBlenderLid",
    "PickPlaceSinkToCounter",
    "CloseFridge",
)
STOCK_STEPS = 5
BUILT_IN_SCENES = 3
BUILT_IN_STEPS = 48
RESET = 0
"""Stands among the numbers of steps between images."""
TARGETS = {
    ("robocasa", "gl"): {1: None, 5: None, 16: 8, RESET: 4},
    ("robocasa", "raster"): {1: None, 5: None, 16: 14, RESET: 4},
    ("builtin", "raster"): {1: 60, 16: 200, RESET: 40},
}

Seconds = np.ndarray
"""CPU, then elapsed."""


def timed(job: Callable[[], object]) -> Seconds:
    def children() -> float:
        return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))

    before, start = children(), np.array([time.process_time(), time.perf_counter()])
    job()
    return np.array([time.process_time(), time.perf_counter()]) - start + [children() - before, 0]


def begin(environment: Environment, task: str, index: int = 0) -> None:
    environment.reset(episode(task, index))
    environment.observe(CAMERAS)


def time_steps(environment: Environment, steps: range, every: int) -> Seconds:
    actions = [Action(moving_action(step)) for step in steps]

    def play() -> None:
        for done, action in enumerate(actions, start=1):
            environment.step(action)
            if done % every == 0:
                environment.observe(CAMERAS)

    return timed(play) / len(steps)


def time_stock(stock: StockLoop, task: str) -> tuple[dict[int, Seconds], np.ndarray]:
    """With the last images."""
    reset = timed(lambda: stock.reset(task, episode(task).derive_seed("scene")))
    replies = []
    steps = timed(lambda: replies.extend(stock.step(moving_action(step)) for step in range(STOCK_STEPS)))
    return {RESET: reset, 1: steps / STOCK_STEPS}, np.array([replies[-1][name] for name in CAMERAS])


def time_official(environment: Environment, task: str) -> tuple[dict[int, Seconds], np.ndarray]:
    """With the images of the moment at which the stock loop stopped."""
    seconds = {RESET: timed(lambda: begin(environment, task)), 5: time_steps(environment, range(STOCK_STEPS), 5)}
    seen = images(environment)
    seconds |= {1: time_steps(environment, range(5, 7), 1), 16: time_steps(environment, range(7, 23), 16)}
    return seconds, seen


def unlike_states(stock: StockLoop, environment: Environment, task: str) -> tuple[int, int]:
    """Of the steps of one of the expert's episodes, how many differ from the stock loop's, and how many there are."""
    actions = expert_actions(environment, episode(task))
    ours, last_images = environment.evidence().series["qpos"][1:], images(environment)
    stock.reset(task, episode(task).derive_seed("scene"))
    replies = [stock.step(action, draw=action is actions[-1]) for action in actions]
    unlike = sum(not np.array_equal(qpos, reply["qpos"]) for qpos, reply in zip(ours, replies, strict=True))
    return unlike + (not np.array_equal(last_images, [replies[-1][name] for name in CAMERAS])), len(actions)


def time_built_in(task: str) -> dict[int, Seconds]:
    samples = defaultdict(list)
    with opened("builtin", "raster", task) as environment:
        # The first scene loads the compiled loops, and is not counted.
        for index in range(BUILT_IN_SCENES + 1):
            samples[RESET].append(timed(functools.partial(begin, environment, task, index)))
            samples[1].append(time_steps(environment, range(BUILT_IN_STEPS), 1))
            samples[16].append(time_steps(environment, range(BUILT_IN_STEPS, 2 * BUILT_IN_STEPS), 16))
    return {work: np.mean(values[1:], axis=0) for work, values in samples.items()}


def worker_megabytes(tasks: Sequence[str]) -> float:
    """The most that the worker of a real run holds."""
    options = f"--tasks {','.join(tasks)} --count 3 --max-steps 30 --policy random --sensors --workers 1 --videos none"
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "trivet", "run", "robocasa365", folder, *options.split()]
        run, most = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
        while run.poll() is None:
            with contextlib.suppress(psutil.Error):
                most = max([most, *(worker.memory_info().rss for worker in run.children())])
            time.sleep(0.05)
        if run.returncode:
            raise subprocess.CalledProcessError(run.returncode, command)
    return most / 1e6


def measure() -> Iterator[Row]:
    if not ROBOCASA_PYTHON.exists():
        print("  Not measured: run `make robocasa-test-env` first.")
        return
    seconds, seen = defaultdict(dict), defaultdict(list)
    with contextlib.ExitStack() as stack:
        stock = stack.enter_context(contextlib.closing(StockLoop(ROBOCASA_PYTHON, child_environment(gl_backend("gl")))))
        official = {name: stack.enter_context(opened("robocasa", name, TASKS[0])) for name in ("gl", "raster")}
        # A process's first scene loads the robot's meshes, and is not counted.
        stock.make(TASKS[0])
        for environment in official.values():
            begin(environment, TASKS[0], index=1)
        for task in TASKS:
            seconds["stock"][task], last = time_stock(stock, task)
            seen["stock"].append(last)
            for renderer, environment in official.items():
                seconds["robocasa", renderer][task], last = time_official(environment, task)
                seen[renderer].append(last)
            seconds["builtin", "raster"][task] = time_built_in(task)
        unlike, steps = np.sum([unlike_states(stock, official["gl"], task) for task in TASKS], axis=0)
    for (simulator, renderer), targets in TARGETS.items():
        for work, target in targets.items():
            label = {RESET: "reset", 1: "three cameras on every step"}.get(work, f"replanning every {work} steps")
            ours = {task: times[work] for task, times in seconds[simulator, renderer].items()}
            theirs = {task: seconds["stock"][task][min(work, 1)] for task in ours}
            yield ratio(
                f"--sim {simulator} --renderer {renderer}, {label}", ours, theirs, target, simulator == "robocasa"
            )
    yield Row("The expert's whole episodes", unlike, "steps unlike the stock loop's", at_most=0, detail=f"of {steps}")
    built_in = list(seconds["builtin", "raster"])
    yield Row("--sim builtin, a worker", worker_megabytes(built_in), "MB resident", at_most=600)
    yield from pixel_differences({name: np.array(frames, dtype=int) for name, frames in seen.items()})


def ratio(
    work: str, ours: dict[str, Seconds], theirs: dict[str, Seconds], target: float | None, in_elapsed: bool
) -> Row:
    cpu, elapsed = np.median([theirs[task] / ours[task] for task in ours], axis=0)
    mine, stock = (
        1000 * statistics.median(each[int(in_elapsed)] for each in times.values()) for times in (ours, theirs)
    )
    other = f"{cpu:.3g} x in CPU time" if in_elapsed else f"{elapsed:.3g} x in elapsed time"
    detail = f"{mine:.4g} ms against {stock:.0f} ms; {other}; {len(ours)} tasks"
    return Row(work, elapsed if in_elapsed else cpu, "x the speed of the stock loop", at_least=target, detail=detail)


def pixel_differences(seen: dict[str, np.ndarray]) -> Iterator[Row]:
    gl, raster = (np.abs(seen[renderer] - seen["stock"]) for renderer in ("gl", "raster"))
    yield Row("--sim robocasa --renderer gl", np.count_nonzero(gl), "values unlike the stock loop's", at_most=0)
    yield Row("--sim robocasa --renderer raster", raster.mean(), "levels of 255 from the stock loop's, on average")
