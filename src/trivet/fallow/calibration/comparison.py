"""Validates measurements, and pairs each with the estimate that it bears on."""

from __future__ import annotations

import difflib
import functools
import math
import re
import reprlib
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from trivet.contract.errors import UsageError
from trivet.contract.record_files import RawRecord, RecordForm, read_records
from trivet.fallow.audits.inventory import current_estimates
from trivet.fallow.calibration.parsing import conversion, decimal_mark, read_date, read_number
from trivet.fallow.physics.estimates import Estimate

FORM = RecordForm(
    fields=("object", "quantity", "value", "unit", "uncertainty", "method", "who", "when"),
    other_names={"units": "unit", "measuredby": "who", "operator": "who", "measuredat": "when", "date": "when"},
)
COVERAGE = 2
"""A measurement agrees with an estimate that is within this many standard uncertainties of it."""
_MOST_PROBLEMS_SHOWN = 20
_LONGEST_FIELD = 1000
_PLACEHOLDERS = {"", "-", "?", "n/a", "na", "none", "null", "unknown"}
_JOINERS = "\u200c\u200d"
"""Invisible, but part of how some names are spelled."""
_ABSOLUTE_ZERO_C = -273.15


@dataclass(frozen=True)
class Measurement:
    """A valid record. Where there is an estimate, names and units are converted to the estimate's."""

    object: str
    quantity: str
    value: float
    unit: str
    uncertainty: float
    method: str
    who: str
    when: date
    estimate: float | None

    @property
    def agrees(self) -> bool | None:
        return None if self.estimate is None else abs(self.value - self.estimate) <= COVERAGE * self.uncertainty


def compare_with_estimates(path: Path) -> list[Measurement]:
    """Raises a `UsageError` that names the record and field of each fault."""
    file = read_records(path, FORM)
    numbers = [record.fields.get(name) for record in file.records for name in ("value", "uncertainty")]
    mark = decimal_mark([text for text in numbers if isinstance(text, str)], file.separator)
    problems: list[str] = []
    found = []
    for record in file.records:
        found.append(_validate(record, mark, problems))
        if len(problems) > _MOST_PROBLEMS_SHOWN:
            problems[_MOST_PROBLEMS_SHOWN:] = ["...and more."]
            break
    if problems:
        raise UsageError("\n  ".join([f"{path} has invalid records:", *problems]))
    return [measurement for measurement in found if measurement]


@functools.lru_cache(maxsize=256)
def nearest_estimate(subject: str, quantity: str) -> str | None:
    """What a record without an estimate may have meant."""
    names = [" ".join(key) for key in _estimates()]
    return next(iter(difflib.get_close_matches(f"{subject} {quantity}"[:80], names, n=1, cutoff=0.75)), None)


@functools.cache
def _estimates() -> Mapping[tuple[str, str], Estimate]:
    return {(each.subject, each.quantity): each for each in current_estimates()}


def _validate(record: RawRecord, mark: str | None, problems: list[str]) -> Measurement | None:
    """Adds a line to `problems` for each field that is at fault."""
    if record.problem:
        problems.append(f"{record.place}: {record.problem}.")
        return None
    known = len(problems)

    def field(name: str, read: Callable[[str], Any] = str) -> Any:
        given = record.fields.get(name)
        try:
            return read(_text(name, given))
        except ValueError as error:
            shown = "" if given in (None, "") else f" {reprlib.repr(given)}"
            problems.append(f"{record.place}, {name}:{shown} {error}.")
            return None

    def number(name: str, text: str) -> float:
        return read_number(text, mark if isinstance(record.fields[name], str) else ".")

    def read_value(text: str) -> float:
        value = number("value", text)
        converted = value * scale[0] + scale[1] if scale else value
        if not math.isfinite(converted):
            raise ValueError("is too large")
        if estimate and scale:
            _require_possible(converted, estimate)
        return value

    def read_uncertainty(text: str) -> float:
        amount = number("uncertainty", re.sub(r"^(±|\+/?-)|%$", "", text))
        is_share = text.endswith("%") and record.fields.get("unit") != "%"
        if is_share and value is not None:
            amount *= abs(value) / 100
        converted = amount * scale[0] if scale else amount
        if not math.isfinite(converted):
            raise ValueError("is too large")
        if converted <= 0:
            raise ValueError("must come to more than 0. No instrument is exact: give at least its resolution")
        return amount

    subject, quantity = field("object", _name), field("quantity", _name)
    estimate = _estimates().get((subject, quantity))
    scale = field("unit", lambda text: conversion(text, estimate.unit if estimate else text))
    value = field("value", read_value)
    uncertainty = field("uncertainty", read_uncertainty)
    provenance = field("method"), field("who"), field("when", _past_date)
    if len(problems) > known:
        return None
    amounts = value * scale[0] + scale[1], estimate.unit if estimate else field("unit"), uncertainty * scale[0]
    return Measurement(subject, quantity, *amounts, *provenance, estimate.value if estimate else None)


def _text(name: str, given: Any) -> str:
    """On one line, and without characters that would act on a terminal."""
    if isinstance(given, bool | list | tuple):
        raise ValueError("should be a number" if name in ("value", "uncertainty") else "should be text")
    text = " ".join(str("" if given is None else given).split())
    if len(text) > _LONGEST_FIELD:
        raise ValueError(f"is over the limit of {_LONGEST_FIELD} characters")
    text = "".join(each for each in text if each.isprintable() or each in _JOINERS)
    if not text or (name != "unit" and text.lower() in _PLACEHOLDERS):
        raise ValueError("is missing. Write 1 for a ratio" if name == "unit" else "is missing")
    return text


def _name(text: str) -> str:
    return re.sub(r"[ -]", "_", unicodedata.normalize("NFKC", text).lower())


def _past_date(text: str) -> date:
    """With a day's grace, for other time zones."""
    if (day := read_date(text)) > date.today() + timedelta(days=1):
        raise ValueError("is in the future")
    return day


def _require_possible(value: float, estimate: Estimate) -> None:
    if estimate.unit == "degC":
        if value < _ABSOLUTE_ZERO_C:
            raise ValueError("is below absolute zero")
    elif value < 0 <= estimate.value or (value == 0 and estimate.unit == "kg"):
        raise ValueError(f"is impossible for {estimate.quantity.replace('_', ' ')}, which is positive")
