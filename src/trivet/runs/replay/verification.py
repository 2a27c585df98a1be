"""Checks that a run folder is whole, adds up and, if asked, happens again."""

from __future__ import annotations

import hashlib
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from trivet.runs.execution.scheduler import open_replay_scheduler
from trivet.runs.planning import provenance
from trivet.runs.planning.machine import describe_machine
from trivet.runs.planning.plan import plan_of_run
from trivet.runs.replay.resimulation import CheckSimulator, Resimulate
from trivet.runs.storage.folder import DamagedRunError, RunFolder, file_sha256
from trivet.runs.storage.records import Episode, Receipt, Status
from trivet.runs.storage.tally import Tally

_LARGEST_SOURCE_BYTES = 2**28


@dataclass(frozen=True)
class Verification:
    problems: list[str]
    episodes: int
    """How many were found intact."""
    resimulated: int


def verify(
    run: str | os.PathLike[str],
    *,
    resimulate: bool = False,
    on_resimulated: Callable[[int, int], None] = lambda done, total: None,
    **options: Any,
) -> Verification:
    """Changes nothing. `options` are `workers` and the simulator's own, for resimulating.

    Raises `UsageError` if `run` is not a run, or cannot be simulated again here.
    """
    folder = RunFolder(run)
    try:
        manifest, receipt = folder.manifest, folder.receipt
    except DamagedRunError as error:
        return Verification([str(error)], 0, 0)
    problems = [*_check_status(folder, receipt), *_check_source(folder), *_check_for_strays(folder)]
    tally = Tally(manifest)
    episode_problems = list(_check_episodes(folder, receipt, tally))
    problems += episode_problems
    # A running receipt lags its episodes, and a damaged episode would only be reported over again in each total.
    if receipt.status in (Status.COMPLETE, Status.DECIDED) and not episode_problems:
        problems += _check_totals(folder, receipt, tally)
    if resimulate:
        problems += _resimulate(folder, tally, on_resimulated, options)
    return Verification(problems, tally.episodes, tally.episodes if resimulate else 0)


def _check_status(folder: RunFolder, receipt: Receipt) -> Iterator[str]:
    manifest = folder.manifest
    if not folder.receipt_path.exists():
        yield f"{folder.receipt_path} is missing."
        return
    if receipt.status in (Status.INCOMPLETE, Status.ERROR):
        yield f"The receipt's status is {receipt.status}, so the run is no result. Finish it with --resume."
    could_stop = manifest.against or manifest.candidate
    if receipt.status is Status.DECIDED and not (could_stop and receipt.decision and receipt.decision.better):
        yield "The receipt's status is decided, but no test against another run decided it."
    if receipt.manifest_sha256 and receipt.manifest_sha256 != file_sha256(folder.manifest_path):
        yield f"{folder.manifest_path} was edited: it does not match the hash in the receipt."
    elif receipt.status is not Status.ERROR and not receipt.manifest_sha256:
        yield "The receipt lacks the manifest's hash."
    elif (receipt.benchmark, receipt.simulator) != (manifest.benchmark, manifest.simulator):
        yield "The receipt names another benchmark or simulator than the manifest."


def _check_source(folder: RunFolder) -> Iterator[str]:
    try:
        with zipfile.ZipFile(folder.source_path) as zipped:
            if sum(entry.file_size for entry in zipped.infolist()) > _LARGEST_SOURCE_BYTES:
                raise zipfile.BadZipFile(f"it unpacks to over {_LARGEST_SOURCE_BYTES >> 20} MB")
            files = {name: zipped.read(name) for name in zipped.namelist()}
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        yield f"{folder.source_path} is missing or truncated ({error})."
        return
    if provenance.source_sha256(files) != folder.manifest.source_sha256:
        yield f"{folder.source_path} does not hold the source that the manifest's hash names."
    policy = folder.manifest.policy
    for name in policy.archived:
        archived = files.get(provenance.archived_name(name))
        if archived is None or hashlib.sha256(archived).hexdigest() != policy.files.get(name):
            yield f"{folder.source_path} does not hold the {name} that the manifest's hash names."


def _check_for_strays(folder: RunFolder) -> Iterator[str]:
    names = {task.name for task in folder.manifest.tasks}
    for path in (folder.path / "episodes").rglob("[!.]*"):
        if path.suffix not in (".json", ".npz"):
            continue
        task, index = path.parent.name, int(path.stem) if path.stem.isdecimal() else -1
        planned = task in names and 0 <= index < folder.manifest.count
        if not planned or path.with_suffix(".json") != folder.episode_path(task, index):
            yield f"{path} is a duplicate or a stray: the run has no such episode."


