"""Videos of recorded episodes: those that a run ends with, and `trivet replay`."""

from __future__ import annotations

import dataclasses
import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from trivet.contract.errors import TrivetError, UsageError, unknown_name
from trivet.runs.execution.scheduler import Scheduler, open_replay_scheduler
from trivet.runs.planning.plan import Plan, plan_of_run
from trivet.runs.replay.filming import Film, VideoPane
from trivet.runs.replay.resimulation import CheckSimulator
from trivet.runs.storage.folder import EpisodeFiles, RunFolder
from trivet.runs.storage.writer import write_whole
from trivet.workflows.progress import Progress

_LARGEST_SIDE = 2048


def film_run(folder: RunFolder, plan: Plan, scheduler: Scheduler, progress: Progress) -> None:
    """Make the videos that `--videos` asks for."""
    film_episodes(folder, _chosen(folder, plan.options.videos), plan, scheduler, progress)


def film_episodes(
    folder: RunFolder, episodes: Iterable[tuple[str, int]], plan: Plan, scheduler: Scheduler, progress: Progress
) -> None:
    """Those, by task and index, that have no video yet. A failure costs only its video."""
    wanted = [key for key in episodes if not folder.video_path(*key).exists()]
    jobs = (_film(folder.episode_files(*key), plan, height=384, width=512, every_step=False) for key in wanted)
    progress.filming(len(wanted))
    for done, reply in enumerate(scheduler.as_completed(jobs, keep_going=True), start=1):
        assert isinstance(reply.job, Film)
        episode = reply.job.files.episode
        if fault := reply.fault:
            why = fault.traceback or fault.message
            logging.getLogger("trivet").warning("No video of %s %d: %s", episode.task, episode.index, why)
        else:
            try:
                write_whole(folder.video_path(episode.task, episode.index), reply.result())
            except TrivetError as error:
                raise TrivetError(f"{error} The episodes are safe: --resume makes the videos and report.") from error
        progress.filmed(done, len(wanted))


def replay(
    run: str | os.PathLike[str],
    task: str,
    index: int,
    *,
    height: int,
    width: int,
    camera: str | None = None,
    to: Path | None = None,
    renderer: str | None = None,
    **settings: Any,
) -> Path:
    """Film one episode, and return the video's path. `settings` are the simulator's own."""
    folder = RunFolder(run)
    folder.require_episode(task, index)
    if not all(64 <= side <= _LARGEST_SIDE and side % 2 == 0 for side in (height, width)):
        raise UsageError(f"A video's height and width must be even, from 64 to {_LARGEST_SIDE}.")
    if to is not None and (to.suffix.lower() != ".mp4" or to.exists()):
        raise UsageError(f"--to needs the name of a new .mp4 file, but {to} is not one.")
    plan = plan_of_run(folder.manifest, renderer=renderer, workers=1, **settings)
    if camera is not None and camera not in plan.simulator.film_cameras:
        raise unknown_name("camera", camera, plan.simulator.film_cameras)
    job = _film(folder.episode_files(task, index), plan, height, width, renderer, camera, every_step=True)
    with open_replay_scheduler(dataclasses.replace(plan, renderer=job.renderer)) as scheduler:
        scheduler.run(CheckSimulator())
        video = scheduler.run(job)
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


def _film(
    files: EpisodeFiles,
    plan: Plan,
    height: int,
    width: int,
    renderer: str | None = None,
    camera: str | None = None,
    *,
    every_step: bool,
) -> Film:
    # A path tracer takes seconds for a frame, so it films only when asked to by name.
    renderer = renderer or (plan.simulator.renderers[0] if plan.renderer == "pathtrace" else plan.renderer)
    main = VideoPane(camera or plan.simulator.film_cameras[0], height, width)
    # A path tracer takes nearly as long over a small view as over a large one.
    return Film(files, renderer, main, camera is None and renderer != "pathtrace", every_step)
