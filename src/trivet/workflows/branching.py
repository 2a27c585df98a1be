"""`trivet branch`: plays a recorded episode up to a step, and hands it to a policy."""

from __future__ import annotations

import dataclasses
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trivet.contract.environment import Event
from trivet.contract.errors import UsageError
from trivet.reports.events import event_in_words
from trivet.runs.execution.scheduler import open_replay_scheduler
from trivet.runs.planning.options import OPTION_NAMES, flag
from trivet.runs.planning.plan import has_expert, plan_of_run
from trivet.runs.replay.resimulation import CheckSimulator
from trivet.runs.replay.takeovers import TryExpert
from trivet.runs.storage.folder import RunFolder, open_run
from trivet.runs.storage.records import Episode, Manifest
from trivet.runs.storage.writer import RunWriter
from trivet.workflows.evaluation import run_plan

_OF_THE_ORIGIN = ("tasks", "seed", "split", "sim", "perturb")
_ONLY_FOR_SCORES = ("against", "track")
_FIRST_TRIES = 8
_EVENTS_TOLD, _SECONDS_TOLD = 3, 3.0


@dataclass(frozen=True)
class Branched:
    run: RunFolder
    finding: str
    """What `--step auto` found. Otherwise empty."""


def branch(
    run: str | os.PathLike[str], task: str, index: int, out: Path, *, step: str, progress: bool = True, **options: Any
) -> Branched:
    """`step` is a number or `auto`, and `options` are those of a run. The policy is never taken from the record."""
    origin, folder = open_run(run), RunFolder(out.expanduser())
    episode = origin.require_episode(task, index)
    for name in (*_OF_THE_ORIGIN, *_ONLY_FOR_SCORES):
        if options.get(name) is not None:
            why = "has the scene of its origin" if name in _OF_THE_ORIGIN else "gives no score"
            raise UsageError(f"{flag(name)} does not apply to a branch, which {why}. Leave it out.")
    options = {"policy": "expert", "count": 1} | options
    if options["policy"] != "expert":
        options.setdefault("latency_ms", origin.manifest.latency_ms)
    plan = plan_of_run(origin.manifest, tasks=[task], **options)
    RunWriter(folder, resume=plan.options.resume).close()  # A folder that is in use is refused before any search.
    max_steps, finding = plan.max_steps(task), ""
    last_step = max(min(episode.steps, max_steps) - 1, 0)
    if step.strip().lower() == "auto":
        settings = {name: value for name, value in options.items() if name not in OPTION_NAMES}
        chosen, finding = _last_chance(origin, episode, max_steps, settings, progress)
    elif step.strip().isdecimal() and len(step) < 20 and int(step) <= last_step:
        chosen = int(step)
    else:
        raise UsageError(f"--step takes auto, or for this episode a number from 0 to {last_step}, not {step[:20]!r}.")
    lead_in = origin.lead_in(task, index, chosen)

    def as_a_branch(manifest: Manifest) -> Manifest:
        tasks = tuple(each.model_copy(update={"floor": None}) for each in manifest.tasks)
        return manifest.model_copy(update={"origin": lead_in.origin, "tasks": tasks})

    run_plan(dataclasses.replace(plan, lead_in=lead_in), folder, progress=progress, admit=as_a_branch)
    return Branched(folder, finding)


def last_success(succeeds: Callable[[int], bool], last: int) -> int | None:
    """From 0 to `last`. It looks from the end first, since a task can be lost for a while and then be open again."""
    failed = last + 1
    for found in sorted({last * number // _FIRST_TRIES for number in range(_FIRST_TRIES + 1)}, reverse=True):
        if succeeds(found):
            break
        failed = found
    else:
        return None
    while failed - found > 1:
        middle = (found + failed) // 2
        found, failed = (middle, failed) if succeeds(middle) else (found, middle)
    return found


def _last_chance(
    origin: RunFolder, episode: Episode, max_steps: int, settings: dict[str, Any], progress: bool
) -> tuple[int, str]:
    name, manifest = f"{episode.task} {episode.index}", origin.manifest
    if episode.succeeded:
        raise UsageError(f"{name} succeeded, so --step auto has nothing to find. Give the number of a step.")
    plan = plan_of_run(manifest, workers=1, **settings)
    if not has_expert(plan.simulator, episode.task):
        raise UsageError(
            f"--step auto needs an expert, and the {manifest.simulator} simulator has none for {episode.task}. "
            "Give the number of a step."
        )
    last_step = max(min(episode.steps, max_steps) - 1, 0)
    with open_replay_scheduler(plan) as scheduler:
        scheduler.run(CheckSimulator())

        def succeeds(step: int, horizon: int = max_steps) -> bool:
            result = scheduler.run(TryExpert(origin.lead_in(episode.task, episode.index, step), horizon))
            if progress:
                logging.getLogger("trivet").warning(
                    "From step %d, the expert %s.", step, "finishes" if result else "fails"
                )
            return result

        step = last_success(succeeds, last_step)
        if step is None:
            raise UsageError(f"The expert cannot finish {name} in time even from its start. Give the number of a step.")
        # With time to spare, it shows whether anything was lost but time.
        later = min(step + round(_SECONDS_TOLD / manifest.step_seconds), last_step)
        is_only_late = later > step and succeeds(later, later + max_steps)
    return step, _finding(episode, step, manifest.step_seconds, is_only_late)


def _finding(episode: Episode, step: int, step_seconds: float, is_only_late: bool) -> str:
    def told(events: list[Event]) -> str:
        return "; ".join(f"step {each.step}, {event_in_words(each)}" for each in events)

    sentences = [f"The expert can still finish from step {step} ({step * step_seconds:.1f} s) of {episode.steps}."]
    later = [event for event in episode.events if event.step > step][:_EVENTS_TOLD]
    if step + 1 >= episode.steps:
        sentences.append(f"The episode ended there, with {episode.ending.replace('_', ' ')}.")
    elif is_only_late:
        sentences.append("After that it lacks only time: with a longer horizon, it finishes from later too.")
        if earlier := [event for event in episode.events if event.step <= step][-_EVENTS_TOLD:]:
            sentences.append(f"The last events before: {told(earlier)}.")
    elif not later:
        sentences.append("No event follows, so the arm or an object was moved to where the expert is at a loss.")
    if later:
        sentences.append(f"What happened next: {told(later)}.")
    return " ".join(sentences)
