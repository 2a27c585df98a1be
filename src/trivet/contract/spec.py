"""The base of every declaration."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict

LONGEST_HISTORY = 1000
"""The most frames or states in a history, and the most steps between two of them."""


class Spec(BaseModel):
    """Frozen, compared by value and serialisable to JSON. A misspelt keyword is an error, not a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def replace(self, **changes: Any) -> Self:
        """A copy with these fields changed, checked like a new one."""
        return type(self)(**{**dict(self), **changes})


class VectorSpec(Spec):
    """Describes a flat vector of numbers."""

    @abstractmethod
    def expected_length(self) -> int: ...

    def example(self) -> NDArray[np.float32]:
        return np.zeros(self.expected_length(), np.float32)

    def validate_value(self, values: ArrayLike) -> None:
        """Raise `ValueError` unless there are as many values as declared."""
        if np.shape(values) != (self.expected_length(),):
            raise ValueError(f"{type(self).__name__} has {self.expected_length()} values, not shape {np.shape(values)}")


def require_equal_arms(dof: int, arm_count: int) -> None:
    if dof % arm_count:
        raise ValueError(f"dof={dof} counts the joints of all arms, so arm_count={arm_count} must divide it")
