"""The full protocol, which a published result must follow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from trivet.contract.errors import TrivetError
from trivet.contract.perturbations import as_option
from trivet.reports.results import Result, Run
from trivet.reports.wording import counted
from trivet.runs.replay.verification import verify

_MOST_SHOWN = 12


class NotPublishableError(TrivetError):
    """Some run falls short of the full protocol."""


def require_full_protocol(results: Sequence[Result]) -> None:
    """Raises `NotPublishableError`, listing the `shortfalls`."""
    if problems := shortfalls(results):
        listed = "".join(f"\n  - {problem}" for problem in problems)
        raise NotPublishableError(
            f"Only the full protocol can be published.{listed}\nWithout --publish, it is reported."
        )


def shortfalls(results: Sequence[Result]) -> list[str]:
    """What falls short of the full protocol or fails verification."""
    found = [problem for result in results for problem in _of_result(result)] + list(_duplicates(results))
    # Verifying reads every file, so it waits until nothing else stands in the way.
    found = found or [
        problem for result in results for run in result.runs for problem in verify(run.folder.path).problems
    ]
    problems = list(dict.fromkeys(found))
    if len(problems) > _MOST_SHOWN:
        problems[_MOST_SHOWN:] = [f"And {len(problems) - _MOST_SHOWN} more."]
    return problems


def _of_result(result: Result) -> Iterator[str]:
    for run in result.runs:
        yield from shortfalls_of(run)
        if missing := [task for task in run.manifest.protocol.tasks if task not in result.tasks]:
            names = ", ".join(missing[:5]) + ", ..." * (len(missing) > 5)
            yield f"{result.label} lacks {counted(len(missing), 'task')} of {run.manifest.benchmark}: {names}."
            if not (run.manifest.policy.identified or run.manifest.policy.id):
                yield "Trivet did not see this policy load, so its runs are joined only under one --policy-id."


def shortfalls_of(run: Run) -> Iterator[str]:
    manifest, protocol = run.manifest, run.manifest.protocol
    if run.decided:
        yield f"{run.name} was stopped early by {'its sweep' if manifest.candidate else '--against'}."
    elif not run.complete:
        yield f"{run.name} is incomplete, with {run.finished_episodes} of {manifest.planned_episodes} episodes."
    if manifest.benchmark.startswith("debug-"):
        yield f"{run.name} is a run of {manifest.benchmark}, which is only for debugging."
    if manifest.count != protocol.count:
        yield f"{run.name} has {counted(manifest.count, 'episode')} of each task, not {protocol.count}."
    if manifest.split != protocol.split:
        yield f"{run.name} is on the split {manifest.split}, not {protocol.split}."
    if manifest.max_steps:
        yield f"{run.name} replaced the horizon with --max-steps {manifest.max_steps}."
    if manifest.instructions:
        yield f"{run.name} replaced the benchmark's wording with --instructions."
    if manifest.perturbations:
        yield f"{run.name} was perturbed with --perturb {as_option(manifest.perturbations)}."
    if manifest.origin:
        yield f"{run.name} is a branch of another run's episode."
    if manifest.latency_ms:
        yield f"{run.name} delayed its actions with --latency-ms {manifest.latency_ms:g}."


def _duplicates(results: Sequence[Result]) -> Iterator[str]:
    """One policy may not meet the same start twice, whether within a run or by being given two runs."""
    first_met: dict[tuple[str, ...], tuple[Run, int]] = {}
    for result in results:
        manifest = result.manifest
        policy = manifest.model_dump_json(
            include={"policy", "signature", "execution_steps", "renderer", "extra_sensors", "horizon"}
        )
        for name, task in result.tasks.items():
            for episode in task.episodes:
                run, index = first_met.setdefault((policy, name, episode.start_hash), (task.run, episode.index))
                if run is not task.run:
                    yield f"{task.run.name} duplicates episodes of {run.name}, with the same policy."
                elif index != episode.index:
                    yield f"In {run.name}, episode {episode.index} of {name} duplicates the start of episode {index}."
