"""Chooses the episodes, replays them, and puts the dataset in place once it is whole."""

from __future__ import annotations

import contextlib
import importlib.util
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trivet.catalog.registry import find_simulator
from trivet.contract.benchmark import Contract, Embodiment
from trivet.contract.environment import Outcome
from trivet.contract.errors import TrivetError, UsageError, missing_extra
from trivet.contract.signature import PolicySignature
from trivet.integrations.lerobot.conventions import export_signature
from trivet.integrations.lerobot.features import subtasks
from trivet.policies.lerobot.form import Conventions
from trivet.reports.privacy import PublicView
from trivet.runs.execution.jobs import Job
from trivet.runs.execution.scheduler import open_replay_scheduler
from trivet.runs.planning.plan import Plan, has_expert, plan_of_run
from trivet.runs.replay.demonstrations import Demonstrate, DemonstrateCorrection, DemonstrationFiles
from trivet.runs.rollout.recording import recorded_actions
from trivet.runs.storage.folder import RunFolder

if TYPE_CHECKING:
    from trivet.integrations.lerobot.dataset import DatasetWriter

Demonstration = tuple[int, DemonstrationFiles | None]
"""With the number of its run. None where the expert could not correct a failure."""


@dataclass(frozen=True)
class Exported:
    episodes: int
    frames: int
    left_out: int
    """Episodes of the outcome that was not asked for, and those without a single step."""
    uncorrected: int = 0
    """Failures from which the expert did not recover."""


def export_lerobot(
    run_folders: Sequence[Path],
    to: Path,
    *,
    failures: bool = False,
    corrections: bool = False,
    signature: str | PolicySignature | None = None,
    cameras: Sequence[str] | None = None,
    renderer: str | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    **settings: Any,
) -> Exported:
    """Write the runs' successful episodes, and with `failures` the others too, to the new or empty folder `to`.

    With `corrections`, it writes the expert's recoveries from their failed episodes instead.
    """
    if failures and corrections:
        raise UsageError("--corrections exports only the expert's recoveries. Leave out --failures.")
    if not all(map(importlib.util.find_spec, ("pandas", "pyarrow"))):
        raise missing_extra("The LeRobot export", "lerobot")
    from trivet.integrations.lerobot.dataset import DatasetWriter

    if to.exists() and (not to.is_dir() or any(to.iterdir())):
        raise UsageError(f"{to} already holds something. Give --to a new or empty folder.")
    runs = [RunFolder(path) for path in {path.resolve(): path for path in run_folders}.values()]
    plans = [plan_of_run(run.manifest, renderer=renderer, workers=workers, **settings) for run in runs]
    chosen, left_out = _choose_failures(runs, plans) if corrections else _choose_episodes(runs, failures)
    contract, total = _shared_contract(plans), sum(map(len, chosen))
    embodiment = contract.embodiments[0] if corrections else _first_embodiment(contract, runs, chosen)
    elsewhere = (plan.simulator.name for plan in plans if plan.simulator is not find_simulator(plan.benchmark, None))
    conventions = Conventions(
        signature=export_signature(contract, embodiment, signature, cameras), trained_in=next(elsewhere, None)
    )
    try:
        to.resolve().parent.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(prefix=f".{to.resolve().name}-", dir=to.resolve().parent) as scratch,
            contextlib.closing(_replay(runs, plans, chosen, conventions.signature, corrections)) as demonstrations,
        ):
            root = Path(scratch) / "dataset"
            about = {
                "renderer": renderer,
                "runs": [PublicView(run.manifest).manifest.model_dump(mode="json") for run in runs],
            }
            writer = DatasetWriter(root, conventions, embodiment.name, round(1 / contract.step_seconds))
            written = _write(writer, plans, demonstrations, about, lambda done: progress(done, total))
            root.replace(to.resolve())
    except OSError as error:
        raise TrivetError(f"{to} cannot be written: {error.strerror or error}.") from error
    return Exported(written, writer.frames, left_out, total - written)


