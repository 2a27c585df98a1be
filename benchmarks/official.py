"""The stock RoboCasa loop beside both of Trivet's simulators, in CPU time with every child process counted.

Two longer checks are run by name: `python -m benchmarks.official memory` and `python -m benchmarks.official tasks`.
"""

from __future__ import annotations

import argparse
import contextlib
import functools
import itertools
import statistics
import time
from collections.abc import Callable, Iterator

import numpy as np
import psutil

from benchmarks._stock_robocasa import CAMERA_KEYS, StockLoop, robocasa_python
from benchmarks.timing import Row, median_seconds
from trivet.catalog.registry import find_benchmark
from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import Environment, EpisodeId
from trivet.contract.errors import SimulatorError
from trivet.contract.values import Action
from trivet.robocasa365.official.install import gl_backend
from trivet.robocasa365.official.process import child_environment
from trivet.robocasa365.task_sets import TASK_SETS

TASK = "PickPlaceCounterToCabinet"
TASKS = [task.name for tasks in TASK_SETS.values() for task in tasks]
CAMERAS = tuple(CAMERA_KEYS)
SCENES = 4
CONTENDERS = (("robocasa", "gl"), ("robocasa", "raster"), ("builtin", "raster"))
REPLANNING_TARGETS = {1: None, 5: 2.5, 16: 3.5}
STOCK_STEPS = 5


def cpu_seconds() -> float:
    children = psutil.Process().children(recursive=True)
    return time.process_time() + sum(child.cpu_times().user + child.cpu_times().system for child in children)


def episode(index: int, task: str = TASK) -> EpisodeId:
    return EpisodeId(task=task, split="pretrain", seed=0, index=index)


def opened(simulator: str, renderer: str) -> contextlib.closing[Environment]:
    found = {each.name: each for each in find_benchmark("robocasa365").simulators}[simulator]
    options = SimulatorOptions(renderer=renderer, robocasa_python=str(robocasa_python()))
    return contextlib.closing(found.open(TASK, options))


def gentle_actions(count: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(-0.2, 0.2, (count, 12))


def begin(environment: Environment, index: int, task: str = TASK) -> None:
    """The stock reset ends with three images, so ours does too."""
    environment.reset(episode(index, task))
    environment.observe(CAMERAS)


def play_chunk(environment: Environment, steps: int) -> None:
    for values in gentle_actions(steps):
        environment.step(Action(values))
    environment.observe(CAMERAS)


def timed(job: Callable[[], object]) -> float:
    start = cpu_seconds()
    job()
    return cpu_seconds() - start


def measure() -> Iterator[Row]:
    if not robocasa_python().exists():
        print("  Not measured: run `make robocasa-test-env` first.")
        return
    with contextlib.ExitStack() as stack:
        stock = stack.enter_context(contextlib.closing(StockLoop(child_environment(gl_backend("gl")))))
        ours = {contender: stack.enter_context(opened(*contender)) for contender in CONTENDERS}
        # The first scene starts each process and is not counted.
        scenes = [time_scene(stock, ours, index) for index in range(SCENES + 1)][1:]
        seconds = {key: statistics.mean(scene[key] for scene in scenes) for key in scenes[0]}
        for contender, work in itertools.product(CONTENDERS, [*REPLANNING_TARGETS, "reset"]):
            mine, theirs = seconds[contender, work], seconds["stock", "reset" if work == "reset" else "step"]
            label = "reset" if work == "reset" else f"step, three cameras every {work}"
            yield Row(
                f"--sim {contender[0]} --renderer {contender[1]}, {label}",
                theirs / mine,
                "x the speed of the stock loop",
                at_least=REPLANNING_TARGETS.get(work, 2.0) if contender == ("robocasa", "gl") else None,
                detail=f"{1000 * mine:.3g} ms against {1000 * theirs:.0f} ms",
            )
        yield from pixel_differences(ours["robocasa", "gl"], ours["robocasa", "raster"])


def time_scene(stock: StockLoop, ours: dict[tuple[str, str], Environment], index: int) -> dict[tuple, float]:
    """Seconds for a reset and for one step. The stock loop draws on every step, however often a policy replans."""
    seconds = {("stock", "reset"): timed(lambda: stock.reset(TASK, episode(index).derive_seed("scene")))}
    for contender, environment in ours.items():
        seconds[contender, "reset"] = timed(functools.partial(begin, environment, index))
    jobs = {("stock", "step"): (STOCK_STEPS, lambda: [stock.step(values) for values in gentle_actions(STOCK_STEPS)])}
    for (contender, environment), steps in itertools.product(ours.items(), REPLANNING_TARGETS):
        jobs[contender, steps] = steps, functools.partial(play_chunk, environment, steps)
    medians = median_seconds(*(job for _, job in jobs.values()), rounds=3, clock=cpu_seconds)
    return seconds | {key: total / steps for (key, (steps, _)), total in zip(jobs.items(), medians, strict=True)}


def pixel_differences(gl: Environment, raster: Environment) -> Iterator[Row]:
    differences = []
    for task in TASKS[:18:3]:
        views = []
        for environment in (gl, raster):
            environment.reset(episode(0, task))
            views.append(np.array(list(environment.observe(CAMERAS).sensors.values()), dtype=int))
        differences.append(np.abs(views[0] - views[1]))
    detail = f"{len(differences)} scenes, three cameras"
    yield Row("official scenes, raster against gl", np.mean(differences), "levels of 255 on average", detail=detail)
    far_off = 100 * np.mean(np.max(differences, axis=-1) > 16)
    yield Row("official scenes, raster against gl", far_off, "% of pixels off by more than 16", detail=detail)


def check_memory(renderer: str) -> bool:
    """Whether resident memory is flat over 50 resets. Kitchens differ in size, so it compares groups of ten."""
    megabytes = []
    with opened("robocasa", renderer) as environment:
        for index in range(50):
            begin(environment, index)
            processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
            megabytes.append(sum(process.memory_info().rss for process in processes) / 1e6)
    medians = np.median(np.reshape(megabytes, (5, 10)), axis=1)
    print(f"Resident MB, median of each ten resets: {medians.round().tolist()}. Most: {max(megabytes):.0f}.")
    return bool(medians[-1] < 1.05 * medians[1])


def check_tasks(renderer: str) -> bool:
    """Whether every task resets, takes a few steps without ending, and gives images."""
    passed = 0
    with opened("robocasa", renderer) as environment:
        for task in TASKS:
            try:
                begin(environment, 0, task)
                verdicts = [environment.step(Action(values)) for values in gentle_actions(5)]
            except SimulatorError as error:
                print(f"{task}: {error}", flush=True)
            else:
                ending = next(filter(None, verdicts), None)
                passed += ending is None
                print(f"{task}: {ending or 'ok'}. {environment.observe(()).instruction}", flush=True)
    print(f"{passed} of {len(TASKS)} tasks ran.")
    return passed == len(TASKS)


if __name__ == "__main__":
    checks = {"memory": check_memory, "tasks": check_tasks}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--renderer", choices=("gl", "raster"), default="gl")
    arguments = parser.parse_args()
    raise SystemExit(not checks[arguments.check](arguments.renderer))
