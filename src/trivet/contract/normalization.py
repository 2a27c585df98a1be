"""The statistics that a model's inputs or outputs are normalised with."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, ValidationError, model_validator
from typing_extensions import Self

from trivet.contract.errors import UsageError
from trivet.contract.spec import ExtendedSpec
from trivet.contract.statistics_files import read_statistics

_Values = tuple[float, ...] | tuple[tuple[float, ...], ...]
_ZERO = 1e-8
"""openpi's quantiles of a constant are the edges of a histogram's bin, and so not quite 0."""


class Normalization(ExtendedSpec):
    """The statistics that a model's inputs or outputs are normalised with, one for each value.

    Those of actions may instead have a row for each step of the chunk. `from_file` reads a model's own.

    Args:
        mean, std: Values are given as (value - mean) / std.
        low, high: Instead of those: extremes or quantiles, which map to -1 and 1.
        mask: False for each value that is not normalised, as a gripper's often is not.
        epsilon: Added to each std, or each high. It decides what a value that never varied becomes.
        clip: Normalised values are limited to -1 and 1, on their way in and on their way out.

    Example:
        Normalization(mean=(0.1, 0.0), std=(0.3, 1.0), mask=(True, False))
    """

    mean: _Values | None = None
    std: _Values | None = None
    low: _Values | None = None
    high: _Values | None = None
    mask: tuple[bool, ...] | None = None
    epsilon: NonNegativeFloat = 0.0
    clip: bool = False

    later_fields = ("epsilon", "clip")

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        key: str | Sequence[str],
        kind: str | None = None,
        *,
        maker: str | None = None,
        columns: slice = slice(None),
    ) -> Self:
        """Read a statistics file of LeRobot, openpi or GR00T, as it was saved.

        Args:
            path: Such as `meta/stats.json`, `norm_stats.json` or `relative_stats.json`.
            key: The entry, such as `action` or `new_embodiment/state/gripper`. Several are joined end to end.
            kind: `mean_std`, `min_max`, `q01_q99` or `q10_q90`. Needed if the entry holds more than one of them.
            maker: `lerobot`, `openpi` or `gr00t`, whose arithmetic to follow. Left out, the one whose layout it is.
            columns: The part of each entry to take.

        Example:
            Normalization.from_file("meta/stats.json", "action", kind="mean_std")
        """
        parts = []
        for name in [key] if isinstance(key, str) else key:
            try:
                parts.append(cls(**read_statistics(Path(path).expanduser(), name, kind, maker, columns)))
            except ValidationError as error:
                why = error.errors()[0]["msg"].removeprefix("Value error, ")
                raise UsageError(f"Cannot use {name!r} in {path}: {why}. Compute the statistics again.") from None
        return cls.joined(*parts)

    @classmethod
    def joined(cls, *parts: Normalization) -> Self:
        """The parts end to end. One without rows holds for every step of those that have them."""
        if len({(part.mean is None, part.epsilon, part.clip) for part in parts}) != 1:
            raise UsageError("Joining statistics needs one or more parts, all of the same kind, epsilon and clip.")
        steps = {part.steps for part in parts if part.steps}
        if len(steps) > 1:
            raise UsageError(f"Cannot join statistics for chunks of different lengths: {sorted(steps)}.")
        fields: dict[str, Any] = {"epsilon": parts[0].epsilon, "clip": parts[0].clip}
        for name in ("low", "high") if parts[0].mean is None else ("mean", "std"):
            arrays = [np.broadcast_to(getattr(part, name), (*steps, part.length)) for part in parts]
            fields[name] = np.concatenate(arrays, axis=-1).tolist()
        if any(part.mask for part in parts):
            fields["mask"] = [used for part in parts for used in part.mask or (True,) * part.length]
        return cls(**fields)

    @model_validator(mode="after")
    def _one_complete_pair(self) -> Self:
        given = {name: values for name, values in self if isinstance(values, tuple)}
        if set(given) - {"mask"} not in ({"mean", "std"}, {"low", "high"}):
            raise ValueError("give either mean and std, or low and high")
        if any(len({np.size(row) for row in values}) > 1 for values in given.values()):
            raise ValueError("each row needs one entry for each value, but their lengths differ")
        lengths = {name: np.shape(values)[-1] for name, values in given.items()}
        if len(set(lengths.values())) > 1 or not self.length:
            raise ValueError(f"each list needs one entry for each value, but their lengths are {lengths}")
        if len({np.shape(values) for name, values in given.items() if name != "mask"}) > 1:
            raise ValueError("both statistics need the same number of rows")
        if self.std is not None and np.min(self.std) < 0:
            raise ValueError("each std must be greater than or equal to 0")
        if (self._centre_and_spread(0.0)[1] < 0).any():
            raise ValueError("each low must be at most its high")
        return self

    @property
    def length(self) -> int:
        return int(np.shape(self.mean or self.low or ())[-1])

    @property
    def steps(self) -> int | None:
        """The number of rows, if there is one for each step of a chunk."""
        shape = np.shape(self.mean or self.low or ())
        return int(shape[0]) if len(shape) == 2 else None

    def fits(self, length: int) -> bool:
        """Whether they are for so many values. Any further ones must be padding: about 0, with a spread of 0 or 1."""
        centre, spread = (each[..., length:] for each in self._centre_and_spread(0.0))
        return self.length >= length and bool(((abs(centre) < _ZERO) & ((spread < _ZERO) | (spread == 1))).all())

    def centre_and_spread(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The two arrays for which value = centre + spread * normalised value."""
        return self._centre_and_spread(self.epsilon)

    def gain_and_offset(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The two arrays for which normalised value = gain * value + offset. A value without spread gives 0."""
        centre, spread = self.centre_and_spread()
        gain = np.divide(1.0, spread, out=np.zeros_like(spread), where=spread > 0)
        return gain, -centre * gain

    def _centre_and_spread(self, epsilon: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        if self.mean is not None:
            centre, spread = np.array(self.mean), np.array(self.std) + epsilon
        else:
            low, high = np.array(self.low), np.array(self.high) + epsilon
            centre, spread = high / 2 + low / 2, high / 2 - low / 2
        used = np.array(self.mask or True)
        return np.where(used, centre, 0.0), np.where(used, spread, 1.0)
