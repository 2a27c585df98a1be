"""`raster` beside MuJoCo's renderer on OSMesa, without shadows or antialiasing: the same model and views for both.

The work is a step's three 256 x 256 cameras, riding on a robot that moves through a full kitchen. Times are the
process's CPU time, so OSMesa's threads count. Each figure is the median over six tasks, or the worst where it says so.
"""

from __future__ import annotations

import copy
import itertools
import os
import statistics
from collections.abc import Iterable
from contextlib import closing

import mujoco

from benchmarks.timing import Row, median_seconds
from tests.render.comparing import everything, psnr_db, share_within_a_millimetre
from trivet.contract.environment import EpisodeId
from trivet.render.gl import GlRenderer
from trivet.render.raster.renderer import RasterRenderer
from trivet.render.renderer import Renderer
from trivet.robocasa365.builtin.episode import sample_episode
from trivet.robocasa365.builtin.tasks import TASKS
from trivet.robocasa365.contract import ACTION_WIDTH

TASK_NAMES = (
    "CloseBlenderLid",
    "CloseFridge",
    "OpenDrawer",
    "PickPlaceCounterToStove",
    "PickPlaceSinkToCounter",
    "TurnOnMicrowave",
)
CAMERAS = ("agentview_left", "agentview_right", "wrist")
SIDE = 256
MOMENTS, STEPS_APART = 8, 4
ROUNDS = 3


def moving_robot(task: str) -> tuple[mujoco.MjModel, list[mujoco.MjData]]:
    episode_id = EpisodeId(task=task, split="pretrain", seed=0, index=0)
    episode, rng, moments = sample_episode(TASKS[task], episode_id), episode_id.generator("motion"), []
    for name in episode.effects:
        episode.model.geom(name).rgba[3] = 0
    for _ in range(MOMENTS):
        action = rng.uniform(-0.6, 0.6, ACTION_WIDTH)
        for _ in range(STEPS_APART):
            episode.advance(action)
        moments.append(copy.copy(episode.data))
    return episode.model, moments


def draw(renderer: Renderer, moments: list[mujoco.MjData]) -> None:
    for data, camera in itertools.product(moments, CAMERAS):
        renderer.render(data, camera, SIDE, SIDE)


def compare(task: str) -> dict[str, float]:
    model, moments = moving_robot(task)
    raster = RasterRenderer(model)
    with closing(GlRenderer(model, effects=False)) as gl:
        ours, theirs = median_seconds(lambda: draw(raster, moments), lambda: draw(gl, moments), rounds=ROUNDS)
        pairs = [
            [everything(renderer, data, camera, SIDE, SIDE) for renderer in (raster, gl)]
            for data, camera in itertools.product(moments[::4], CAMERAS)
        ]
    (first_step,) = median_seconds(lambda: draw(RasterRenderer(model), moments[:1]), rounds=ROUNDS)
    return {
        "speed": theirs / ours,
        "raster_ms": 1e3 * ours / MOMENTS,
        "gl_ms": 1e3 * theirs / MOMENTS,
        "first_step": first_step * MOMENTS / theirs,
        "first_step_ms": 1e3 * first_step,
        "psnr_db": min(psnr_db(*pair) for pair in pairs),
        "depth": min(share_within_a_millimetre(*pair) for pair in pairs),
    }


def measure() -> Iterable[Row]:
    os.environ["MUJOCO_GL"] = "osmesa"
    results = [compare(task) for task in TASK_NAMES]
    median = {key: statistics.median(result[key] for result in results) for key in results[0]}
    worst = {key: min(result[key] for result in results) for key in results[0]}
    times = f"{median['raster_ms']:.1f} ms against {median['gl_ms']:.0f} ms a step"
    yield Row("raster, three cameras", median["speed"], "x as fast as gl on OSMesa", at_least=14, detail=times)
    yield Row("raster, in the worst kitchen", worst["speed"], "x as fast as gl on OSMesa", at_least=8)
    detail = f"{median['first_step_ms']:.0f} ms"
    yield Row(
        "a new raster renderer and its first step", median["first_step"], "x the time of a gl step", detail=detail
    )
    yield Row("PSNR of the worst frame", worst["psnr_db"], "dB against gl", at_least=28)
    yield Row("depth within 1 mm in the worst frame", 100 * worst["depth"], "% of pixels", at_least=99)