def _check_episodes(folder: RunFolder, receipt: Receipt, tally: Tally) -> Iterator[str]:
    manifest = folder.manifest
    required = manifest.count if receipt.status is Status.COMPLETE else 0
    if receipt.status is Status.DECIDED and receipt.decision:
        required = receipt.decision.pairs // len(manifest.tasks)
    for task in manifest.tasks:
        starts: dict[str, int] = {}
        for index in range(manifest.count):
            path = folder.episode_path(task.name, index)
            if index >= required and not path.exists():
                continue
            try:
                episode = folder.intact_episode(task.name, index)
                contradiction = _contradiction(episode, len(folder.series(task.name, index).get("actions", ())))
            except DamagedRunError as error:
                yield str(error)
                continue
            if contradiction or episode.steps > task.max_steps:
                yield f"{path} contradicts itself: {contradiction or 'it has more steps than the horizon'}."
            elif episode.origin != manifest.origin:
                yield f"{path} is of another branch than the manifest names."
            elif starts.setdefault(episode.start_hash, index) != index and not manifest.origin:
                yield f"{path} is a duplicate: it has the same start as episode {starts[episode.start_hash]}."
            else:
                tally.add(episode)


def _contradiction(episode: Episode, actions: int) -> str | None:
    if episode.steps != actions:
        return f"it has {episode.steps} steps and {actions} actions"
    if not episode.succeeded == (episode.reason is None) == (episode.ending == "success"):
        return f"its outcome is {episode.outcome}, its ending {episode.ending} and its reason {episode.reason}"
    return None


def _check_totals(folder: RunFolder, receipt: Receipt, tally: Tally) -> Iterator[str]:
    counted = Receipt(status=receipt.status, **tally.receipt_fields(folder))
    if receipt.tasks.keys() != counted.tasks.keys():
        yield "The receipt lists other tasks than the manifest."
        return
    scores: list[tuple[str, Any, Any]] = [(name, receipt.tasks[name], counted.tasks[name]) for name in counted.tasks]
    for name, stated, found in [*scores, ("the whole run", receipt, counted)]:
        if (stated.successes, stated.episodes) != (found.successes, found.episodes):
            yield (
                f"For {name}, the receipt says {stated.successes} of {stated.episodes}, "
                f"but the episodes give {found.successes} of {found.episodes}."
            )
        elif _rounded(stated.wilson95) != _rounded(found.wilson95):
            yield f"For {name}, the receipt's interval does not follow from its counts."
        elif getattr(stated, "sha256", None) != getattr(found, "sha256", None):
            yield f"An episode of {name} was edited or replaced: together they do not match the hash in the receipt."


def _rounded(interval: tuple[float, float] | None) -> list[float]:
    """Another machine's square root may differ in the last digit."""
    return [round(limit, 9) for limit in interval or ()]


def _resimulate(
    folder: RunFolder, tally: Tally, on_resimulated: Callable[[int, int], None], options: dict[str, Any]
) -> list[str]:
    plan = plan_of_run(folder.manifest, **options)
    source = provenance.read_source(plan.benchmark, plan.simulator)
    same_code = provenance.source_sha256(source) == folder.manifest.source_sha256
    intact = (each for each in plan.episodes() if tally.has(each.task, each.index))
    jobs = (Resimulate(folder.episode_files(each.task, each.index), with_diagnosis=same_code) for each in intact)
    problems = []
    with open_replay_scheduler(plan) as scheduler:
        scheduler.run(CheckSimulator())
        for done, reply in enumerate(scheduler.as_completed(jobs, keep_going=True), start=1):
            if differences := [reply.fault.message] if reply.fault else reply.result():
                assert isinstance(reply.job, Resimulate)
                episode = reply.job.files.episode
                path = folder.episode_path(episode.task, episode.index)
                problems.append(f"{path} does not repeat: {'; '.join(differences)}.")
            on_resimulated(done, tally.episodes)
    here = provenance.package_versions()
    changed = [f"{name} {version}" for name, version in folder.manifest.packages.items() if here.get(name) != version]
    recorded = folder.manifest.machine.get("processor")
    changed += [f"the processor {recorded}"] * (recorded not in (None, describe_machine().get("processor")))
    if problems and changed:
        return [*sorted(problems), f"The run used {', '.join(changed)}, unlike this install, which may be the cause."]
    return sorted(problems)
