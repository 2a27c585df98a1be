"""What a study's command prints when it has ended."""

from __future__ import annotations

from collections.abc import Iterator

from trivet.reports.exhibits.text import aligned_lines
from trivet.reports.formats import StudyReport
from trivet.reports.studies.loading import StudyRuns
from trivet.runs.storage.studies import Study


def study_lines(study: Study) -> Iterator[str]:
    findings = StudyReport(StudyRuns(study, study.record)).findings
    for table in findings.tables:
        yield from aligned_lines([table.heads, *(line.cells for line in table.lines)])
        yield ""
    yield from (f"Note: {note}" for note in findings.notes)
    yield f"{findings.title}. {findings.record.answer}"
    yield f"Report: {study.report_path}"
