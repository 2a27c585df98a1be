"""Pools one policy's scores over seeds, and gives their spread."""

from __future__ import annotations

import math
from statistics import stdev

from trivet.reports.exhibits.model import Chart, Line, Mark, Table
from trivet.reports.studies.loading import Conclusions, StudyRuns
from trivet.reports.wording import counted, percent, percent_range
from trivet.stats.intervals import mean_rate, unpaired_interval


def seeds_findings(runs: StudyRuns) -> Conclusions:
    rows = runs.with_role()
    complete = [row for row in rows if row.status == "complete"]
    counts = [(row.successes, row.episodes) for row in complete]
    for row, count in zip(complete, counts, strict=True):
        difference = count[0] / count[1] - counts[0][0] / counts[0][1]
        interval = (0.0, 0.0) if row is complete[0] else unpaired_interval(counts[0], count)
        runs.amend(row, difference=difference, interval=interval)
    marks = [Mark(row.run, row.success_rate or 0.0, row.wilson95, "One seed", run=row.run) for row in complete]
    lines = [
        Line(
            [row.run, f"{row.successes}/{row.episodes}", percent(row.success_rate), percent_range(row.wilson95)],
            run=row.run,
        )
        for row in rows
    ]
    answer, pooled, notes = "", dict[str, object](), []
    if len(complete) == len(rows):
        (rate, interval), (successes, episodes) = mean_rate(counts), map(sum, zip(*counts, strict=True))
        rates = [won / played for won, played in counts]
        deviation = stdev(rates) if len(rates) > 1 else None
        pooled = {"episodes": episodes, "successes": successes, "success_rate": rate, "wilson95": interval}
        pooled |= {"standard_deviation": deviation, "range": (min(rates), max(rates))}
        answer = f"Over {counted(len(rows), 'seed')} the policy succeeds in {percent(rate)} of {episodes:,} episodes"
        answer += f" (95% interval {percent_range(interval)})"
        answer += (
            "." if deviation is None else f", with a standard deviation of {100 * deviation:.1f} points between seeds."
        )
        marks.append(Mark("Pooled", rate, interval, "All seeds"))
        lines.append(Line(["Pooled", f"{successes}/{episodes}", percent(rate), percent_range(interval)], True, True))
        by_chance = 100 * math.sqrt(rate * (1 - rate) / counts[0][1])
        notes.append(
            f"These seeds choose the starts, and are not seeds of training. Chance alone gives a standard deviation "
            f"of up to {by_chance:.1f} points at this number of episodes."
        )
    table = Table("Success on the starts of each seed.", ["Seed", "Episodes", "Success", "Wilson 95%"], lines)
    return Conclusions(
        title=runs.title(f"Seeds of {runs.policy()}"),
        record=runs.concluded(answer, complete[0] if complete else None, pooled=pooled or None),
        chart=Chart("rates", "Success rate, % (Wilson 95% interval)", marks),
        tables=[table],
        notes=[*notes, *runs.limits(rows)],
        results=runs.results,
    )
