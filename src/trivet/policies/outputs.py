"""Takes a model's output out of its framework. A run, a server and the check for memory all read it through this."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from trivet.contract.arrays import as_numpy
from trivet.contract.errors import PolicyOutputError
from trivet.contract.values import Action

_ACTION_KEYS = ("action", "actions")
_DEEPEST = 16
_ALREADY_PLAIN = (float, int, str, np.number, np.bool_)


def plain_output(output: Any, depth: int = 0) -> Any:
    """The output with NumPy's arrays for any others. Of a dict with `action` or `actions`, only that entry.

    Any other dict stays one, since it may be a benchmark's own form of action.
    """
    if isinstance(output, _ALREADY_PLAIN):
        return output
    if depth > _DEEPEST:
        raise PolicyOutputError(f"The policy returned lists or dicts over {_DEEPEST} deep. Expected actions.")
    if isinstance(output, Action):
        return Action(plain_output(output.values, depth + 1), output.kind)
    if isinstance(output, list | tuple):
        return [plain_output(each, depth + 1) for each in output]
    if isinstance(output, Mapping):
        keys = [key for key in _ACTION_KEYS if key in output]
        if len(keys) > 1:
            raise PolicyOutputError(
                "The policy returned a dict with both 'action' and 'actions'. Return only the one that is to run."
            )
        if keys:
            return plain_output(output[keys[0]], depth + 1)
        return {key: plain_output(each, depth + 1) for key, each in output.items()}
    if not hasattr(output, "__array__"):
        return output
    try:
        return as_numpy(output)
    except (TypeError, ValueError, RuntimeError) as error:
        raise PolicyOutputError(
            f"The policy returned a {type(output).__name__} that NumPy cannot read ({error}). Return a dense array."
        ) from None
