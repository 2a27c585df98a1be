"""Reads the arrays of any framework, without importing one."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

_NOT_IN_NUMPY = re.compile(r"bfloat16|float[468]_")
"""float32 holds each value of these types exactly."""


def as_numpy(value: Any) -> NDArray[Any]:
    """The same numbers, whatever their device, gradient or type. It may share the value's memory."""
    widen = _NOT_IN_NUMPY.search(str(getattr(value, "dtype", "")))
    if hasattr(value, "detach"):  # A torch tensor, which NumPy may read only after this.
        value = value.detach().cpu()
        value = value.float() if widen else value
    return np.asarray(value, np.float32 if widen else None)
