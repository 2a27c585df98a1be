"""Videos of recorded episodes: those that a run ends with, and `trivet replay`."""

from __future__ import annotations

import contextlib
import logging
import os
from pathlib import Path
from typing import Any

from trivet.contract.errors import TrivetError, UsageError, unknown_name
from trivet.runs.executors import Executor, InProcess, call, replies_to
from trivet.runs.folder import RunFolder
from trivet.runs.host import Message
from trivet.runs.plan import Plan, plan_of_run
from trivet.runs.writer import write_whole
from trivet.workflows.progress import Progress

HEIGHT, WIDTH = 384, 512
_LARGEST_SIDE = 2048


def film_run(folder: RunFolder, plan: Plan, executor: Executor, progress: Progress) -> None:
    """Make the videos that `--videos` asks for and that are not there yet. A failure costs only its video."""
    wanted = [key for key in _chosen(folder, plan.options.videos) if not folder.video_path(*key).exists()]
    requests = ((_request(folder, *key, None, HEIGHT, WIDTH, every_step=False), key) for key in wanted)
    progress.filmed(0, len(wanted))
    for done, reply in enumerate(replies_to(executor, requests), start=1):
        if fault := reply.fault:
            logging.getLogger("trivet").warning("No video of %s %d: %s", *reply.tag, fault.traceback or fault.message)
        else:
            try:
                write_whole(folder.video_path(*reply.tag), reply.result())
            except TrivetError as error:
                raise TrivetError(f"{error} The episodes are safe: --resume makes the videos and report.") from error
        progress.filmed(done, len(wanted))


def replay(
    run: str | os.PathLike[str],
    task: str,
    index: int,
    *,
    camera: str | None = None,
    height: int = HEIGHT,
    width: int = WIDTH,
    to: Path | None = None,
    **options: Any,
) -> Path:
    """Film one episode, and return the video's path. `options` are `renderer` and `robocasa_python`."""
    folder = RunFolder(run)
    names = [each.name for each in folder.manifest.tasks]
    if task not in names:
        raise unknown_name("task", task, names)
    if index < 0 or not folder.episode_path(task, index).exists():
        recorded = list(folder.indices(task))
        has = f"{len(recorded)}, from {recorded[0]} to {recorded[-1]}" if recorded else "none"
        raise UsageError(f"{folder.path} has no episode {index} of {task}. It has {has}.")
    if not all(64 <= side <= _LARGEST_SIDE and side % 2 == 0 for side in (height, width)):
        raise UsageError(f"A video's height and width must be even, from 64 to {_LARGEST_SIDE}.")
    if to is not None and (to.suffix.lower() != ".mp4" or to.exists()):
        raise UsageError(f"--to needs the name of a new .mp4 file, but {to} is not one.")
    plan = plan_of_run(folder.manifest, **options)
    if camera is not None and camera not in plan.simulator.film_cameras:
        raise unknown_name("camera", camera, plan.simulator.film_cameras)
    folder.intact_episode(task, index)
    with contextlib.closing(InProcess(plan)) as executor:
        call(executor, {"job": "prepare"}).result()
        video = call(executor, _request(folder, task, index, camera, height, width, every_step=True)).result()
    usual = folder.video_path(task, index)
    path = to or (usual.with_stem(f"{usual.stem}-{camera}") if camera else usual)
    write_whole(path, video)
    return path


def _chosen(folder: RunFolder, videos: str) -> list[tuple[str, int]]:
    tasks = [task.name for task in folder.manifest.tasks] if videos != "none" else []
    if videos == "all":
        return [(task, index) for task in tasks for index in folder.indices(task)]
    chosen = []
    for task in tasks:
        first: dict[bool, int] = {}
        for episode in folder.episodes(task):
            first.setdefault(episode.succeeded, episode.index)
            if len(first) == 2:
                break
        chosen += [(task, index) for index in first.values()]
    return chosen


def _request(
    folder: RunFolder, task: str, index: int, camera: str | None, height: int, width: int, *, every_step: bool
) -> Message:
    framing = {"camera": camera, "height": height, "width": width, "every_step": every_step}
    return {"job": "film", **folder.episode_bytes(task, index), **framing}
