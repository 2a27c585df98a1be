"""Applies a signature's statistics to its states, and undoes them in its actions."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.normalization import Normalization


class Normalizer:
    """For the first `length` values. The statistics of any further ones are padding."""

    def __init__(self, statistics: Normalization, length: int) -> None:
        self._centre, self._spread = (np.atleast_2d(each)[:, :length] for each in statistics.centre_and_spread())
        self._gain, self._offset = (np.atleast_2d(each)[0, :length] for each in statistics.gain_and_offset())
        self._by_step = statistics.steps is not None
        self._clipped = np.array(statistics.mask or (True,) * length)[:length] if statistics.clip else None

    def apply(self, values: NDArray[Any]) -> NDArray[np.float64]:
        return self._clip(self._gain * values + self._offset)

    def undo(self, rows: NDArray[np.float64], steps: NDArray[np.intp]) -> NDArray[np.float64]:
        """`steps` are the rows' places in their chunk."""
        chosen = steps if self._by_step else 0
        with np.errstate(invalid="ignore", over="ignore"):  # Such a row is refused if it comes to run.
            values: NDArray[np.float64] = self._centre[chosen] + self._spread[chosen] * self._clip(rows)
        return values

    def reach(self) -> NDArray[np.float64]:
        """For each value, a size that it commonly had in training."""
        sizes: NDArray[np.float64] = (abs(self._centre) + self._spread).max(axis=0)
        return sizes

    def _clip(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        if self._clipped is None:
            return values
        return np.where(self._clipped & np.isfinite(values), np.clip(values, -1.0, 1.0), values)