def _choose_episodes(runs: Sequence[RunFolder], failures: bool) -> tuple[list[list[tuple[str, int]]], int]:
    """Each run's tasks and indices, and how many are left out."""
    chosen: list[list[tuple[str, int]]] = [[] for _ in runs]
    left_out = 0
    for run, keys in zip(runs, chosen, strict=True):
        for episode in run.episodes():
            if episode.steps > episode.first_own_step and (failures or episode.succeeded):
                keys.append((episode.task, episode.index))
            else:
                left_out += 1
    if not any(chosen):
        advice = " None succeeded: add --failures to export the others." if left_out and not failures else ""
        raise UsageError(f"There is no episode to export.{advice}")
    return chosen, left_out


def _choose_failures(runs: Sequence[RunFolder], plans: Sequence[Plan]) -> tuple[list[list[tuple[str, int]]], int]:
    """The policy's own, in the tasks that have an expert."""
    chosen, episodes = [], 0
    for run, plan in zip(runs, plans, strict=True):
        failures = [(each.task, each.index) for each in run.episodes() if each.outcome is Outcome.POLICY_FAILURE]
        chosen.append([(task, index) for task, index in failures if has_expert(plan.simulator, task)])
        episodes += sum(1 for task in run.manifest.tasks for _ in run.indices(task.name))
    if not any(chosen):
        raise UsageError(
            "There is nothing to correct: no episode is a policy's failure in a task that has an expert. "
            "Give a run of your policy, or leave out --corrections."
        )
    return chosen, episodes - sum(map(len, chosen))


def _first_embodiment(
    contract: Contract, runs: Sequence[RunFolder], chosen: Sequence[Sequence[tuple[str, int]]]
) -> Embodiment:
    run, key = next((run, keys[0]) for run, keys in zip(runs, chosen, strict=True) if keys)
    run.intact_episode(*key)
    kind = recorded_actions(run.series(*key), contract)[-1].kind
    return next(each for each in contract.embodiments if kind in (each.name, None))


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
    writer: DatasetWriter,
    plans: Sequence[Plan],
    demonstrations: Iterator[Demonstration],
    about: dict[str, Any],
    on_episode: Callable[[int], None],
) -> int:
    """Returns how many episodes it wrote."""
    origins = []
    with contextlib.closing(writer):
        for done, (run, files) in enumerate(demonstrations, start=1):
            if files:
                episode = files.episode
                writer.add(files, subtasks(episode, plans[run].stages(episode.task)))
                origin = episode.model_dump(mode="json", include={"task", "index", "outcome", "start_hash"})
                origins.append(
                    {"run": run, **origin} | ({"takeover_step": episode.origin.step} if episode.origin else {})
                )
            on_episode(done)
        if not origins:
            raise TrivetError("The expert recovered from none of the failures, so there is nothing to export.")
        writer.finish(about | {"episodes": origins})
    return len(origins)


def _replay(
    runs: Sequence[RunFolder],
    plans: Sequence[Plan],
    chosen: Sequence[Sequence[tuple[str, int]]],
    signature: PolicySignature,
    corrections: bool,
) -> Generator[Demonstration]:
    """In the chosen order, whichever worker finishes first."""
    for number, (run, plan, keys) in enumerate(zip(runs, plans, chosen, strict=True)):
        with open_replay_scheduler(plan) as scheduler:
            jobs = (_job(run, *key, signature, corrections) for key in keys)
            yield from ((number, files) for files in scheduler.results(jobs))


def _job(run: RunFolder, task: str, index: int, signature: PolicySignature, corrections: bool) -> Job[Any]:
    if corrections:
        return DemonstrateCorrection(run.lead_in(task, index, 0), signature)
    run.intact_episode(task, index)
    return Demonstrate(run.episode_files(task, index), signature)
