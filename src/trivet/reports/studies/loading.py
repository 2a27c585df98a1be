"""Loads a study's runs, and holds what every kind of study makes of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from trivet.reports.comparison import Difference
from trivet.reports.exhibits.model import Chart, Table
from trivet.reports.limits import limits
from trivet.reports.results import Result, load_result
from trivet.reports.scores import score
from trivet.reports.wording import counted
from trivet.runs.storage.studies import Role, Study, StudyRecord, StudyRow

FINISHED = ("complete", "decided")


@dataclass(frozen=True)
class Conclusions:
    title: str
    record: StudyRecord
    """With its rows, answer and findings filled in."""
    chart: Chart
    tables: Sequence[Table]
    notes: Sequence[str]
    results: Mapping[str, Result]
    """By run, for those that have begun."""
    paired: Mapping[str, str] = field(default_factory=dict)
    """The runs whose pairs with the reference are shown, the most telling first, each with a sentence or none."""


class StudyRuns:
    """The rows of a study's plan with their scores, and the results behind them."""

    def __init__(self, study: Study, record: StudyRecord, known: Mapping[str, Result] | None = None) -> None:
        """`known` has results that were loaded before. Those that were finished then are not read again."""
        self.record, self.results = record, dict[str, Result]()
        for row in record.rows:
            folder, earlier = study.run(row.run), (known or {}).get(row.run)
            if earlier and earlier.status in FINISHED:
                self.results[row.run] = earlier
            elif folder.manifest_path.exists():
                self.results[row.run] = load_result(folder.path)
        self.rows = {row.run: self._scored(row) for row in record.rows}

    def with_role(self, role: Role = Role.MEASURED) -> list[StudyRow]:
        return [row for row in self.rows.values() if row.role is role]

    def amend(self, row: StudyRow, **fields: object) -> StudyRow:
        self.rows[row.run] = self.rows[row.run].model_copy(update=fields)
        return self.rows[row.run]

    def note_difference(self, row: StudyRow, difference: Difference | None) -> StudyRow:
        """None is for the reference itself."""
        if difference is None:
            return self.amend(row, difference=0.0, interval=(0.0, 0.0))
        return self.amend(row, difference=difference.difference, interval=difference.interval)

    @property
    def unfinished(self) -> list[StudyRow]:
        return [row for row in self.rows.values() if row.status not in FINISHED]

    def title(self, subject: str) -> str:
        simulators = [f" in the {result.manifest.simulator} simulator" for result in self.results.values()]
        return f"{subject} on {self.record.benchmark}{''.join(simulators[:1])}"

    def policy(self) -> str:
        """For a study in which that does not vary."""
        measured = [self.results[row.run].label for row in self.with_role() if row.run in self.results]
        return measured[0] if measured else "the policy"

    def concluded(self, answer: str, reference: StudyRow | None, **findings: object) -> StudyRecord:
        """While any run is unfinished, the answer is only that."""
        if unfinished := self.unfinished:
            altered = [row.run for row in unfinished if row.status == "altered"]
            finished = f"{len(self.rows) - len(unfinished)} of its {counted(len(self.rows), 'run')}"
            answer = (
                f"Not a result: the episodes of {altered[0]} have changed since it ended."
                if altered
                else f"Not a result yet: the study has finished {finished}."
            )
        fields = {"complete": not unfinished, "answer": answer, "reference": reference and reference.run}
        return self.record.model_copy(update=fields | {"rows": tuple(self.rows.values()), "findings": findings})

    def limits(self, rows: Sequence[StudyRow]) -> list[str]:
        """Those of these runs, each once, but for what the study itself explains."""
        begun = [self.results[row.run] for row in rows if row.run in self.results]
        return list(dict.fromkeys(sentence for result in begun for sentence in limits(result, in_a_study=True)))

    def _scored(self, row: StudyRow) -> StudyRow:
        if (result := self.results.get(row.run)) is None:
            return row.as_planned()
        overall = score(result.tasks.values())
        scored = {
            "status": result.status,
            "episodes": overall.episodes,
            "successes": overall.successes,
            # Quick successes end first, so an unfinished run has no rate, and one that was stopped has no interval.
            "success_rate": overall.rate if result.status in FINISHED else None,
            "wilson95": overall.interval if result.status == "complete" else None,
        }
        return row.as_planned().model_copy(update=scored)
