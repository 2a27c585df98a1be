"""What `trivet run` prints when a run has ended."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from trivet.reports.timing import timing_in_words
from trivet.reports.wording import counted, percent, points, points_range
from trivet.runs.storage.folder import RunFolder
from trivet.runs.storage.records import Decision, Status
from trivet.stats.intervals import wilson95


def summary_lines(run: RunFolder) -> Iterator[str]:
    manifest, receipt = run.manifest, run.receipt
    failures: dict[str, Counter[str]] = defaultdict(Counter)
    for episode in run.episodes():
        if episode.reason:
            failures[episode.task][episode.reason] += 1
    task_sets: dict[str, list[str]] = defaultdict(list)
    for task in manifest.tasks:
        task_sets[task.task_set].append(task.name)
    width = max(len(name) for name in [*receipt.tasks, *task_sets]) + 2
    # Wilson's interval does not hold for a run that was stopped because of its results, or for tries at one scene.
    with_interval = receipt.status is Status.COMPLETE and not manifest.origin
    why_not = "a branch" if manifest.origin else "stopped early"

    def score(names: list[str]) -> str:
        successes = sum(receipt.tasks[name].successes for name in names)
        episodes = sum(receipt.tasks[name].episodes for name in names)
        low, high = wilson95(successes, episodes)
        digits = len(str(receipt.episodes))
        text = f"{successes:>{digits}}/{episodes:<{digits}} {percent(successes / episodes):>6}"
        return f"{text}  {f'[{low:.1%}, {high:.1%}]':<16}" if with_interval else text

    for task_set, names in task_sets.items():
        if len(task_sets) > 1 and len(names) > 1:
            yield f"{task_set:<{width + 2}}{score(names)}".rstrip()
        for name in names:
            reasons = ", ".join(f"{count} {reason}" for reason, count in failures[name].most_common())
            yield f"  {name:<{width}}{score([name])}  {reasons}".rstrip()
    low, high = wilson95(receipt.successes, receipt.episodes)
    yield (
        f"{manifest.policy_label}{' (privileged)' if manifest.privileged else ''} on {manifest.benchmark}, "
        f"{manifest.simulator} simulator: {receipt.successes}/{receipt.episodes} succeeded, "
        f"{percent(receipt.successes / receipt.episodes)}"
        + (f" (Wilson 95% interval {low:.1%} to {high:.1%})" if with_interval else f" ({why_not}: not a score)")
    )
    if receipt.decision:
        yield _decision(receipt.decision)
    if receipt.timing and receipt.timing.queries:
        yield from (f"{label}: {text}" for label, text in timing_in_words(receipt.timing).items())
    if receipt.retries:
        yield f"Restarts after a fault: {len(receipt.retries)}. The receipt lists them."
    yield from (f"Warning: {warning}" for warning in receipt.warnings)
    yield f"Report: {run.report_path}"


def _decision(decision: Decision) -> str:
    finding = {"this": "Decided: better than", "other": "Decided: worse than", None: "Undecided against"}
    return (
        f"{finding[decision.better]} {decision.against} after {counted(decision.pairs, 'pair')}: "
        f"{points(decision.difference)} points (95% confidence sequence {points_range(decision.interval)})"
    ) + ". That does not show them to be equal." * (decision.better is None)
