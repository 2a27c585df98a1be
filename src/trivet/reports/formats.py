"""What a report can be of, some runs or a study, and each kind of file that it can be written as."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from trivet.about import VERSION
from trivet.reports import tables
from trivet.reports.exhibits.figures import is_pdf_figure, pdf_figure, svg_figure
from trivet.reports.exhibits.latex import latex_tables
from trivet.reports.exhibits.model import Chart, Table
from trivet.reports.exhibits.seals import is_sealed, sealed
from trivet.reports.exhibits.text import as_markdown, csv_file, markdown_lines
from trivet.reports.leaderboard import Standing
from trivet.reports.page import compare_or_explain, is_page, limits_by_sentence, render_page
from trivet.reports.privacy import without_paths
from trivet.reports.results import Result
from trivet.reports.studies.loading import Conclusions, StudyRuns
from trivet.reports.studies.page import render_study_page
from trivet.reports.studies.ranking import ranking_findings
from trivet.reports.studies.robustness import robustness_findings
from trivet.reports.studies.seeds import seeds_findings
from trivet.reports.studies.selection import selection_findings
from trivet.reports.wording import result_keys
from trivet.runs.storage.studies import StudyKind, flat_rows

_JSON_START = b'{\n  "made_by": "Trivet '
IS_A_REPORT: dict[str, Callable[[bytes], bool]] = {
    ".html": is_page,
    ".csv": tables.is_csv_table,
    ".md": lambda data: tables.is_markdown_table(data) or is_sealed(data),
    ".tex": is_sealed,
    ".json": lambda data: data.startswith(_JSON_START),
    ".svg": is_sealed,
    ".pdf": is_pdf_figure,
}
"""By suffix, whether a file's content is a report as Trivet wrote it."""
_FINDINGS = {
    StudyKind.ROBUSTNESS: robustness_findings,
    StudyKind.SELECTION: selection_findings,
    StudyKind.SEEDS: seeds_findings,
    StudyKind.RANKING: ranking_findings,
}


class Report(ABC):
    results: Sequence[Result]
    tables: Sequence[Table]
    chart: Chart
    notes: Sequence[str]
    footer: str
    """Under a figure."""

    def file(self, path: Path, *, per_episode: bool = False) -> bytes:
        """In the form that the suffix names."""
        forms: dict[str, Callable[[], bytes]] = {
            ".html": lambda: self.page(path),
            ".csv": lambda: csv_file(tables.episode_lines(self.results)) if per_episode else self.csv(),
            ".md": self.markdown,
            ".tex": self.latex,
            ".json": self.json,
            ".svg": lambda: svg_figure(self.chart, self.footer),
            ".pdf": lambda: pdf_figure(self.chart, self.footer),
        }
        return forms[path.suffix.lower()]()

    def latex(self) -> bytes:
        return latex_tables(self.tables, self.notes)

    def json(self) -> bytes:
        fields = {"made_by": f"Trivet {VERSION}", **self.data(), "limits": list(self.notes)}
        return f"{json.dumps(fields, indent=2, ensure_ascii=False)}\n".encode(errors="replace")

    @abstractmethod
    def page(self, to: Path) -> bytes: ...

    @abstractmethod
    def csv(self) -> bytes: ...

    @abstractmethod
    def markdown(self) -> bytes: ...

    @abstractmethod
    def data(self) -> dict[str, Any]: ...


class RunsReport(Report):
    def __init__(self, results: Sequence[Result], *, published: bool = False, standing: Standing | None = None) -> None:
        self.results, self._published, self._standing = results, published, standing
        self.tables = [*tables.paper_tables(results), *([standing.table] if standing else [])]
        self.chart = standing.chart if standing else tables.score_chart(results)
        keys = result_keys(len(results))
        self.notes = [
            f"{', '.join(keys[number] for number in numbers)}: " * (len(numbers) < len(results)) + sentence
            for sentence, numbers in limits_by_sentence(results).items()
        ]
        unfinished = any(result.status != "complete" for result in results)
        perturbed = any(result.manifest.perturbations for result in results)
        self.footer = "Not a result: a run is unfinished. " * unfinished
        self.footer += standing.sentence if standing else tables.setting_of(results) + ", perturbed" * perturbed

    def page(self, to: Path) -> bytes:
        return render_page(self.results, to, self._published, self._standing)

    def csv(self) -> bytes:
        return tables.csv_table(self.results)

    def markdown(self) -> bytes:
        return tables.markdown_table(self.results, [self._standing.table] if self._standing else [])

    def data(self) -> dict[str, Any]:
        comparisons = [compare_or_explain(self.results[0], other) for other in self.results[1:]]
        return {
            "published": self._published,
            "scores": tables.score_lines(self.results),
            "comparisons": [
                {"refused": each} if isinstance(each, str) else each.model_dump(mode="json") for each in comparisons
            ],
            "leaderboard": self._standing and self._standing.data,
        }


class StudyReport(Report):
    def __init__(self, runs: StudyRuns) -> None:
        findings: Conclusions = _FINDINGS[runs.record.kind](runs)
        self.findings, self.results = findings, list(runs.results.values())
        self.tables, self.chart = findings.tables, findings.chart
        self.notes = [findings.record.answer, f"{findings.title}.", *findings.notes]
        self.footer = findings.title if findings.record.complete else findings.record.answer
        rows = (row.model_copy(update={"varied": without_paths(row.varied)}) for row in findings.record.rows)
        self._public = findings.record.model_copy(update={"rows": tuple(rows)})

    def page(self, to: Path) -> bytes:
        downloads = {"CSV": ("study.csv", self.csv()), "LaTeX": ("study.tex", self.latex())}
        return render_study_page(self.findings, to, downloads)

    def csv(self) -> bytes:
        return csv_file(flat_rows(self._public.rows))

    def markdown(self) -> bytes:
        paragraphs = [f"**{as_markdown(self.findings.record.answer)}**", f"{as_markdown(self.findings.title)}."]
        for table in self.tables:
            paragraphs += [markdown_lines(table), as_markdown(table.caption)]
        paragraphs.append("\n".join(f"- {as_markdown(note)}" for note in self.findings.notes))
        return sealed("\n\n".join(filter(None, paragraphs)) + "\n\n", "<!-- {} -->")

    def data(self) -> dict[str, Any]:
        return self._public.model_dump(mode="json", exclude={"options"})
