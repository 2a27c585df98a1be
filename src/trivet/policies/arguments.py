"""Reads a value for a policy's factory from the command line."""

import json
from typing import Any


def read_value(text: str) -> Any:
    """JSON where it can be, and otherwise text."""
    try:
        # As text, Python's `False` would be true. `int` refuses NaN and Infinity, which are not JSON.
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text), parse_constant=int)
    except (ValueError, RecursionError):
        return text
