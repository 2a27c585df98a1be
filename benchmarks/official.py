"""The stock RoboCasa loop beside both of Trivet's simulators.

Each ratio is the median over the tasks, of elapsed time. The robot is always moving, and every reset ends with three
images. The stock loop draws on every step, however often a policy replans. A whole episode is an expert's, played again
from its actions, and counts as the time for each of its steps, with its reset shared among them.
"""

from __future__ import annotations

import contextlib
import functools
import statistics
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
RESET, EPISODES, EPISODES_BY_16 = "reset", "whole episodes", "whole episodes, replanning every 16 steps"
"""The other kinds of work are numbers of steps between images."""
Work = int | str
TARGETS = {
    ("robocasa", "gl"): {1: None, 5: None, 16: 8, RESET: 4, EPISODES_BY_16: None},
    ("robocasa", "raster"): {1: None, 5: None, 16: 14, RESET: 4, EPISODES_BY_16: None},
    ("builtin", "raster"): {1: 60, 16: 200, RESET: 60, EPISODES: None, EPISODES_BY_16: None},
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


def play(environment: Environment, actions: Sequence[np.ndarray], every: int) -> None:
    for done, action in enumerate(actions, start=1):
        environment.step(Action(action))
        if done % every == 0:
            environment.observe(CAMERAS)


def time_steps(environment: Environment, steps: range, every: int) -> Seconds:
    actions = [moving_action(step) for step in steps]
    return timed(lambda: play(environment, actions, every)) / len(steps)


def time_episode(environment: Environment, task: str, actions: Sequence[np.ndarray], every: int) -> Seconds:
    return timed(lambda: (begin(environment, task), play(environment, actions, every))) / len(actions)


def time_stock(stock: StockLoop, task: str) -> tuple[dict[Work, Seconds], np.ndarray]:
    """With the last images."""
    reset = timed(lambda: stock.reset(task, episode(task).derive_seed("scene")))
    replies = []
    steps = timed(lambda: replies.extend(stock.step(moving_action(step)) for step in range(STOCK_STEPS)))
    return {RESET: reset, 1: steps / STOCK_STEPS}, np.array([replies[-1][name] for name in CAMERAS])


def time_official(environment: Environment, task: str) -> tuple[dict[Work, Seconds], np.ndarray]:
    """With the images of the moment at which the stock loop stopped."""
    seconds = {RESET: timed(lambda: begin(environment, task)), 5: time_steps(environment, range(STOCK_STEPS), 5)}
    seen = images(environment)
    seconds |= {1: time_steps(environment, range(5, 7), 1), 16: time_steps(environment, range(7, 23), 16)}
    return seconds, seen


def time_stock_episode(stock: StockLoop, task: str, actions: Sequence[np.ndarray]) -> tuple[Seconds, list[dict]]:
    """With its reply to each action."""
    replies, seed = [], episode(task).derive_seed("scene")
    return timed(lambda: (stock.reset(task, seed), replies.extend(map(stock.step, actions)))) / len(actions), replies


def unlike_states(environment: Environment, replies: list[dict]) -> int:
    """How many steps of the episode that was just played differ from the stock loop's. Its last images count as one."""
    ours = environment.evidence().series["qpos"][1:]
    unlike = sum(not np.array_equal(qpos, reply["qpos"]) for qpos, reply in zip(ours, replies, strict=True))
    return unlike + (not np.array_equal(images(environment), [replies[-1][name] for name in CAMERAS]))


def time_built_in(task: str) -> dict[Work, Seconds]:
    samples = defaultdict(list)
    with opened("builtin", "raster", task) as environment:
        # The first scene loads the compiled loops, and is not counted.
        for index in range(BUILT_IN_SCENES + 1):
            samples[RESET].append(timed(functools.partial(begin, environment, task, index)))
            samples[1].append(time_steps(environment, range(BUILT_IN_STEPS), 1))
            samples[16].append(time_steps(environment, range(BUILT_IN_STEPS, 2 * BUILT_IN_STEPS), 16))
        actions = expert_actions(environment, episode(task), "builtin")
        whole = {
            EPISODES: time_episode(environment, task, actions, 1),
            EPISODES_BY_16: time_episode(environment, task, actions, 16),
        }
    return {work: np.mean(values[1:], axis=0) for work, values in samples.items()} | whole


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
        unlike = steps = 0
        for task in TASKS:
            seconds["stock"][task], last = time_stock(stock, task)
            seen["stock"].append(last)
            seconds["builtin", "raster"][task] = time_built_in(task)
            for renderer, environment in official.items():
                seconds["robocasa", renderer][task], last = time_official(environment, task)
                seen[renderer].append(last)
            actions = expert_actions(official["gl"], episode(task))
            seconds["stock"][task][EPISODES], replies = time_stock_episode(stock, task, actions)
            for renderer, environment in official.items():
                seconds["robocasa", renderer][task][EPISODES_BY_16] = time_episode(environment, task, actions, 16)
            unlike, steps = unlike + unlike_states(official["gl"], replies), steps + len(actions)
    for (simulator, renderer), targets in TARGETS.items():
        for work, target in targets.items():
            label = (
                "three cameras on every step"
                if work == 1
                else f"replanning every {work} steps"
                if work in (5, 16)
                else work
            )
            stocks = {RESET: RESET, EPISODES: EPISODES, EPISODES_BY_16: EPISODES}.get(work, 1)
            ours = {task: times[work] for task, times in seconds[simulator, renderer].items()}
            theirs = {task: seconds["stock"][task][stocks] for task in ours}
            yield ratio(f"--sim {simulator} --renderer {renderer}, {label}", ours, theirs, target)
    yield Row("The expert's whole episodes", unlike, "steps unlike the stock loop's", at_most=0, detail=f"of {steps}")
    yield from pixel_differences({name: np.array(frames, dtype=int) for name, frames in seen.items()})


def ratio(work: str, ours: dict[str, Seconds], theirs: dict[str, Seconds], target: float | None) -> Row:
    cpu, elapsed = np.median([theirs[task] / ours[task] for task in ours], axis=0)
    mine, stock = (1000 * statistics.median(each[1] for each in times.values()) for times in (ours, theirs))
    detail = f"{mine:.4g} ms against {stock:.0f} ms; {cpu:.3g} x in CPU time; {len(ours)} tasks"
    return Row(work, elapsed, "x the speed of the stock loop", at_least=target, detail=detail)


def pixel_differences(seen: dict[str, np.ndarray]) -> Iterator[Row]:
    gl, raster = (np.abs(seen[renderer] - seen["stock"]) for renderer in ("gl", "raster"))
    yield Row("--sim robocasa --renderer gl", np.count_nonzero(gl), "values unlike the stock loop's", at_most=0)
    yield Row("--sim robocasa --renderer raster", raster.mean(), "levels of 255 from the stock loop's, on average")
