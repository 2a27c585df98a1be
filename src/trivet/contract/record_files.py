"""Finds the records in a JSON or CSV file, without yet judging their values."""

from __future__ import annotations

import csv
import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trivet.contract.errors import UsageError

LARGEST_FILE_BYTES = 2_000_000
_MOST_LINES_ABOVE_HEADER = 50


@dataclass(frozen=True)
class RecordForm:
    fields: tuple[str, ...]
    other_names: Mapping[str, str]
    """Headings that people also use, in lower case without spaces, with the field that each stands for."""

    def field(self, heading: str) -> str | None:
        name = re.sub(r"[\W_]", "", heading).lower()
        return name if name in self.fields else self.other_names.get(name)


@dataclass(frozen=True)
class RawRecord:
    place: str
    """As a message names it, such as `record 2 (line 5)`."""
    fields: dict[str, Any]
    problem: str | None = None
    """What is wrong with the record as a whole."""


@dataclass(frozen=True)
class RawFile:
    records: list[RawRecord]
    separator: str | None
    """None for JSON."""


def read_records(path: Path, form: RecordForm) -> RawFile:
    """Fields that Trivet does not know, such as notes, are left out."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE_BYTES + 1)
        if len(data) > LARGEST_FILE_BYTES:
            raise UsageError(f"{path} is over the limit of {LARGEST_FILE_BYTES // 10**6} MB. Split it.")
        text = data.decode("utf-8-sig")
        is_json = path.suffix.lower() == ".json" or text.lstrip().startswith(("[", "{"))
        found = RawFile(list(_json_records(text, form)), None) if is_json else _read_table(text, form)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f'{path} is not UTF-8 text. Save it as JSON, or from a spreadsheet as "CSV UTF-8".') from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply. It should be a list of records.") from None
    except (ValueError, csv.Error) as error:
        raise UsageError(f"{path} is not valid {'JSON' if is_json else 'CSV'}: {error}.") from None
    if not found.records:
        raise UsageError(f"{path} holds no records. Each needs: {', '.join(form.fields)}.")
    return found


def _record(place: str, pairs: Iterable[tuple[str | None, Any]]) -> RawRecord:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            return RawRecord(place, fields, f"{name} is given twice. Keep one")
        if name:
            fields[name] = value
    return RawRecord(place, fields)


def _json_records(text: str, form: RecordForm) -> Iterator[RawRecord]:
    """A list of records, one record, or an object that holds one such list. Two fields may be keys and their values."""
    # Objects are read as tuples of pairs, since a dict would silently keep only the last of two equal keys.
    document = json.loads(text, object_pairs_hook=tuple)
    if isinstance(document, tuple) and not {form.field(key) for key, _ in document} >= set(form.fields[:2]):
        lists = [value for _, value in document if isinstance(value, list) and any(type(v) is tuple for v in value)]
        if len(lists) > 1:
            raise ValueError("it holds several lists of records; put them in one")
        if lists:
            document = lists[0]
        elif len(form.fields) == 2:
            document = [tuple(zip(form.fields, pair, strict=True)) for pair in document]
    for number, entry in enumerate(document if isinstance(document, list) else [document], start=1):
        if isinstance(entry, tuple):
            yield _record(f"record {number}", ((form.field(key), value) for key, value in entry))
        else:
            yield RawRecord(f"record {number}", {}, f"expected an object with the fields {', '.join(form.fields)}")


def _read_table(text: str, form: RecordForm) -> RawFile:
    lines = io.StringIO(text, newline="").readlines()
    for above, separator in itertools.product(range(min(len(lines), _MOST_LINES_ABOVE_HEADER)), ",;\t|"):
        columns = list(
            map(form.field, next(csv.reader([lines[above]], delimiter=separator, skipinitialspace=True), []))
        )
        if len(set(columns) - {None}) >= min(3, len(form.fields)):
            break
    else:
        raise ValueError(f"no header was found; the first row should name the columns {', '.join(form.fields)}")
    if wrong := [f"{columns.count(name) or 'no'} {name}" for name in form.fields if columns.count(name) != 1]:
        raise ValueError(f"each field needs one column, but the header on line {above + 1} has {', '.join(wrong)}")

    records: list[RawRecord] = []
    rows = csv.reader(lines[above + 1 :], delimiter=separator, skipinitialspace=True)
    next_line = above + 2
    for cells in rows:
        line, next_line = next_line, above + 2 + rows.line_num
        # A quote that is never closed takes the rows below into its cell, even that of a comment or a note.
        if any(rest.count(separator) >= len(form.fields) - 1 for cell in cells for rest in cell.splitlines()[1:]):
            raise ValueError(f"a quote on line {line} takes in the rows below it; close it or remove it")
        if not "".join(cells).strip() or list(map(form.field, cells)) == columns:
            continue
        # A comment, unless it is a whole row that is numbered as in #1 in a column of the user's own.
        if cells[0].startswith("#") and (columns[0] or len(cells) < len(columns)):
            continue
        place = f"record {len(records) + 1} (line {above + 1 + rows.line_num})"
        if "".join(cells[len(columns) :]).strip():
            records.append(
                RawRecord(place, {}, f"it has more cells than the header. Quote any that hold {separator!r}")
            )
        else:
            records.append(_record(place, zip(columns, cells, strict=False)))
    return RawFile(records, separator)
