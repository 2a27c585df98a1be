"""Chooses the episodes, replays them, and puts the dataset in place once it is whole."""

from __future__ import annotations

import contextlib
import importlib.util
import itertools
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trivet.contract.benchmark import Contract
from trivet.contract.conventions import Modality
from trivet.contract.errors import TrivetError, UsageError, missing_extra, unknown_name
from trivet.reports.privacy import PublicView
from trivet.runs.execution.scheduler import open_replay_scheduler
from trivet.runs.planning.plan import Plan, plan_of_run
from trivet.runs.replay.demonstrations import Demonstrate, DemonstrationFiles
from trivet.runs.storage.folder import RunFolder
from trivet.runs.storage.records import Episode

Demonstration = tuple[int, Episode, DemonstrationFiles]
"""With the number of its run."""


@dataclass(frozen=True)
class Exported:
    episodes: int
    frames: int
    left_out: int
    """Failures that were not asked for, and episodes without a single step."""


def export_lerobot(
    run_folders: Sequence[Path],
    to: Path,
    *,
    failures: bool = False,
    cameras: Sequence[str] | None = None,
    renderer: str | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    **settings: Any,
) -> Exported:
    """Write the runs' successful episodes, and with `failures` the others too, to the new or empty folder `to`."""
    if not all(map(importlib.util.find_spec, ("pandas", "pyarrow"))):
        raise missing_extra("The LeRobot export", "lerobot")
    if to.exists() and (not to.is_dir() or any(to.iterdir())):
        raise UsageError(f"{to} already holds something. Give --to a new or empty folder.")
    runs = [RunFolder(path) for path in {path.resolve(): path for path in run_folders}.values()]
    plans = [plan_of_run(run.manifest, renderer=renderer, workers=workers, **settings) for run in runs]
    chosen, left_out = _choose_episodes(runs, failures)
    contract, total = _shared_contract(plans), sum(map(len, chosen))
    contract = contract.with_cameras(_colour_cameras(contract, cameras))
    names = [camera.name for camera in contract.cameras]
    try:
        to.resolve().parent.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(prefix=f".{to.resolve().name}-", dir=to.resolve().parent) as scratch,
            contextlib.closing(_replay(runs, plans, chosen, names)) as demonstrations,
        ):
            root = Path(scratch) / "dataset"
            about = {
                "renderer": renderer,
                "runs": [PublicView(run.manifest).manifest.model_dump(mode="json") for run in runs],
            }
            frames = _write(root, contract, demonstrations, about, lambda done: progress(done, total))
            root.replace(to.resolve())
    except OSError as error:
        raise TrivetError(f"{to} cannot be written: {error.strerror or error}.") from error
    return Exported(total, frames, left_out)


def _choose_episodes(runs: Sequence[RunFolder], failures: bool) -> tuple[list[list[tuple[str, int]]], int]:
    """Each run's tasks and indices, and how many are left out."""
    chosen: list[list[tuple[str, int]]] = [[] for _ in runs]
    left_out = 0
    for run, keys in zip(runs, chosen, strict=True):
        for episode in run.episodes():
            if episode.steps and (failures or episode.succeeded):
                keys.append((episode.task, episode.index))
            else:
                left_out += 1
    if not any(chosen):
        advice = " None succeeded: add --failures to export the others." if left_out and not failures else ""
        raise UsageError(f"There is no episode to export.{advice}")
    return chosen, left_out


def _colour_cameras(contract: Contract, wanted: Sequence[str] | None) -> Sequence[str]:
    names = [camera.name for camera in contract.cameras if camera.modality is Modality.RGB]
    for name in wanted or ():
        if name not in names:
            raise unknown_name("colour camera", name, names)
    return names if wanted is None else wanted


def _shared_contract(plans: Sequence[Plan]) -> Contract:
    first = plans[0].benchmark
    for plan in plans:
        contract = plan.benchmark.contract
        if plan.options.extra_sensors != plans[0].options.extra_sensors:
            raise UsageError(
                "Only some of the runs had --extra-sensors, which widens the state. Export them separately."
            )
        if (contract.embodiments, contract.cameras) != (first.contract.embodiments, first.contract.cameras):
            raise UsageError(
                f"{first.name} and {plan.benchmark.name} have different robots or cameras. Export them separately."
            )
        plan.simulator.prepare([task.name for task in plan.tasks], plan.simulator_options)
    return first.contract


def _write(
    root: Path,
    contract: Contract,
    demonstrations: Iterator[Demonstration],
    about: dict[str, Any],
    on_episode: Callable[[int], None],
) -> int:
    """Returns the number of frames."""
    from trivet.integrations.lerobot.dataset import DatasetWriter  # Needs the extra.

    first = next(demonstrations)
    embodiment = next(each for each in contract.embodiments if each.name == first[2].embodiment)
    origins = []
    with contextlib.closing(DatasetWriter(root, contract, embodiment)) as writer:
        for run, episode, files in itertools.chain([first], demonstrations):
            if files.embodiment != embodiment.name:
                raise UsageError(
                    f"The episodes mix {embodiment.name} and {files.embodiment} actions, and a LeRobot dataset can "
                    "hold only one kind. Export the runs separately."
                )
            writer.add(episode, files)
            origin = episode.model_dump(mode="json", include={"task", "index", "outcome", "start_hash"})
            origins.append({"run": run, **origin})
            on_episode(len(origins))
        writer.finish(about | {"episodes": origins})
    return writer.frames


def _replay(
    runs: Sequence[RunFolder], plans: Sequence[Plan], chosen: Sequence[Sequence[tuple[str, int]]], cameras: list[str]
) -> Generator[Demonstration]:
    """In the chosen order, whichever worker finishes first."""
    for number, (run, plan, keys) in enumerate(zip(runs, plans, chosen, strict=True)):
        with open_replay_scheduler(plan) as scheduler:
            jobs = (_job(run, *key, cameras) for key in keys)
            for key, files in zip(keys, scheduler.results(jobs), strict=True):
                yield number, run.episode(*key), files


def _job(run: RunFolder, task: str, index: int, cameras: list[str]) -> Demonstrate:
    run.intact_episode(task, index)
    return Demonstrate(run.episode_files(task, index), cameras)
