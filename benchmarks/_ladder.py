"""Policies from good to blind, played alike in both of RoboCasa365's simulators.

Each outcome is added to a journal, so a command that is stopped carries on where it was. Delete the journal once
scenes, rules or the expert have changed.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import json
import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

from benchmarks._episodes import episode, opened
from trivet.catalog.registry import find_benchmark, find_simulator
from trivet.contract.environment import Environment, Outcome
from trivet.contract.values import Action
from trivet.robocasa365.contract import CONTRACT
from trivet.robocasa365.task_sets import HORIZONS, TASK_SETS
from trivet.runs.rollout.noise import with_noise
from trivet.skills.path_follower import PathFollower

SEED = 6000
SIMULATORS = ("builtin", "robocasa")
ATOMIC = [task.name for task in TASK_SETS["atomic-seen"]]
STEPS = {task.name: task.horizons[HORIZONS[0]] for tasks in TASK_SETS.values() for task in tasks}
_STEPS_AFTER_A_REPLAY = 40


class Trial(NamedTuple):
    simulator: str
    policy: str
    task: str
    number: int


class Start(NamedTuple):
    """What a policy of the ladder may use."""

    trial: Trial
    environment: Environment
    rng: np.random.Generator


def expert(start: Start) -> Iterator[np.ndarray]:
    act = find_simulator(find_benchmark("robocasa365"), start.trial.simulator).expert(start.environment)
    while isinstance(action := act(), Action):
        yield action.values


def noisy(deviation: float, start: Start) -> Iterator[np.ndarray]:
    for values in expert(start):
        yield with_noise(Action(values), deviation, CONTRACT, start.rng).values


def delayed(steps: int, start: Start) -> Iterator[np.ndarray]:
    on_the_way = deque([np.zeros(12)] * steps)
    for values in expert(start):
        on_the_way.append(values)
        yield on_the_way.popleft()


class _Miscalibrated:
    """A robot whose hand is not quite where it says."""

    def __init__(self, robot: Any, error_m: np.ndarray) -> None:
        self._robot, self._error_m = robot, error_m

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._robot, name)
        return value.shifted(self._error_m) if name in ("base_from_grip", "base_from_target") else value


def misaimed(error_m: float, start: Start) -> Iterator[np.ndarray]:
    """By the same distance all through an episode, in a random direction."""
    direction = start.rng.normal(size=3)
    error = error_m * direction / np.linalg.norm(direction)
    actions = expert(start)
    with mock.patch("trivet.skills.manipulator.PathFollower", lambda robot: PathFollower(_Miscalibrated(robot, error))):
        first = list(itertools.islice(actions, 1))  # The expert is built for its first action.
    yield from itertools.chain(first, actions)


def replay(start: Start) -> Iterator[np.ndarray]:
    """The expert's actions in the next episode of the task, and then two seconds of stillness."""
    environment, trial, actions = start.environment, start.trial, []
    environment.reset(episode(trial.task, trial.number + 1, SEED))
    for values in itertools.islice(expert(start), STEPS[trial.task]):
        actions.append(values)
        if environment.step(Action(values)):
            break
    environment.reset(episode(trial.task, trial.number, SEED))
    yield from actions
    yield from np.zeros((_STEPS_AFTER_A_REPLAY, 12))


Player = Callable[[Start], Iterable[np.ndarray]]
BLIND: dict[str, Player] = {
    "ones": lambda start: itertools.repeat(np.ones(12)),
    "forward": lambda start: itertools.repeat(np.array([0.5, 0, 0, 0, 0, 0, 1, 0.5, 0, 0, 0, 0])),
    "spin": lambda start: itertools.repeat(np.array([0.5, 0, 0, 0, 0, 0, 1, 0, 0, 0.5, 0, 0])),
    "random": lambda start: (start.rng.uniform(-1, 1, 12) for _ in itertools.count()),
    "replay": replay,
}
FLAWED: dict[str, Player] = {
    **{f"noise {each}": functools.partial(noisy, each) for each in (0.15, 0.6)},
    **{f"delay {50 * steps} ms": functools.partial(delayed, steps) for steps in (1, 2)},
    **{f"pose error {each} mm": functools.partial(misaimed, each / 1000) for each in (20, 40)},
}
POLICIES: dict[str, Player] = {"expert": expert, **FLAWED, **BLIND}
_open: dict[tuple[str, str], contextlib.closing[Environment]] = {}


def _environment(simulator: str, task: str) -> Environment:
    """One child process plays every official task."""
    key = simulator, task * (simulator == "builtin")
    if key not in _open:
        for other in list(_open):
            _open.pop(other).thing.close()
        _open[key] = opened(simulator, "raster", task)
    return _open[key].thing


def _play(trial: Trial) -> tuple[Trial, bool]:
    environment, which = _environment(trial.simulator, trial.task), episode(trial.task, trial.number, SEED)
    environment.reset(which)
    actions = POLICIES[trial.policy](Start(trial, environment, which.generator("policy")))
    for values in itertools.islice(actions, STEPS[trial.task]):
        if verdict := environment.step(Action(np.array(values, dtype=np.float64))):
            return trial, verdict.outcome is Outcome.SUCCESS
    return trial, False


def outcomes(journal: Path, trials: Iterable[Trial]) -> dict[Trial, bool]:
    """Plays those that have not been played, on every core."""
    wanted = list(trials)
    lines = journal.read_text().splitlines() if journal.exists() else []
    known = {Trial(*row[:4]): row[4] for row in map(json.loads, lines)}
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with multiprocessing.get_context("spawn").Pool() as pool, journal.open("a", buffering=1) as file:
        left = [trial for trial in wanted if trial not in known]
        for trial, succeeded in pool.imap_unordered(_play, left):
            known[trial] = succeeded
            print(json.dumps([*trial, succeeded]), file=file)
    return {trial: known[trial] for trial in wanted}
