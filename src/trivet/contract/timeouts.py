"""Reads the bound on a wait from the environment."""

from __future__ import annotations

import math
import os

from trivet.contract.errors import UsageError


def timeout_from_environment(variable: str, default_seconds: float) -> float:
    """Returns the seconds that the variable gives, or the default where it is unset or empty."""
    text = os.environ.get(variable)
    try:
        seconds = float(text or default_seconds)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 1e6:
        raise UsageError(f"{variable} cannot be {text!r}. Give a number of seconds, above 0 and up to a million.")
    return seconds
