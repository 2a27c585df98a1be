"""What a reader must know before quoting a score."""

from __future__ import annotations

from collections.abc import Iterator

from trivet.contract.environment import Outcome
from trivet.contract.perturbations import as_option
from trivet.reports.results import Result, Run
from trivet.reports.wording import counted, origin_in_words


def limits(result: Result, *, in_a_study: bool = False) -> list[str]:
    """A study says for itself how its runs were perturbed, and which were stopped or are unfinished."""
    manifest = result.manifest
    found = [] if in_a_study else [sentence for run in result.runs for sentence in _of_standing(run)]
    found += [each for run in result.runs for each in _of_protocol(run, "The study" if in_a_study else run.name)]
    stated = [run.public.text(each) for run in result.runs for each in (*run.manifest.limits, *run.receipt.warnings)]
    if manifest.privileged and not any("privileged" in sentence for sentence in stated):
        found.append(
            "The policy is privileged: it read the simulator's state. Its score shows that the tasks can be done, "
            "not what a policy with cameras would reach."
        )
    if manifest.extra_sensors:
        found.append(
            "With --extra-sensors, the policy could see more than the benchmark's contract gives. "
            "Say so beside any score that kept to the contract."
        )
    if manifest.max_steps:
        found.append(f"Episodes ended after {manifest.max_steps} steps instead of at the benchmark's horizon.")
    if manifest.latency_ms:
        found.append(f"Every action was delayed by {manifest.latency_ms:g} ms of simulated time.")
    if failures := sum(episode.outcome is Outcome.SIMULATOR_FAILURE for episode in result.episodes):
        found.append(f"The simulator failed in {counted(failures, 'episode')}. These count as failures.")
    return list(dict.fromkeys(found + stated))


def _of_standing(run: Run) -> Iterator[str]:
    manifest = run.manifest
    done = f"{run.finished_episodes:,} of {counted(manifest.planned_episodes, 'episode')}"
    if run.altered:
        yield f"The episodes of {run.name} have changed since it ended. Check it with trivet verify."
    if run.decided:
        yield (
            f"Not a result: {run.name} stopped after {done}, when a test against another run decided. "
            "Wilson intervals do not hold after such a stop."
        )
    elif not run.complete:
        error = run.receipt.error
        cause = f" {run.public.text(f'It stopped on {error.kind}: {error.message}')[:330]}" if error else ""
        yield f"Not a result: {run.name} is incomplete, with {done}.{cause}"
    if manifest.perturbations:
        yield f"{run.name} was perturbed ({as_option(manifest.perturbations)}), so this is not the benchmark's score."
    if manifest.origin:
        yield f"Not a score: {run.name} is a branch, whose episodes all begin as {origin_in_words(manifest)}."
    if manifest.candidate:
        yield f"{run.name} is one of a sweep's candidates. If it was chosen for this score, quote its confirmation."


def _of_protocol(run: Run, name: str) -> Iterator[str]:
    manifest, protocol = run.manifest, run.manifest.protocol
    if len(manifest.tasks) < len(protocol.tasks):
        yield f"{name} covers {len(manifest.tasks)} of the {len(protocol.tasks)} tasks of {manifest.benchmark}."
    if manifest.instructions:
        own = f"{len(manifest.instructions)} of its {counted(len(manifest.tasks), 'task')}"
        yield f"{name} gave the policy the user's own instructions in {own}, and a score can depend on wording."
    if manifest.count != protocol.count:
        yield f"Each task has {counted(manifest.count, 'episode')}; the full protocol has {protocol.count}."
    if manifest.horizon != protocol.horizon and not manifest.max_steps:
        yield (
            f"Episodes had the time limits of --horizon {manifest.horizon}, so scores do not compare with those under "
            f"the usual ones, {protocol.horizon}."
        )
    if manifest.split != protocol.split:
        yield f"The split is {manifest.split}; results are published on {protocol.split}."
