"""The curve of a sweep over checkpoints, its winner, and the winner's score on fresh starts."""

from __future__ import annotations

from trivet.reports.comparison import overall_difference
from trivet.reports.exhibits.model import Chart, Line, Mark, Table
from trivet.reports.studies.loading import FINISHED, Conclusions, StudyRuns
from trivet.reports.wording import counted, percent, percent_range, points, points_range
from trivet.runs.storage.studies import Role, StudyRow
from trivet.stats.selection import best_of, selection_alpha

_PLAYED, _DROPPED, _CONFIRMED = "Played in full", "Dropped early", "Confirmed on fresh starts"


def selection_findings(runs: StudyRuns) -> Conclusions:
    candidates = runs.with_role()
    (name,) = candidates[0].varied
    complete = [row for row in candidates if row.status == "complete"]
    winner = complete[best_of([row.successes for row in complete])] if complete else None
    if winner:
        best, alpha = runs.results[winner.run], selection_alpha(len(candidates))
        for row in candidates:
            if row.status in FINISHED:
                runs.note_difference(
                    row, None if row is winner else overall_difference(best, runs.results[row.run], alpha)
                )
        candidates, winner = runs.with_role(), runs.rows[winner.run]
    confirmations = [row for row in runs.with_role(Role.CONFIRMATION) if row.status == "complete"]
    confirmed = next((row for row in confirmations if winner and row.varied[name] == winner.varied[name]), None)
    others = [row for row in candidates if row is not winner and row.interval]
    record = runs.concluded(
        _answer(winner, confirmed, len(candidates), name),
        winner,
        winner=winner and winner.run,
        confirmation=confirmed and confirmed.run,
    )
    return Conclusions(
        title=runs.title(f"A sweep over {name}"),
        record=record.model_copy(update={"complete": record.complete and confirmed is not None}),
        chart=_curve(candidates, winner, confirmed, name),
        tables=[_table(candidates, winner, confirmed, name)],
        notes=[*_notes(winner, others), *runs.limits([*candidates, *confirmations])],
        results=runs.results,
        paired={row.run: "" for row in sorted(others, key=lambda row: -(row.difference or 0.0))},
    )


def _answer(winner: StudyRow | None, confirmed: StudyRow | None, candidates: int, name: str) -> str:
    if winner is None:
        return ""
    chosen = f"{winner.run} is the best of {counted(candidates, name if name == 'checkpoint' else 'value')}"
    if confirmed is None:
        return f"Not a result yet: {chosen}, but it has not been confirmed on fresh starts."
    return (
        f"{chosen}, and the score to report is {percent(confirmed.success_rate)} "
        f"(95% interval {percent_range(confirmed.wilson95)}), from {counted(confirmed.episodes, 'fresh episode')}."
    )


def _curve(candidates: list[StudyRow], winner: StudyRow | None, confirmed: StudyRow | None, name: str) -> Chart:
    steps = [row.step for row in candidates if row.step is not None]
    has_steps = len(set(steps)) == len(candidates)
    places = {row.run: steps[number] if has_steps else number for number, row in enumerate(candidates)}

    def mark(row: StudyRow, at: StudyRow, series: str) -> Mark:
        x = places[at.run]
        label = f"{x:,.12g}" if has_steps else at.run
        return Mark(label, row.success_rate or 0.0, row.wilson95, series, series == _DROPPED, x, row.run)

    marks = [mark(row, row, _PLAYED) for row in candidates if row.status == "complete"]
    marks += [mark(row, row, _DROPPED) for row in candidates if row.status == "decided"]
    marks += [mark(confirmed, winner, _CONFIRMED)] if confirmed and winner else []
    is_a_path = isinstance(candidates[0].varied[name], str)
    return Chart(
        "curve", "Success rate, % (Wilson 95% interval)", marks, "Training step" if has_steps and is_a_path else name
    )


def _table(candidates: list[StudyRow], winner: StudyRow | None, confirmed: StudyRow | None, name: str) -> Table:
    def line(row: StudyRow, label: str, *, starts_group: bool = False) -> Line:
        spread = percent_range(row.wilson95) if row.wilson95 else "dropped" if row.status == "decided" else row.status
        gap = (
            [points(row.difference or 0.0), points_range(row.interval)]
            if row.interval and row is not winner
            else ["", ""]
        )
        cells = [label, f"{row.successes}/{row.episodes}", percent(row.success_rate), spread, *gap]
        return Line(cells, row is winner or row is confirmed, starts_group, row.run)

    lines = [line(row, row.run) for row in candidates]
    lines += [line(confirmed, f"{winner.run}, fresh", starts_group=True)] if confirmed and winner else []
    caption = (
        "Each on the same starts, and its paired gap from the best in points, whose 95% interval is corrected for "
        f"{counted(len(candidates) - 1, 'comparison')}. One that was shown to be worse was dropped before its end. "
        "The best was then played on fresh starts, since the highest of several scores is too high."
    )
    heads = [name.capitalize(), "Episodes", "Success", "Wilson 95%", "Gap", "Its interval"]
    return Table(caption, heads, lines, ["Episodes", "Wilson 95%"])


def _notes(winner: StudyRow | None, others: list[StudyRow]) -> list[str]:
    close = [row.run for row in others if row.interval and row.interval[1] >= 0]
    return (
        [f"These episodes do not show {winner.run} to be better than {', '.join(close)}."] if winner and close else []
    )
