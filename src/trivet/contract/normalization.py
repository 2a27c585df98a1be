"""The statistics that a model's inputs or outputs are normalised with."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, model_validator
from typing_extensions import Self

from trivet.contract.spec import Spec


class Normalization(Spec):
    """The statistics that a model's inputs or outputs are normalised with, one for each value.

    Args:
        mean, std: Values are given as (value - mean) / std.
        low, high: Instead of those: extremes or quantiles, which map to -1 and 1.
        mask: False for each value that is not normalised, as a gripper's often is not.

    Example:
        Normalization(mean=(0.1, 0.0), std=(0.3, 1.0), mask=(True, False))
    """

    mean: tuple[float, ...] | None = None
    std: tuple[NonNegativeFloat, ...] | None = None
    low: tuple[float, ...] | None = None
    high: tuple[float, ...] | None = None
    mask: tuple[bool, ...] | None = None

    @model_validator(mode="after")
    def _one_complete_pair(self) -> Self:
        given = {name: values for name, values in self if values is not None}
        if set(given) - {"mask"} not in ({"mean", "std"}, {"low", "high"}):
            raise ValueError("give either mean and std, or low and high")
        lengths = {name: len(values) for name, values in given.items()}
        if len(set(lengths.values())) > 1 or not self.length:
            raise ValueError(f"each list needs one entry for each value, but their lengths are {lengths}")
        if (self.centre_and_spread()[1] < 0).any():
            raise ValueError("each low must be at most its high")
        return self

    @property
    def length(self) -> int:
        return len(self.mean or self.low or ())

    def centre_and_spread(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The two arrays for which value = centre + spread * normalised value."""
        if self.mean is not None:
            centre, spread = np.array(self.mean), np.array(self.std)
        else:
            low, high = np.array(self.low), np.array(self.high)
            centre, spread = (high + low) / 2, (high - low) / 2
        used = np.array(self.mask or True)
        return np.where(used, centre, 0.0), np.where(used, spread, 1.0)

    def gain_and_offset(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The two arrays for which normalised value = gain * value + offset. A value without spread gives 0."""
        centre, spread = self.centre_and_spread()
        gain = np.divide(1.0, spread, out=np.zeros_like(spread), where=spread > 0)
        return gain, -centre * gain
