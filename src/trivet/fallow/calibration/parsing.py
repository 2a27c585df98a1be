"""Numbers, units and dates, as people write them. What cannot be read for certain raises `ValueError`."""

from __future__ import annotations

import contextlib
import functools
import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime

import pint
from dateutil import parser

_GROUPING = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
"""Such as 1,500: one and a half, or fifteen hundred."""
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other}]\d{{3}})+)([{mark}]\d*)?([eE][+-]?\d+)?", re.ASCII
    )
    for mark, other in (".,", ",.")
}
_UNIT = re.compile(r"1|%|(?:[^\W\d]|[ °*·./()]|(?<=[^\W\d])\^-?\d)+")
"""Words with small powers, which leaves Pint no arithmetic to do."""
_IN_ANY_CASE = (
    {unit.lower(): unit for unit in ("kg", "g", "m", "cm", "mm", "s", "deg", "N", "W", "kW", "K")}
    | dict.fromkeys(("c", "°c", "degc"), "degC")
    | dict.fromkeys(("f", "°f", "degf"), "degF")
    | dict.fromkeys(("-", "none", "unitless"), "1")
)
"""Nothing in a kitchen is measured in gauss, megametres, coulombs or farads."""


def _tidy(text: str) -> str:
    # Raised and lowered digits are left as they are, or 10³ would be read as 103.
    plain = "".join(
        each if unicodedata.category(each) == "No" else unicodedata.normalize("NFKC", each) for each in text
    )
    return _GROUPING.sub("", plain.replace("\u2212", "-")).strip()


def decimal_mark(numbers: Sequence[str], separator: str | None) -> str | None:
    """The mark that a file's numbers show, or else that its separator implies. None if that leaves a doubt."""
    tidied = [text for text in map(_tidy, numbers) if not _EITHER_WAY.fullmatch(text)]
    fits = ([mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(text)] for text in tidied)
    shown = {marks[0] for marks in fits if len(marks) == 1}
    if not shown and separator != ";" and not any("," in text for text in numbers):
        return "."
    return shown.pop() if len(shown) == 1 else None


def read_number(text: str, mark: str | None) -> float:
    tidied = _tidy(text)
    readings = {
        each: float(tidied.replace("," if each == "." else ".", "").replace(",", "."))
        for each, pattern in _NUMBERS.items()
        if pattern.fullmatch(tidied)
    }
    if len(set(readings.values())) > 1:
        if mark is None:
            raise ValueError(
                "could be {:g} or {:g}. Add a 0 after decimals, or drop the separator".format(*readings.values())
            )
        return readings[mark]
    if not readings or not math.isfinite(number := next(iter(readings.values()))):
        raise ValueError("is not a finite number. Write only the number, with its unit in the unit field")
    return number


def read_date(text: str) -> date:
    """Any time of day is dropped. A date with dots has its day first, as is the custom wherever dots are used."""
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(text).date()
    orders = [(False, False), (True, False)]  # Whether the day is first, and whether the year is.
    if re.match(r"\d{4}", text):
        orders = [(False, False)]
    elif re.match(r"\d+\. ?\d+\.", text):
        orders = [(True, False)]
    elif re.match(r"\d\d-\d\d-\d\d\b", text):
        orders.append((False, True))
    try:
        # A part that the text leaves out shows as a difference between two defaults.
        readings = [
            {
                parser.parse(text, default=default, dayfirst=day_first, yearfirst=year_first, ignoretz=True).date()
                for default in (datetime(2001, 1, 1), datetime(2003, 3, 3))
            }
            for day_first, year_first in orders
        ]
    except (ValueError, ArithmeticError):
        readings = []
    if not readings or len(readings[0]) > 1 or text.isdigit():
        raise ValueError("is not a whole date. Write it as YYYY-MM-DD")
    if other := next((each for each in readings if each != readings[0]), None):
        raise ValueError(f"could be {min(readings[0])} or {min(other)}. Write it as YYYY-MM-DD")
    return readings[0].pop()


@functools.cache
def _registry() -> pint.UnitRegistry:
    return pint.UnitRegistry()


def _read_unit(text: str) -> pint.Unit:
    """Beyond the everyday units, letter case counts, as in mN and MN."""
    spelled = _IN_ANY_CASE.get(text.lower(), text)
    spelled = re.sub(r"(?<=[^\W\d])(\d)", r"^\1", spelled.replace("**", "^"))
    spelled = re.sub(r"\bNm\b", "N m", spelled)
    # Pint's parser lets many kinds of exception out.
    with contextlib.suppress(Exception):
        if len(spelled) <= 40 and _UNIT.fullmatch(spelled):
            return _registry().parse_units(spelled)
    raise ValueError("is not a known unit. Write it as in g, mm, N m, J/(kg K) or degC, or 1 for a ratio")


@functools.lru_cache(maxsize=1024)
def conversion(unit: str, to_unit: str) -> tuple[float, float]:
    """The factor and the offset that turn a value in one unit into the other. Estimates in K are differences."""
    registry, source, target = _registry(), _read_unit(unit), _read_unit(to_unit)
    with contextlib.suppress(pint.PintError, ArithmeticError):
        # Base units, unlike dimensions, tell an angle from a ratio.
        if registry.get_base_units(source)[1] == registry.get_base_units(target)[1]:
            zero, one, two = (float(registry.convert(value, source, target)) for value in (0.0, 1.0, 2.0))
            if math.isclose(two - one, one - zero):  # Decibels and their kin have no factor.
                return one - zero, 0.0 if to_unit == "K" else zero
    raise ValueError(f"cannot be converted to {to_unit}, the unit of this quantity")
