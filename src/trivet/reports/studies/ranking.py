"""Ranks several policies, with a paired test between every two."""

from __future__ import annotations

import itertools
import math
from statistics import fmean, stdev
from typing import Any

from trivet.reports.comparison import ALPHA, overall_difference
from trivet.reports.exhibits.model import Chart, Line, Mark, Table
from trivet.reports.limits import limits
from trivet.reports.studies.loading import Conclusions, StudyRuns
from trivet.reports.wording import counted, p_text, percent, percent_range, points, points_range
from trivet.runs.storage.studies import StudyRow
from trivet.stats.paired import holm


def ranking_findings(runs: StudyRuns) -> Conclusions:
    rows = sorted(runs.with_role(), key=lambda row: (row.status != "complete", -row.successes))
    (name,) = rows[0].varied
    ranked, tests = [row for row in rows if row.status == "complete"], math.comb(len(rows), 2)
    differences = {
        (upper.run, lower.run): overall_difference(runs.results[upper.run], runs.results[lower.run], ALPHA / tests)
        for upper, lower in itertools.combinations(ranked, 2)
    }
    for row in ranked:
        runs.note_difference(row, differences.get((ranked[0].run, row.run)))
    # A test that has yet to be made counts as one that found nothing.
    adjusted = holm([each.p_value for each in differences.values()] + [1.0] * (tests - len(differences)))
    pairs = [
        {"a": a, "b": b, "difference": each.difference, "interval": each.interval, "p_holm": p_holm}
        for ((a, b), each), p_holm in zip(differences.items(), adjusted, strict=False)
    ]
    rates = [row.success_rate or 0.0 for row in ranked]
    spread = {"mean": fmean(rates), "standard_deviation": stdev(rates)} if len(rates) > 1 else {}
    marks = [Mark(row.run, row.success_rate or 0.0, row.wilson95, run=row.run) for row in ranked]
    return Conclusions(
        title=runs.title(f"A ranking by {name}"),
        record=runs.concluded(
            _answer(ranked, pairs),
            ranked[0] if ranked else None,
            ranking=[row.run for row in ranked],
            pairs=pairs,
            **spread,
        ),
        chart=Chart("rates", "Success rate, % (Wilson 95% interval)", marks),
        tables=[_scores(rows, pairs, spread), *([_tests(pairs, tests)] if pairs else [])],
        notes=_notes(runs, rows),
        results=runs.results,
        paired={row.run: "" for row in ranked[1:]},
    )


def _beaten_by(row: StudyRow, pairs: list[dict[str, Any]]) -> list[str]:
    return [pair["b"] for pair in pairs if pair["a"] == row.run and pair["p_holm"] < ALPHA]


def _answer(ranked: list[StudyRow], pairs: list[dict[str, Any]]) -> str:
    if not ranked:
        return ""
    first, others = ranked[0], ranked[1:]
    lead, beaten = f"{first.run} scores highest, with {percent(first.success_rate)}", _beaten_by(first, pairs)
    if close := [row.run for row in others if row.run not in beaten]:
        return f"{lead}, but is not shown to be better than {' or '.join(close)}."
    return f"{lead}, and is better than {others[0].run if len(others) == 1 else f'all {len(others)} others'}."


def _scores(rows: list[StudyRow], pairs: list[dict[str, Any]], spread: dict[str, float]) -> Table:
    def line(row: StudyRow) -> Line:
        interval = percent_range(row.wilson95) if row.wilson95 else row.status
        cells = [row.run, f"{row.successes}/{row.episodes}", percent(row.success_rate), interval]
        return Line([*cells, str(len(_beaten_by(row, pairs)))], run=row.run)

    caption = "Success on the same starts, and how many of the others each is shown to beat."
    if spread:
        mean, deviation = spread.values()
        caption += f" Their mean is {percent(mean)}, with a standard deviation of {100 * deviation:.1f} points."
    return Table(caption, ["Run", "Episodes", "Success", "Wilson 95%", "Beats"], list(map(line, rows)), ["Episodes"])


def _tests(pairs: list[dict[str, Any]], tests: int) -> Table:
    def line(pair: dict[str, Any]) -> Line:
        low, high = pair["interval"]
        cells = [points(-pair["difference"]), points_range((-high, -low)), p_text(pair["p_holm"])]
        return Line([f"{pair['a']} over {pair['b']}", *cells], is_strong=pair["p_holm"] < ALPHA)

    caption = (
        f"Each lead in points, by exact McNemar tests. For the {counted(tests, 'test')}, p has Holm's correction and "
        "the 95% intervals have Bonferroni's, which is a little stricter. Bold leads stand."
    )
    return Table(caption, ["Pair", "Lead", "Interval", "p"], list(map(line, pairs)))


def _notes(runs: StudyRuns, rows: list[StudyRow]) -> list[str]:
    """A limit that only some of the runs have is led by their names."""
    begun = {row.run: limits(runs.results[row.run], in_a_study=True) for row in rows if row.run in runs.results}
    notes = []
    for sentence in runs.limits(rows):
        names = [name for name, sentences in begun.items() if sentence in sentences]
        notes.append(f"{', '.join(names)}: " * (len(names) < len(begun)) + sentence)
    return notes
