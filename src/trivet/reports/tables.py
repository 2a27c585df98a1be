"""Scores as CSV and Markdown, and a comparison as plain text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from trivet.contract.text import printable, printable_line
from trivet.reports.limits import limits
from trivet.reports.results import Result
from trivet.reports.scores import Row, Score, score_rows
from trivet.reports.wording import p_text, percent, percent_range, points, points_range

if TYPE_CHECKING:
    from trivet.reports.comparison import Comparison, Difference

_CSV_START = b"policy,level,task_set,task,episodes,successes,success_rate,"
_MARKDOWN_LEGEND = "Success rate (Wilson 95% interval), successes/episodes. Every task weighs the same."


def is_csv_table(data: bytes) -> bool:
    """Whether `csv_table` wrote this, and nobody has added a column."""
    header = data.partition(b"\n")[0].rstrip()
    return header.startswith(_CSV_START) and header.endswith(b",status,runs")


def is_markdown_table(data: bytes) -> bool:
    """Whether `markdown_table` wrote this, and nobody has written notes around it."""
    lines = [line for line in data.decode(errors="replace").splitlines() if line and line != _MARKDOWN_LEGEND]
    ours = all(line.startswith(("| ", "- ", "**")) for line in lines)
    return ours and data.startswith(b"| Task | ") and _MARKDOWN_LEGEND.encode() in data


def csv_table(results: Sequence[Result]) -> bytes:
    """A line for each result and row. Rates are fractions, and what was not measured is empty."""
    rows = score_rows(results)
    lines = [
        _csv_line(result, row, score)
        for number, result in enumerate(results)
        for row in rows
        if (score := row.scores[number])
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(lines[0]))
    writer.writeheader()
    writer.writerows({column: _csv_cell(value) for column, value in line.items()} for line in lines)
    return text.getvalue().encode(errors="replace")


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
        "horizon": result.manifest.max_steps or result.manifest.horizon,
        "privileged": result.manifest.privileged,
        "extra_sensors": result.manifest.extra_sensors,
        "own_instructions": bool(result.manifest.instructions),
        "blind_floor": score.floor,
        "status": result.status,
        "runs": " ".join(run.name for run in result.runs),
    }


def _csv_cell(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 6)
    value = printable(value) if isinstance(value, str) else value
    # A spreadsheet runs a cell that begins like a formula, also where it splits lines at semicolons or tabs.
    return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])", r"\1'", value) if isinstance(value, str) else value


def markdown_table(results: Sequence[Result]) -> bytes:
    """A column for each result, followed by the limits that apply to it."""
    heads = [_plain(result.label) for result in results]
    lines = [["Task", *heads], [":--", *["--:"] * len(results)]]
    for row in score_rows(results):
        cells = [_plain(row.name), *map(_markdown_score, row.scores)]
        lines.append([f"**{cell}**" if cell and row.level != "task" else cell for cell in cells])
    paragraphs = [
        "\n".join(f"| {' | '.join(cells)} |" for cells in lines),
        _MARKDOWN_LEGEND,
    ]
    for head, result in zip(heads, results, strict=True):
        manifest = result.manifest
        setting = (
            f"{', '.join(result.benchmarks)} on the {manifest.simulator} simulator, split {manifest.split}, "
            f"horizon {manifest.horizon}, from {', '.join(run.name for run in result.runs)}."
        )
        paragraphs.append(f"**{head}**: {_plain(setting)}")
        paragraphs.append("\n".join(f"- {_plain(sentence)}" for sentence in limits(result)))
    return ("\n\n".join(filter(None, paragraphs)) + "\n").encode(errors="replace")


def _markdown_score(score: Score | None) -> str:
    if score is None:
        return ""
    strict = "" if score.strict_rate is None else f", strict {percent(score.strict_rate)}"
    floor = f", blind floor {percent(score.floor)}" if score.floor else ""
    return f"{percent(score.rate)} ({percent_range(score.interval)}), {score.successes}/{score.episodes}{strict}{floor}"


def _plain(text: str) -> str:
    """One line that Markdown shows as it is."""
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", printable(" ".join(text.split())))


def comparison_text(comparison: Comparison) -> str:
    def cells(name: str, each: Difference, p_value: float) -> list[str]:
        rates = [percent(each.rate_a), percent(each.rate_b), str(each.only_a), str(each.only_b)]
        gap = [points(each.difference), points_range(each.interval), p_text(p_value), (each.better or "").upper()]
        return [name, str(each.pairs), *rates, *gap]

    table = [["Task", "Pairs", "A", "B", "Only A", "Only B", "B - A", "95% interval", "p", "Better"]]
    table += [cells(name, task, task.p_holm) for name, task in comparison.tasks.items()]
    table.append(cells("Overall", comparison, comparison.p_value))
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = [
        *(f"{key}: {side.policy} ({', '.join(side.runs)})" for key, side in [("A", comparison.a), ("B", comparison.b)]),
        f"Simulator: {comparison.simulator}",
        "",
        *("  ".join([name.ljust(first), *map(str.rjust, rest, widths)]).rstrip() for name, *rest in table),
        "Each task's p has Holm's correction.",
        "",
        comparison.verdict(),
        f"{comparison.evidence()}.",
        *(f"Note: {note}" for note in comparison.notes),
    ]
    # A policy's name comes from a file that someone else may have written, and must not drive the terminal.
    return "\n".join(printable_line(line) for line in lines)
