"""What the controllers add to the physics, in full kitchens."""

from __future__ import annotations

import copy
import statistics
import time
from collections.abc import Iterator

import mujoco
import numpy as np

from benchmarks.timing import Row
from trivet.contract.environment import EpisodeId
from trivet.robocasa365.builtin.episode import sample_episode
from trivet.robocasa365.builtin.tasks import TASKS
from trivet.robots.mobile_panda.control import SUBSTEPS

_TASKS = ("CloseBlenderLid", "CloseFridge", "OpenDrawer", "PickPlaceCounterToStove", "TurnOffStove", "TurnOnMicrowave")


def measure() -> Iterator[Row]:
    pairs = [_control_and_bare_seconds(task) for task in _TASKS]
    ratio = statistics.median(ours / bare for ours, bare in pairs)
    detail = f"{1000 * statistics.median(ours for ours, _ in pairs):.2f} ms, median of {len(_TASKS)} tasks"
    yield Row("Control step", ratio, "x the time of mj_step(nstep=25)", at_most=1.15, detail=detail)


def _control_and_bare_seconds(task: str) -> list[float]:
    """Both start each round from the same state, with the arm moving."""
    episode = sample_episode(TASKS[task], EpisodeId(task=task, split="pretrain", seed=0, index=0))
    model, bare, seconds = episode.model, copy.copy(episode.data), []
    for action in np.random.default_rng(0).uniform(-0.5, 0.5, (200, 12)) * (np.arange(12) < 7):
        episode.advance(action)
        mujoco.mj_copyData(bare, model, episode.data)
        start = time.process_time()
        episode.robot.step(action)
        middle = time.process_time()
        mujoco.mj_step(model, bare, SUBSTEPS)
        seconds.append((middle - start, time.process_time() - middle))
    return np.median(seconds, axis=0).tolist()
