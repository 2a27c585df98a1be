"""Keeps the earlier frames or states that a policy is shown with the present one."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


class History:
    """Steps count from the episode's first query, and every `period`-th of them is a query."""

    def __init__(self, length: int, stride: int, period: int) -> None:
        self._ages = range((length - 1) * stride, -1, -stride)
        self._period = period
        self._phases = {-age % period for age in self._ages}
        self._kept: dict[int, NDArray[Any]] = {}

    def reset(self) -> None:
        self._kept = {}

    def wants(self, step: int) -> bool:
        """Whether any query shows this step."""
        return step % self._period in self._phases

    def keep(self, step: int, value: NDArray[Any]) -> None:
        self._kept = {when: kept for when, kept in self._kept.items() if when >= step - self._ages[0]}
        # The benchmark may draw its next image into the same array.
        self._kept[step] = value.copy()

    def stack(self, step: int) -> NDArray[Any]:
        """Oldest first. The earliest value stands in for any step before it."""
        earliest = next(iter(self._kept.values()))
        return np.stack([self._kept.get(step - age, earliest) for age in self._ages])
