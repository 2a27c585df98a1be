"""Ranks the factors of a robustness study by how much success each costs."""

from __future__ import annotations

from statistics import fmean

from trivet.contract.environment import Outcome
from trivet.contract.perturbations import UNSEEN_BY_THE_EXPERT, Factor, in_words
from trivet.reports.comparison import ALPHA, overall_difference
from trivet.reports.exhibits.model import Chart, Line, Mark, Table
from trivet.reports.results import Result
from trivet.reports.scores import score
from trivet.reports.studies.loading import Conclusions, StudyRuns
from trivet.reports.wording import counted, percent, points, points_range
from trivet.runs.storage.folder import DamagedRunError
from trivet.runs.storage.studies import Role, StudyRow

SOLVABLE_RATE = 0.9
"""Where the expert scores less, a part of the drop may be the scenes' and not the policy's."""


def robustness_alpha(variants: int) -> float:
    """Bonferroni's, so that all of the intervals hold at once."""
    return ALPHA / max(variants, 1)


def robustness_findings(runs: StudyRuns) -> Conclusions:
    _require_as_planned(runs)
    plain, *variants = (runs.amend(row, expert_rate=_expert_rate(runs, row)) for row in runs.with_role())
    if plain.status == "complete":
        plain, alpha = runs.note_difference(plain, None), robustness_alpha(len(variants))
        variants = [
            runs.note_difference(row, overall_difference(runs.results[plain.run], runs.results[row.run], alpha))
            if row.status == "complete"
            else row
            for row in variants
        ]
    by_factor: dict[str, list[StudyRow]] = {}
    for row in sorted(variants, key=lambda row: row.varied["level"]):
        by_factor.setdefault(row.varied["factor"], []).append(row)
    changes = {factor: fmean(row.difference or 0.0 for row in rows) for factor, rows in by_factor.items()}
    ranked = {factor: by_factor[factor] for factor in sorted(by_factor, key=changes.__getitem__)}
    compared = [row for rows in ranked.values() for row in rows if row.difference is not None]
    worst_first = sorted(compared, key=lambda row: (not _is_harmful(row), row.difference))
    ranking = [
        {"factor": factor, "mean_difference": changes[factor], "harmful": any(map(_is_harmful, rows))}
        for factor, rows in ranked.items()
    ]
    marks = [
        Mark(
            row.varied["factor"],
            row.difference,
            row.interval,
            f"Level {row.varied['level']}",
            not _stands(row),
            run=row.run,
        )
        for row in compared
        if row.difference is not None
    ]
    return Conclusions(
        title=runs.title(f"The robustness of {runs.policy()}"),
        record=runs.concluded(_answer(plain, worst_first, len(ranked)), plain, factors=ranking),
        chart=Chart("differences", "Change in success rate, points (corrected 95% interval)", marks),
        tables=[_table(plain, ranked)],
        notes=[*_notes(runs, plain, variants), *runs.limits([plain])],
        results=runs.results,
        paired={row.run: f"{in_words(row.varied['factor'], row.varied['level'])}." for row in worst_first},
    )


def _require_as_planned(runs: StudyRuns) -> None:
    for row in runs.record.rows:
        levels = {row.varied["factor"]: row.varied["level"]} if "factor" in row.varied else {}
        if row.run in runs.results and runs.results[row.run].manifest.perturbations != levels:
            raise DamagedRunError(f"{row.run} is not the run that study.json names. Delete it, and resume the study.")


def _stands(row: StudyRow) -> bool:
    return row.interval is not None and not row.interval[0] <= 0 <= row.interval[1]


def _is_harmful(row: StudyRow) -> bool:
    return row.interval is not None and row.interval[1] < 0


def _expert_rate(runs: StudyRuns, row: StudyRow) -> float | None:
    """On those of the row's tasks that have an expert."""
    if (own := runs.results.get(row.run)) is None:
        return None
    variant = {} if row.varied.get("factor") in UNSEEN_BY_THE_EXPERT else row.varied
    experts = [each.run for each in runs.with_role(Role.EXPERT) if each.varied == {"policy": "expert", **variant}]
    expert: Result | None = own if own.manifest.privileged else runs.results.get(experts[0]) if experts else None
    if expert is None or expert.status != "complete":
        return None
    return score(task for name, task in expert.tasks.items() if name in own.tasks).rate


