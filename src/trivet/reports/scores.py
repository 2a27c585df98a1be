"""Success rates by task, by set and overall, and what lies behind the failures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from trivet.contract.environment import Outcome
from trivet.reports.results import Result, ScoredTask
from trivet.stats.intervals import mean_rate

Level = Literal["overall", "set", "task"]


@dataclass(frozen=True)
class Score:
    """Of some tasks, each weighing the same. None stands for what was not measured."""

    tasks: int
    episodes: int
    successes: int
    simulator_failures: int
    rate: float | None
    interval: tuple[float, float] | None
    progress: float | None
    strict_rate: float | None
    """Counts only the successes in which everything that the instruction asks was done."""
    floor: float | None
    """What the best of a few blind policies scores on each task."""


@dataclass(frozen=True)
class Row:
    level: Level
    name: str
    task_set: str | None
    scores: list[Score | None]
    """One for each result. None where it has none of these tasks."""


def score(tasks: Iterable[ScoredTask]) -> Score:
    played = [task for task in tasks if task.episodes]
    by_task, floors = [task.episodes for task in played], [task.plan.floor for task in played]
    episodes = [episode for of_task in by_task for episode in of_task]
    counts = [(sum(episode.succeeded for episode in of_task), len(of_task)) for of_task in by_task]
    rate, interval = mean_rate(counts) if counts else (None, None)

    def mean_over_tasks(values: Sequence[Sequence[float | None]]) -> float | None:
        measured = [[value for value in of_task if value is not None] for of_task in values]
        return fmean(map(fmean, measured)) if episodes and sum(map(len, measured)) == len(episodes) else None

    has_strict_rule = any(episode.strict is not None for episode in episodes)
    # A task with no stricter rule asks for nothing beyond success.
    strict = [[each.succeeded and each.strict is not False for each in task] for task in by_task]
    return Score(
        tasks=len(by_task),
        episodes=len(episodes),
        successes=sum(successes for successes, _ in counts),
        simulator_failures=sum(episode.outcome is Outcome.SIMULATOR_FAILURE for episode in episodes),
        rate=rate,
        interval=interval,
        progress=mean_over_tasks([[episode.progress for episode in of_task] for of_task in by_task]),
        strict_rate=mean_over_tasks(strict) if has_strict_rule else None,
        floor=fmean(floor or 0.0 for floor in floors) if floors and None not in floors else None,
    )


def score_rows(results: Sequence[Result]) -> list[Row]:
    """The overall row, then each set followed by its tasks. A lone set has no row of its own."""
    sets: dict[str, dict[str, None]] = {}
    for result in results:
        for name, task in result.tasks.items():
            sets.setdefault(task.plan.task_set, {})[name] = None

    def row(level: Level, name: str, task_set: str | None, names: Iterable[str]) -> Row:
        chosen = [[result.tasks[name] for name in names if name in result.tasks] for result in results]
        return Row(level, name, task_set, [score(tasks) if tasks else None for tasks in chosen])

    rows = [row("overall", "Overall", None, {name for names in sets.values() for name in names})]
    for task_set, names in sets.items():
        if len(sets) > 1:
            rows.append(row("set", task_set, task_set, names))
        rows += [row("task", name, task_set, [name]) for name in names]
    return rows


def failure_reasons(result: Result) -> list[tuple[str, int]]:
    """Commonest first."""
    return Counter(episode.reason for episode in result.episodes if episode.reason).most_common()


def funnel(task: ScoredTask) -> list[tuple[str, int]]:
    """How many episodes completed each stage. Empty where the simulator cannot measure stages."""
    completed = Counter(stage for episode in task.episodes for stage in set(episode.stages_done))
    return [(stage, completed[stage]) for stage in task.plan.stages]
