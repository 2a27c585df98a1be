"""Writes docs/benchmarks/gallery.md and its pictures: `python tools/gallery.py`."""

import math
from pathlib import Path

import numpy as np
from PIL import Image

from trivet.contract.environment import EpisodeId
from trivet.render.renderer import create_renderer
from trivet.robocasa365.builtin.episode import KitchenEpisode, sample_episode
from trivet.robocasa365.builtin.tasks import TASKS
from trivet.robocasa365.task_sets import TASK_SETS
from trivet.robots.panda import ROOT
from trivet.sim.pose import Pose

DOCS = Path(__file__).parents[1] / "docs"
WIDTH, HEIGHT, COLUMNS = 400, 300, 3
HEADING = """# The 50 tasks in pictures

Each picture is the start of episode 0 at seed 0 in [the built-in kitchens](robocasa365.md), with its instruction.
"""


def picture(episode: KitchenEpisode) -> Image.Image:
    """From whichever side of the robot shows most of what is to be handled."""
    world, base = episode.world, episode.world.pose(ROOT)
    points = [thing.position(world) for thing in episode.goal.handled]
    near = [point for point in points if math.dist(point[:2], base.position[:2]) < 1.5]
    target = np.mean([*near, base.apply((0.45, 0, 1.1))], axis=0)
    names = [thing.name for thing in episode.goal.handled]
    episode.paint_effects([name in episode.shown_effects() for name in episode.effects])
    renderer, camera, shots = create_renderer("raster", episode.model), episode.data.camera("overview"), []
    for bearing_rad in (0.8, -0.8, 0.55, -0.55, 1.05, -1.05):
        eye = Pose.at(target, base.yaw_rad + bearing_rad).apply((-1.25, 0, 0.55))
        camera.xpos, camera.xmat = eye, Pose.from_axes(eye, (0, 0, 1), eye - target).rotation.ravel()
        shot = renderer.render(episode.data, "overview", 2 * HEIGHT, 2 * WIDTH, segmentation=True)
        seen = sum(
            np.isin(shot.segmentation, np.flatnonzero(world.contacts.geoms(name))).sum() ** 0.3 for name in names
        )
        shots.append((episode.kitchen.layout.is_open_floor(eye), seen, -len(shots), shot.rgb))
    return Image.fromarray(max(shots)[-1]).reduce(2)


def cell(name: str) -> str:
    episode = sample_episode(TASKS[name], EpisodeId(task=name, split="pretrain", seed=0, index=0))
    picture(episode).save(DOCS / "images" / "tasks" / f"{name}.jpg", quality=82)
    return f"![{name}](../images/tasks/{name}.jpg) **{name}**. {episode.goal.instruction}"


if __name__ == "__main__":
    (DOCS / "images" / "tasks").mkdir(exist_ok=True)
    lines = [HEADING]
    for task_set, tasks in TASK_SETS.items():
        cells = [cell(task.name) for task in tasks] + [""] * (-len(tasks) % COLUMNS)
        rows = [" | ".join(cells[first : first + COLUMNS]) for first in range(0, len(cells), COLUMNS)]
        lines += [f"## `robocasa365-{task_set}`\n", "| " * COLUMNS + "|", "|---" * COLUMNS + "|"]
        lines += [*(f"| {row} |" for row in rows), ""]
    (DOCS / "benchmarks" / "gallery.md").write_text("\n".join(lines), encoding="utf-8")
