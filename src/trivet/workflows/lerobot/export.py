"""Chooses the episodes, replays them, and puts the dataset in place once it is whole."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import itertools
import multiprocessing
import tempfile
from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trivet.contract.benchmark import Contract
from trivet.contract.errors import TrivetError, UsageError, missing_extra
from trivet.runs.folder import RunFolder
from trivet.runs.plan import plan_of_run
from trivet.workflows.lerobot.demonstrations import Demonstration, Replayer, Source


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
    renderer: str | None = None,
    robocasa_python: Path | None = None,
    workers: int = 1,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Exported:
    """Write the runs' successful episodes, and with `failures` the others too, to the new or empty folder `to`."""
    if not all(map(importlib.util.find_spec, ("pandas", "pyarrow"))):
        raise missing_extra("The LeRobot export", "lerobot")
    if to.exists() and (not to.is_dir() or any(to.iterdir())):
        raise UsageError(f"{to} already holds something. Give --to a new or empty folder.")
    runs = [RunFolder(path) for path in {path.resolve(): path for path in run_folders}.values()]
    options = {"renderer": renderer, "robocasa_python": robocasa_python}
    sources, left_out = _choose_episodes(runs, failures)
    contract = _shared_contract(runs, options)
    try:
        to.resolve().parent.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(prefix=f".{to.resolve().name}-", dir=to.resolve().parent) as scratch,
            contextlib.closing(_replay(sources, options, min(workers, len(sources)))) as demonstrations,
        ):
            root = Path(scratch) / "dataset"
            about = {"renderer": renderer, "runs": [run.manifest.model_dump(mode="json") for run in runs]}
            frames = _write(root, contract, demonstrations, runs, about, lambda done: progress(done, len(sources)))
            root.replace(to.resolve())
    except OSError as error:
        raise TrivetError(f"{to} cannot be written: {error.strerror or error}.") from error
    return Exported(len(sources), frames, left_out)


def _choose_episodes(runs: Sequence[RunFolder], failures: bool) -> tuple[list[Source], int]:
    sources, left_out = [], 0
    for run in runs:
        for episode in run.episodes():
            if episode.steps and (failures or episode.succeeded):
                sources.append(Source(run.path, episode.task, episode.index))
            else:
                left_out += 1
    if not sources:
        advice = " None succeeded: add --failures to export the others." if left_out and not failures else ""
        raise UsageError(f"There is no episode to export.{advice}")
    return sources, left_out


def _shared_contract(runs: Sequence[RunFolder], options: Mapping[str, Any]) -> Contract:
    plans = [plan_of_run(run.manifest, **options) for run in runs]
    first = plans[0].benchmark
    for plan in plans:
        contract = plan.benchmark.contract
        if (contract.embodiments, contract.cameras) != (first.contract.embodiments, first.contract.cameras):
            raise UsageError(
                f"{first.name} and {plan.benchmark.name} have different robots or cameras. Export them separately."
            )
        plan.simulator.prepare([task.name for task in plan.tasks], plan.simulator_options)
    return first.contract


def _write(
    root: Path,
    contract: Contract,
    demonstrations: Generator[Demonstration],
    runs: Sequence[RunFolder],
    about: dict[str, Any],
    on_episode: Callable[[int], None],
) -> int:
    """Returns the number of frames."""
    from trivet.workflows.lerobot.dataset import DatasetWriter  # Needs the extra.

    first = next(demonstrations)
    embodiment = next(each for each in contract.embodiments if each.name == first.embodiment)
    paths, origins = [run.path for run in runs], []
    with contextlib.closing(DatasetWriter(root, contract, embodiment)) as writer:
        for each in itertools.chain([first], demonstrations):
            if each.embodiment != embodiment.name:
                raise UsageError(
                    f"The episodes mix {embodiment.name} and {each.embodiment} actions, and a LeRobot dataset can "
                    "hold only one kind. Export the runs separately."
                )
            writer.add(each)
            origin = each.episode.model_dump(mode="json", include={"task", "index", "outcome", "start_hash"})
            origins.append({"run": paths.index(each.source.run), **origin})
            on_episode(len(origins))
        writer.finish(about | {"episodes": origins})
    return writer.frames


def _replay(sources: Sequence[Source], options: Mapping[str, Any], workers: int) -> Generator[Demonstration]:
    """In the order of `sources`, with only a few finished episodes waiting in memory."""
    if workers == 1:
        with contextlib.closing(Replayer(options)) as replayer:
            yield from map(replayer, sources)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        submitted = (pool.submit(_replay_in_worker, source, **options) for source in sources)
        waiting = deque(itertools.islice(submitted, 2 * workers))
        while waiting:
            yield waiting.popleft().result()
            waiting.extend(itertools.islice(submitted, 1))
    except BrokenProcessPool as error:
        raise TrivetError("A worker died, perhaps for lack of memory. Try again with fewer --workers.") from error
    finally:
        pool.shutdown(cancel_futures=True)


@functools.cache
def _workers_replayer(**options: Any) -> Replayer:
    return Replayer(options)


def _replay_in_worker(source: Source, **options: Any) -> Demonstration:
    return _workers_replayer(**options)(source)
