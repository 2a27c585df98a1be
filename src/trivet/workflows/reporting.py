"""Writes the page, tables and figures of some runs or of a study."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from trivet.contract.errors import UsageError
from trivet.reports.formats import IS_A_REPORT, Report, RunsReport, StudyReport
from trivet.reports.leaderboard import standing
from trivet.reports.publication import require_full_protocol
from trivet.reports.results import load_results
from trivet.reports.studies.loading import StudyRuns
from trivet.runs.storage.folder import read_bytes
from trivet.runs.storage.studies import Study
from trivet.runs.storage.writer import write_whole

_SUFFIXES_IN_A_FOLDER = (".html", ".csv", ".md")
_LARGEST_REPORT_BYTES = 1 << 28
FOLDER_FOR_SEVERAL_RUNS = Path("trivet-report")


def report(
    folders: Sequence[Path],
    to: Sequence[Path] = (),
    *,
    publish: bool = False,
    per_episode: bool = False,
    leaderboard: Path | None = None,
) -> list[Path]:
    """Returns the files written. Each of `to` is a file, whose suffix gives its format, or a folder for three.

    With `publish`, nothing is written unless every run follows the full protocol and its records are intact.
    """
    subject = _subject(folders, publish, leaderboard)
    places = to or [folders[0] if len(folders) == 1 else FOLDER_FOR_SEVERAL_RUNS]
    files = list(dict.fromkeys(file for place in places for file in _files_at(place)))
    if per_episode and not any(file.suffix.lower() == ".csv" for file in files):
        raise UsageError("--per-episode is for a CSV. Add --to episodes.csv.")
    for file in files:
        _require_replaceable(file)
    if publish:
        require_full_protocol(subject.results)
    contents = {file: subject.file(file, per_episode=per_episode) for file in files}
    for file, data in contents.items():
        write_whole(file, data)
    return files


def _subject(folders: Sequence[Path], publish: bool, leaderboard: Path | None) -> Report:
    if len(folders) == 1 and (study := Study(folders[0])).record_path.is_file():
        if publish or leaderboard:
            raise UsageError("--publish and --leaderboard are for runs. Give one of the runs in the study's folder.")
        return StudyReport(StudyRuns(study, study.record))
    results = load_results(folders)
    among_others = standing(results, leaderboard.expanduser()) if leaderboard else None
    return RunsReport(results, published=publish, standing=among_others)


def _require_replaceable(file: Path) -> None:
    """An earlier report can be made again, but anything else would be lost."""
    if not file.is_file() or not (size := file.stat().st_size):
        return
    if size > _LARGEST_REPORT_BYTES or not IS_A_REPORT[file.suffix.lower()](read_bytes(file)):
        raise UsageError(
            f"{file} exists, and is not a report as Trivet wrote it. Nothing was written: give --to another name, "
            "or move that file."
        )


def _files_at(place: Path) -> list[Path]:
    if place.is_dir() or not place.suffix:
        return [place / f"report{suffix}" for suffix in _SUFFIXES_IN_A_FOLDER]
    if place.suffix.lower() not in IS_A_REPORT:
        raise UsageError(f"--to takes a folder, or a file that ends in {', '.join(IS_A_REPORT)}; not {place}.")
    return [place]
