"""Two policies, episode by episode on the same starts."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from trivet.contract.spec import Spec
from trivet.reports.comparability import (
    IncomparableRunsError,
    other_differences,
    require_comparable,
    require_same_start,
)
from trivet.reports.results import Brief, Result, Run, ScoredTask, load_result
from trivet.reports.wording import counted, p_text, points, points_range
from trivet.stats.paired import PairCounts, holm, mcnemar_exact, paired_interval
from trivet.stats.sequential import anytime_p_value, confidence_sequence

ALPHA = 0.05

Method = Literal["mcnemar_exact", "anytime_valid"]
_METHODS = {"mcnemar_exact": (mcnemar_exact, paired_interval), "anytime_valid": (anytime_p_value, confidence_sequence)}


class Side(Spec):
    policy: str
    runs: tuple[str, ...]


class Difference(Spec):
    pairs: int
    both: int
    only_a: int
    only_b: int
    neither: int
    rate_a: float
    rate_b: float
    difference: float
    """B's success rate less A's."""
    interval: tuple[float, float]
    p_value: float
    better: Literal["a", "b"] | None


class TaskDifference(Difference):
    """Its `better` follows `p_holm`. Its interval is not corrected for the number of tasks."""

    p_holm: float


class Comparison(Difference):
    a: Side
    b: Side
    simulator: str
    method: Method
    tasks: dict[str, TaskDifference]
    notes: tuple[str, ...]

    def verdict(self, a: str = "A", b: str = "B") -> str:
        if self.better is None:
            low, high = (f"{100 * abs(limit):.1f}" for limit in self.interval)
            return f"Undecided: {b} may be anywhere from {low} points worse than {a} to {high} points better."
        return f"{b} is {'better' if self.better == 'b' else 'worse'} than {a}."

    def by_task(self) -> str:
        """How many tasks show a difference by themselves."""
        tasks, standing = counted(len(self.tasks), "task"), sum(bool(task.better) for task in self.tasks.values())
        if standing:
            return f"The difference is significant in {standing} of {tasks}, each tested alone"
        fewest = min(task.pairs for task in self.tasks.values())
        return f"With {counted(fewest, 'pair')} for each, no task shows a significant difference alone"

    def evidence(self) -> str:
        test = "exact McNemar" if self.method == "mcnemar_exact" else "anytime-valid"
        return (
            f"{points(self.difference)} points (95% interval {points_range(self.interval)}) over "
            f"{counted(self.pairs, 'pair')}; {test} p {p_text(self.p_value, relation=True)}"
        )


def compare(a: str | os.PathLike[str], b: str | os.PathLike[str]) -> Comparison:
    """Do what `trivet compare` does: test whether B succeeds more or less often than A, on the same starts.

    Args:
        a: The baseline's run, or its folder.
        b: The run to set against it.

    Raises:
        TrivetError: Saying why, if the runs cannot be paired.

    Example:
        comparison = trivet.compare("runs/old", "runs/new")
        print(comparison.verdict(), comparison.difference, comparison.interval)
    """
    return compare_results(*(load_result(Path(each).expanduser()) for each in (a, b)))


def paired_episodes(a: Result, b: Result) -> dict[str, list[tuple[Brief, Brief]]]:
    """By task. Raises `IncomparableRunsError`, saying why, unless both are finished and met the same starts."""
    for run_a, run_b in _run_pairs(a, b):
        require_comparable(run_a.manifest, run_b.manifest)
    for run in _runs(a, b):
        _require_finished(run)
    return {name: _pair(task, b.tasks[name]) for name, task in a.tasks.items() if name in b.tasks}


def overall_difference(a: Result, b: Result, alpha: float) -> Difference:
    """With an interval that errs with chance `alpha`. Raises as `paired_episodes` does."""
    counts = sum(map(_count, paired_episodes(a, b).values()), PairCounts())
    return difference_of(counts, _method(a, b), alpha)


def compare_results(a: Result, b: Result) -> Comparison:
    """Raises as `paired_episodes` does."""
    counts = {name: _count(pairs) for name, pairs in paired_episodes(a, b).items()}
    runs, method = _runs(a, b), _method(a, b)
    total = sum(counts.values(), PairCounts())
    adjusted = holm([_METHODS[method][0](each) for each in counts.values()])
    tasks = {}
    for (name, each), p_holm in zip(counts.items(), adjusted, strict=True):
        alone = difference_of(each, method)
        tasks[name] = TaskDifference(
            **dict(alone) | {"better": alone.better if p_holm < ALPHA else None}, p_holm=p_holm
        )
    return Comparison(
        **dict(difference_of(total, method)),
        a=Side(policy=a.label, runs=tuple(run.name for run in a.runs)),
        b=Side(policy=b.label, runs=tuple(run.name for run in b.runs)),
        simulator=" and ".join(dict.fromkeys(each.manifest.simulator for each in (a, b))),
        method=method,
        tasks=tasks,
        notes=tuple(_notes(a, b, runs, total.pairs)),
    )


def _run_pairs(a: Result, b: Result) -> list[tuple[Run, Run]]:
    shared = [(task.run, b.tasks[name].run) for name, task in a.tasks.items() if name in b.tasks]
    return list(dict.fromkeys(shared)) or [(a.runs[0], b.runs[0])]


def _runs(a: Result, b: Result) -> list[Run]:
    return list(dict.fromkeys(run for pair in _run_pairs(a, b) for run in pair))


def _method(a: Result, b: Result) -> Method:
    return "anytime_valid" if any(run.decided for run in _runs(a, b)) else "mcnemar_exact"


def _require_finished(run: Run) -> None:
    if not run.complete and not run.decided:
        raise IncomparableRunsError(
            f"The runs cannot be compared: {run.name} is incomplete, with {run.finished_episodes} of "
            f"{run.manifest.planned_episodes} episodes. Finish it with `trivet run --resume`."
        )


def _usable(task: ScoredTask) -> list[Brief]:
    """An early stop also leaves episodes that ended ahead of their round. Those are more often successes."""
    decision = task.run.receipt.decision
    rounds = (
        decision.pairs // len(task.run.manifest.tasks) if task.run.decided and decision else task.run.manifest.count
    )
    usable = [episode for episode in task.episodes if episode.index < rounds]
    if not usable or len(usable) < rounds:
        raise IncomparableRunsError(
            f"The runs cannot be compared: {task.run.name} has lost episodes of {task.plan.name}. "
            "`trivet verify` names them."
        )
    return usable


def _pair(a: ScoredTask, b: ScoredTask) -> list[tuple[Brief, Brief]]:
    pairs = list(zip(_usable(a), _usable(b), strict=False))
    for of_a, of_b in pairs:
        require_same_start(of_a, of_b)
    return pairs


def _count(pairs: Sequence[tuple[Brief, Brief]]) -> PairCounts:
    return PairCounts.of((of_a.succeeded, of_b.succeeded) for of_a, of_b in pairs)


def difference_of(counts: PairCounts, method: Method, alpha: float = ALPHA) -> Difference:
    test, interval = _METHODS[method]
    p_value = test(counts)
    return Difference(
        pairs=counts.pairs,
        both=counts.both,
        only_a=counts.only_a,
        only_b=counts.only_b,
        neither=counts.neither,
        rate_a=(counts.both + counts.only_a) / counts.pairs,
        rate_b=(counts.both + counts.only_b) / counts.pairs,
        difference=counts.difference,
        interval=interval(counts, alpha),
        p_value=p_value,
        better=None if p_value >= alpha else "b" if counts.difference > 0 else "a",
    )


def _notes(a: Result, b: Result, runs: Sequence[Run], pairs: int) -> list[str]:
    notes = []
    if a.manifest.simulator != b.manifest.simulator:
        notes.append(
            f"The runs are on two physics engines, {a.manifest.simulator} and {b.manifest.simulator}, and are paired "
            "on the same drawn variations. A policy that works on only one of them is exploiting it."
        )
    if differences := other_differences(a.manifest, b.manifest):
        notes.append(f"Besides their policies, the runs differ in {'; '.join(differences)}.")
    if a.manifest.privileged != b.manifest.privileged:
        names = ", ".join(run.name for run in (a if a.manifest.privileged else b).runs)
        notes.append(f"Only the policy of {names} read the simulator's state, which a real robot could not.")
    for result in (a, b):
        if unpaired := len(result.episodes) - pairs:
            names = ", ".join(run.name for run in result.runs)
            notes.append(f"Left out for want of a partner: {counted(unpaired, 'episode')} of {names}.")
    for run in runs:
        if run.decided:
            notes.append(f"{run.name} stopped early, so the tests and intervals are those that hold at any stop.")
        elif run.manifest.against:
            notes.append(
                f"{run.name} was already tested as it ran (--against). This is a second look at the same episodes."
            )
        if run.altered:
            notes.append(f"The episodes of {run.name} have changed since it ended. Check it with `trivet verify`.")
        if not run.manifest.policy.takes_seed:
            notes.append(f"The server of {run.name} takes no seed, so even a repeat of it would differ on some pairs.")
    return notes
