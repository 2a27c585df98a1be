"""The scores of some runs as tables, a chart and data, and a comparison as plain text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from trivet.contract.perturbations import as_option
from trivet.contract.text import printable_line
from trivet.reports.exhibits.model import Chart, Line, Mark, Table
from trivet.reports.exhibits.text import aligned_lines, as_markdown, csv_file, markdown_lines
from trivet.reports.limits import limits
from trivet.reports.results import Result
from trivet.reports.scores import Row, Score, score_rows
from trivet.reports.wording import (
    clipped,
    p_text,
    percent,
    percent_range,
    points,
    points_range,
    result_keys,
    time_limit_in_words,
    words,
)

if TYPE_CHECKING:
    from trivet.reports.comparison import Comparison, Difference

_CSV_HEADERS = {
    b"policy,level,task_set,task,episodes,successes,success_rate,": b",status,runs",
    b"run,policy,task_set,task,": b",base_hash,instruction",
    b"run,role,": b",interval_low,interval_high",
}
"""How each begins and ends: that of scores, of episodes, and of a study."""
_MARKDOWN_LEGEND = "Success rate (Wilson 95% interval), successes/episodes. Every task weighs the same."
_MOST_TASKS_DRAWN, _MOST_COLUMNS_WITH_INTERVALS = 20, 2


def is_csv_table(data: bytes) -> bool:
    """Whether Trivet wrote this, and nobody has added a column."""
    header = data.partition(b"\n")[0].rstrip()
    return any(header.startswith(start) and header.endswith(end) for start, end in _CSV_HEADERS.items())


def is_markdown_table(data: bytes) -> bool:
    """Whether `markdown_table` wrote this, and nobody has written notes around it."""
    lines = [line for line in data.decode(errors="replace").splitlines() if line and line != _MARKDOWN_LEGEND]
    ours = all(line.startswith(("| ", "- ", "**")) for line in lines)
    return ours and data.startswith(b"| Task | ") and _MARKDOWN_LEGEND.encode() in data


def csv_table(results: Sequence[Result]) -> bytes:
    return csv_file(score_lines(results))


def score_lines(results: Sequence[Result]) -> list[dict[str, Any]]:
    """One for each result and row. Rates are fractions, and what was not measured is None."""
    rows = score_rows(results)
    return [
        _csv_line(result, row, score)
        for number, result in enumerate(results)
        for row in rows
        if (score := row.scores[number])
    ]


def episode_lines(results: Sequence[Result]) -> Iterator[dict[str, Any]]:
    for result in results:
        for run in result.runs:
            yield from ({"run": run.name, "policy": result.label, **row} for row in run.folder.episode_rows())


def paper_tables(results: Sequence[Result]) -> list[Table]:
    """A line for each policy, and then one for each task."""
    rows, keys = score_rows(results), result_keys(len(results))
    sets = [row for row in rows if row.level == "set"]
    several, with_intervals = len(results) > 1, len(results) <= _MOST_COLUMNS_WITH_INTERVALS

    def rate(score: Score | None, with_interval: bool = False) -> str:
        if score is None:
            return ""
        return percent(score.rate) + f" ({percent_range(score.interval)})" * with_interval

    by_policy = [
        Line(
            [
                f"{keys[number]}: " * several + clipped(result.label, 24 if sets else 48),
                *(rate(row.scores[number]) for row in sets),
                rate(rows[0].scores[number], with_interval=True),
            ]
        )
        for number, result in enumerate(results)
    ]
    by_task = [
        Line(
            [row.name, *(rate(score, with_intervals) for score in row.scores)],
            is_strong=row.level != "task",
            starts_group=row.level == "set" or (row is rows[1] and not sets),
        )
        for row in rows
    ]
    overall = f"Success rates on {setting_of(results)}, with Wilson 95% intervals."
    return [
        Table(overall, ["Policy", *(words(row.name) for row in sets), "Overall"], by_policy),
        Table("Success rates by task.", ["Task", *(keys if several else ["Success"])], by_task),
    ]


def score_chart(results: Sequence[Result]) -> Chart:
    rows = score_rows(results)
    if sum(row.level == "task" for row in rows) > _MOST_TASKS_DRAWN:
        rows = [row for row in rows if row.level != "task"]
    marks = [
        Mark(row.name, score.rate, score.interval, result.label)
        for row in rows
        for result, score in zip(results, row.scores, strict=True)
        if score and score.rate is not None
    ]
    return Chart("rates", "Success rate, % (Wilson 95% interval)", marks)


def setting_of(results: Sequence[Result]) -> str:
    benchmarks = dict.fromkeys(name for result in results for name in result.benchmarks)
    simulators = dict.fromkeys(result.manifest.simulator for result in results)
    return f"{', '.join(benchmarks)} in the {' and '.join(simulators)} simulator"


def _csv_line(result: Result, row: Row, score: Score) -> dict[str, Any]:
    low, high = score.interval or (None, None)
    return {
        "policy": result.label,
        "level": row.level,
        "task_set": row.task_set,
        "task": row.name if row.level == "task" else None,
        "episodes": score.episodes,
        "successes": score.successes,
        "success_rate": score.rate,
        "wilson95_low": low,
        "wilson95_high": high,
        "strict_rate": score.strict_rate,
        "mean_progress": score.progress,
        "simulator_failures": score.simulator_failures,
        "benchmark": " ".join(result.benchmarks),
        "simulator": result.manifest.simulator,
        "split": result.manifest.split,
        "seed": " ".join(dict.fromkeys(str(run.manifest.seed) for run in result.runs)),
        "perturbations": as_option(result.manifest.perturbations),
        "horizon": result.manifest.max_steps or result.manifest.horizon,
        "privileged": result.manifest.privileged,
        "extra_sensors": result.manifest.extra_sensors,
        "own_instructions": bool(result.manifest.instructions),
        "blind_floor": score.floor,
        "status": result.status,
        "runs": " ".join(run.name for run in result.runs),
    }


def markdown_table(results: Sequence[Result], others: Sequence[Table] = ()) -> bytes:
    """A column for each result, followed by the limits that apply to it, and by any other tables."""
    heads = [result.label for result in results]
    lines = [Line([row.name, *map(_markdown_score, row.scores)], row.level != "task") for row in score_rows(results)]
    paragraphs = [markdown_lines(Table("", ["Task", *heads], lines)), _MARKDOWN_LEGEND]
    for head, result in zip(heads, results, strict=True):
        manifest = result.manifest
        setting = (
            f"{', '.join(result.benchmarks)} on the {manifest.simulator} simulator, split {manifest.split}, "
            f"with a time limit of {time_limit_in_words(*(run.manifest for run in result.runs))}, "
            f"from {', '.join(run.name for run in result.runs)}."
        )
        paragraphs.append(f"**{as_markdown(head)}**: {as_markdown(setting)}")
        paragraphs.append("\n".join(f"- {as_markdown(sentence)}" for sentence in limits(result)))
    for table in others:
        paragraphs += [f"**{as_markdown(table.caption)}**", markdown_lines(table)]
    return ("\n\n".join(filter(None, paragraphs)) + "\n").encode(errors="replace")


def _markdown_score(score: Score | None) -> str:
    if score is None:
        return ""
    strict = "" if score.strict_rate is None else f", strict {percent(score.strict_rate)}"
    floor = f", blind floor {percent(score.floor)}" if score.floor else ""
    return f"{percent(score.rate)} ({percent_range(score.interval)}), {score.successes}/{score.episodes}{strict}{floor}"


def comparison_text(comparison: Comparison) -> str:
    def cells(name: str, each: Difference, p_value: float) -> list[str]:
        rates = [percent(each.rate_a), percent(each.rate_b), str(each.only_a), str(each.only_b)]
        gap = [points(each.difference), points_range(each.interval), p_text(p_value), (each.better or "").upper()]
        return [name, str(each.pairs), *rates, *gap]

    table = [["Task", "Pairs", "A", "B", "Only A", "Only B", "B - A", "95% interval", "p", "Better"]]
    table += [cells(name, task, task.p_holm) for name, task in comparison.tasks.items()]
    table.append(cells("Overall", comparison, comparison.p_value))
    lines = [
        *(f"{key}: {side.policy} ({', '.join(side.runs)})" for key, side in [("A", comparison.a), ("B", comparison.b)]),
        f"Simulator: {comparison.simulator}",
        "",
        *aligned_lines(table),
        "Each task's p has Holm's correction.",
        "",
        comparison.verdict(),
        f"{comparison.evidence()}.",
        *(f"Note: {note}" for note in comparison.notes),
    ]
    # A policy's name comes from a file that someone else may have written, and must not drive the terminal.
    return "\n".join(printable_line(line) for line in lines)
