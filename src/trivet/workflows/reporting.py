"""Writes the page and the tables of some runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from trivet.contract.errors import UsageError
from trivet.reports.page import is_page, render_page
from trivet.reports.publication import require_full_protocol
from trivet.reports.results import load_results
from trivet.reports.tables import csv_table, is_csv_table, is_markdown_table, markdown_table
from trivet.runs.storage.folder import read_bytes
from trivet.runs.storage.writer import write_whole

_IS_A_REPORT = {".html": is_page, ".csv": is_csv_table, ".md": is_markdown_table}
SUFFIXES = tuple(_IS_A_REPORT)
_LARGEST_REPORT_BYTES = 1 << 28
FOLDER_FOR_SEVERAL_RUNS = Path("trivet-report")


def report(run_folders: Sequence[Path], to: Sequence[Path] = (), *, publish: bool = False) -> list[Path]:
    """Returns the files written. Each of `to` is a file, whose suffix gives its format, or a folder for all three.

    With `publish`, nothing is written unless every run follows the full protocol and its records are intact.
    """
    results = load_results(run_folders)
    places = to or [run_folders[0] if len(run_folders) == 1 else FOLDER_FOR_SEVERAL_RUNS]
    files = list(dict.fromkeys(file for place in places for file in _files_at(place)))
    for file in files:
        _require_replaceable(file)
    if publish:
        require_full_protocol(results)
    formats: dict[str, Callable[[Path], bytes]] = {
        ".html": lambda file: render_page(results, file, published=publish),
        ".csv": lambda _: csv_table(results),
        ".md": lambda _: markdown_table(results),
    }
    for file in files:
        write_whole(file, formats[file.suffix.lower()](file))
    return files


def _require_replaceable(file: Path) -> None:
    """An earlier report can be made again, but anything else would be lost."""
    if not file.is_file() or not (size := file.stat().st_size):
        return
    if size > _LARGEST_REPORT_BYTES or not _IS_A_REPORT[file.suffix.lower()](read_bytes(file)):
        raise UsageError(
            f"{file} exists, and is not a report as Trivet wrote it. Nothing was written: give --to another name, "
            "or move that file."
        )


def _files_at(place: Path) -> list[Path]:
    if place.is_dir() or not place.suffix:
        return [place / f"report{suffix}" for suffix in SUFFIXES]
    if place.suffix.lower() not in SUFFIXES:
        raise UsageError(f"--to takes a folder, or a file that ends in {', '.join(SUFFIXES)}; not {place}.")
    return [place]
