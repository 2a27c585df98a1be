"""The report: one HTML file that needs no network and no other file."""

from __future__ import annotations

import base64
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from trivet.about import VERSION
from trivet.reports import wording
from trivet.reports.comparability import IncomparableRunsError
from trivet.reports.episode_browser import browser_data
from trivet.reports.limits import limits
from trivet.reports.provenance import provenance
from trivet.reports.results import Result, load_results
from trivet.reports.scores import failure_reasons, funnel, score, score_rows
from trivet.reports.tables import csv_table, markdown_table
from trivet.runs.storage.writer import write_whole

if TYPE_CHECKING:
    from trivet.reports.comparison import Comparison
    from trivet.reports.leaderboard import Standing


@dataclass(frozen=True)
class _Funnel:
    result: int
    task: str
    episodes: int
    successes: int
    stages: list[tuple[str, int]]


def write_report(run_folders: Sequence[Path], to: Path) -> None:
    """Write the page of these runs, finished or not, to the file `to`."""
    write_whole(to, render_page(load_results(run_folders), to))


def is_page(data: bytes) -> bool:
    """Whether it was made from one of the templates."""
    return data.startswith(b"<!doctype html>") and b"<footer>Made by Trivet " in data


def render_page(
    results: Sequence[Result], to: Path, published: bool = False, standing: Standing | None = None
) -> bytes:
    """`to` is where the page will lie, for its links to the videos that do not fit inside it."""
    return render_template(
        "page.html",
        wording.result_keys(len(results)),
        standing=standing,
        results=results,
        published=published,
        benchmarks=list(dict.fromkeys(name for result in results for name in result.benchmarks)),
        rows=score_rows(results),
        limits=limits_by_sentence(results),
        comparisons=[compare_or_explain(results[0], other) for other in results[1:]],
        reasons=[failure_reasons(result) for result in results],
        funnels=_funnels(results),
        browser=browser_data(results, to),
        provenance=[(number, run, provenance(run)) for number, result in enumerate(results) for run in result.runs],
        csv=csv_table(results),
        markdown=markdown_table(results),
    )


def render_template(name: str, keys: Sequence[str] = (), **context: Any) -> bytes:
    """`keys` are the letters of the page's results."""
    return _templates(tuple(keys)).get_template(name).render(**context).encode(errors="replace")


@functools.lru_cache(maxsize=8)
def _templates(keys: tuple[str, ...]) -> jinja2.Environment:
    """Compiling them takes longer than filling them in, and a study writes many pages."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("trivet.reports", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.globals |= {
        "say": wording,
        "keys": list(keys),
        "version": VERSION,
        "asset": lambda name: (resources.files("trivet.reports") / "assets" / name).read_text(encoding="utf-8"),
    }
    return environment


def limits_by_sentence(results: Sequence[Result]) -> dict[str, list[int]]:
    """Each sentence once, with the results that it applies to."""
    found: dict[str, list[int]] = {}
    for number, result in enumerate(results):
        for sentence in limits(result):
            found.setdefault(sentence, []).append(number)
    return found


def compare_or_explain(first: Result, other: Result) -> Comparison | str:
    # Imported here because it loads SciPy, which takes longer than the whole page of a single small run.
    from trivet.reports.comparison import compare_results

    try:
        return compare_results(first, other)
    except IncomparableRunsError as refusal:
        return str(refusal)


def _funnels(results: Sequence[Result]) -> list[list[_Funnel]]:
    """By task, the least successful first."""
    by_task: dict[str, list[_Funnel]] = {}
    for number, result in enumerate(results):
        for name, task in result.tasks.items():
            if task.episodes and task.plan.stages:
                found = _Funnel(number, name, len(task.episodes), score([task]).successes, funnel(task))
                by_task.setdefault(name, []).append(found)
    return sorted(by_task.values(), key=lambda funnels: min(each.successes / each.episodes for each in funnels))