def _answer(plain: StudyRow, worst_first: list[StudyRow], factors: int) -> str:
    if not worst_first:
        return ""
    worst, start = worst_first[0], f"The policy succeeds in {percent(plain.success_rate)} of plain episodes"
    assert worst.interval is not None and worst.difference is not None
    harmful = dict.fromkeys(row.varied["factor"] for row in worst_first if _is_harmful(row))
    if not plain.successes:
        return "The policy succeeds in no plain episode, so it has nothing to lose to a perturbation."
    if not harmful:
        hidden = -100 * min(row.interval[0] for row in worst_first if row.interval)
        return f"{start}, and no factor is shown to harm it, though a drop of {hidden:.0f} points is not ruled out."
    return (
        f"{start}, and {len(harmful)} of {counted(factors, 'factor')} harm{'s' * (len(harmful) == 1)} it: "
        f"the worst is {worst.varied['factor']}, which costs {-100 * worst.difference:.0f} points at level "
        f"{worst.varied['level']}."
    )


def _table(plain: StudyRow, ranked: dict[str, list[StudyRow]]) -> Table:
    def line(row: StudyRow, name: str, starts_group: bool) -> Line:
        change = (
            [points(row.difference or 0.0), points_range(row.interval)]
            if row.interval and row is not plain
            else ["", ""]
        )
        rate = row.status if row.success_rate is None else percent(row.success_rate)
        cells = [name, f"{row.successes}/{row.episodes}", rate, *change, percent(row.expert_rate)]
        return Line(cells, _stands(row), starts_group, row.run)

    lines = [line(plain, "plain", True)]
    for factor, rows in ranked.items():
        lines += [line(row, f"{factor}:{row.varied['level']}", row is rows[0]) for row in rows]
    caption = (
        "Success under each perturbation, and its change in points from the same starts unperturbed. Factors are "
        f"ranked by their mean change. The 95% intervals are corrected for {counted(len(lines) - 1, 'comparison')}, "
        "and bold lines exclude zero. The expert played the same variants."
    )
    heads = ["Factor", "Episodes", "Success", "Change", "Interval", "Expert"]
    return Table(caption, heads, lines, ["Episodes", "Interval"])


def _notes(runs: StudyRuns, plain: StudyRow, variants: list[StudyRow]) -> list[str]:
    notes = []
    hard = [
        f"{row.run} ({percent(row.expert_rate)})"
        for row in (plain, *variants)
        if row.expert_rate is not None
        and row.expert_rate < SOLVABLE_RATE
        and row.varied.get("factor") != Factor.LATENCY
        if row.varied.get("factor") not in UNSEEN_BY_THE_EXPERT
    ]
    if hard:
        notes.append(
            f"The expert solves under 90% of {', '.join(hard)}, so a part of those failures may be the scenes'."
        )
    if plain.run not in runs.results:
        return notes
    tasks, begun = len(runs.results[plain.run].tasks), [row for row in variants if row.run in runs.results]
    for factor, fewer in {row.varied["factor"]: len(runs.results[row.run].tasks) for row in begun}.items():
        if fewer < tasks:
            notes.append(f"{factor} applies to {fewer} of the {tasks} tasks, and its change is over those alone.")
    experts = [runs.results[row.run] for row in runs.with_role(Role.EXPERT) if row.run in runs.results]
    if experts and len(experts[0].tasks) < tasks:
        notes.append(f"There is an expert for {len(experts[0].tasks)} of the {tasks} tasks, and its score is of those.")
    episodes = [episode for row in begun for episode in runs.results[row.run].episodes]
    if failures := sum(episode.outcome is Outcome.SIMULATOR_FAILURE for episode in episodes):
        notes.append(f"The simulator failed in {counted(failures, 'perturbed episode')}. These count as failures.")
    return notes
