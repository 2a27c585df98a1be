"""A study's folder: ordinary run folders that differ in one thing, and `study.json`, which says what that is."""

from __future__ import annotations

import os
from collections.abc import Mapping
from enum import StrEnum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field, NonNegativeInt

from trivet.contract.benchmark import TASK_NAME_PATTERN
from trivet.contract.errors import UsageError
from trivet.runs.storage.folder import STUDY_FILE, RunFolder, as_record, data_frame, read_json
from trivet.runs.storage.records import Record

if TYPE_CHECKING:
    import pandas

STUDY_FORMAT_VERSION = 1


class StudyKind(StrEnum):
    ROBUSTNESS = auto()
    SELECTION = auto()
    """Of the best among checkpoints."""
    SEEDS = auto()
    RANKING = auto()


class Role(StrEnum):
    MEASURED = auto()
    EXPERT = auto()
    """The expert, on the variants of the measured run that has the same `factor` and `level`."""
    CONFIRMATION = auto()
    """A checkpoint that won, played again on other starts."""


class StudyRow(Record):
    """One run. Its first four fields are the study's plan, and the rest are worked out from the run folders."""

    run: str = Field(pattern=TASK_NAME_PATTERN)
    """Its folder, within the study's."""
    varied: Mapping[str, Any]
    role: Role = Role.MEASURED
    step: float | None = None
    """Its place along a curve, such as a checkpoint's training step."""

    status: str = "not started"
    """Or `incomplete`, `complete`, `decided` for one that was dropped, or `altered`."""
    episodes: NonNegativeInt = 0
    successes: NonNegativeInt = 0
    success_rate: float | None = None
    wilson95: tuple[float, float] | None = None
    difference: float | None = None
    """Its success rate less the reference run's."""
    interval: tuple[float, float] | None = None
    """Of that difference. Where the runs are paired, it is corrected for the number of comparisons."""
    expert_rate: float | None = None

    def as_planned(self) -> StudyRow:
        return StudyRow(run=self.run, varied=self.varied, role=self.role, step=self.step)


class StudyRecord(Record):
    format_version: int = STUDY_FORMAT_VERSION
    kind: StudyKind
    benchmark: str
    options: Mapping[str, Any] = {}
    """What all of its runs share, and a resumed study must be given again."""
    complete: bool = False
    answer: str = ""
    reference: str | None = None
    """The run that differences are from."""
    rows: tuple[StudyRow, ...] = Field(min_length=1)
    findings: Mapping[str, Any] = {}
    """What only its kind has."""


class Study:
    """A study as it is on disk now."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.record_path, self.report_path = self.path / STUDY_FILE, self.path / "report.html"

    def __repr__(self) -> str:
        return f"Study({str(self.path)!r})"

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    @property
    def record(self) -> StudyRecord:
        fields = read_json(self.record_path)
        if isinstance(version := fields.get("format_version"), int) and version > STUDY_FORMAT_VERSION:
            raise UsageError(f"{self.path} is a study of a later format than this Trivet reads. Upgrade Trivet.")
        return as_record(StudyRecord, fields, self.record_path)

    @property
    def answer(self) -> str:
        return self.record.answer

    @property
    def rows(self) -> tuple[StudyRow, ...]:
        return self.record.rows

    def run(self, name: str) -> RunFolder:
        return RunFolder(self.path / name)

    def to_frame(self) -> pandas.DataFrame:
        """A row for each run, as a pandas table. It needs the `paper` extra."""
        return data_frame(flat_rows(self.rows))


def flat_rows(rows: tuple[StudyRow, ...]) -> list[dict[str, Any]]:
    """With a column for each thing that varies, and for each end of an interval."""
    names = list(dict.fromkeys(name for row in rows for name in row.varied))
    flat = []
    for row in rows:
        fields = row.model_dump(mode="json")
        for name in ("wilson95", "interval"):
            fields[f"{name}_low"], fields[f"{name}_high"] = fields.pop(name) or (None, None)
        varied = fields.pop("varied")
        own = {f"varied_{name}" if name in fields else name: varied.get(name) for name in names}
        flat.append({"run": row.run, "role": fields["role"], **own} | fields)
    return flat
