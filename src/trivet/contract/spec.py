"""The base of every declaration."""

import itertools
import re
import traceback
from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pydantic
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, ValidationError, model_serializer
from typing_extensions import Self

from trivet.about import PACKAGE_FOLDER
from trivet.contract.errors import UsageError, unknown_name

LONGEST_HISTORY = 1000
"""The most frames or states in a history, and the most steps between two of them."""


class Spec(BaseModel):
    """Frozen, compared by value and serialisable to JSON. A misspelt keyword is an error, not a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def replace(self, **changes: Any) -> Self:
        """A copy with these fields changed, checked like a new one."""
        return type(self)(**{**dict(self), **changes})


class ExtendedSpec(Spec):
    """Has gained fields since a release. Where they are not used, it is written just as that release wrote it.

    So it still equals what an older run recorded, and an older Trivet at the other end of a connection can read it.
    """

    later_fields: ClassVar[tuple[str, ...]]

    @model_serializer(mode="wrap")
    def _without_unused_fields(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = type(self).model_fields
        unused = [name for name in self.later_fields if getattr(self, name) == fields[name].default]
        return {name: value for name, value in serialize(self).items() if name not in unused}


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


def invalid_declaration(error: BaseException) -> UsageError | None:
    """The error to show for one that a user's `Spec` raised: where it is written, and each field with its fault."""
    if not isinstance(error, ValidationError) or not (kind := _kinds_of(Spec).get(error.title)):
        return None
    faults = []
    # Where a field takes one of several kinds, pydantic says why the value is none of them. The first will do.
    for field, found in itertools.groupby(error.errors(), key=lambda each: each["loc"][:1]):
        first = next(found)
        path = ".".join(str(part) for part in first["loc"] if not re.search(r"^[A-Z]|\[", str(part)))
        advice = first["msg"].removeprefix("Value error, ").replace("Input should", "it should").rstrip(".")
        if first["type"] == "extra_forbidden":
            faults.append(str(unknown_name("field", path, kind.model_fields)))
        elif first["type"] == "missing":
            faults.append(f"`{path}` is required.")
        else:
            faults.append(f"`{path}` cannot be {first['input']!r:.80}: {advice}." if field else f"{advice}.")
    ours = str(PACKAGE_FOLDER / "_")[:-1], str(Path(pydantic.__file__).parent / "_")[:-1]
    frames = [each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith(ours)]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return UsageError(f"Invalid {error.title}{place}: {' '.join(faults)}")


def _kinds_of(base: type[Spec]) -> dict[str, type[Spec]]:
    return {base.__name__: base} | {
        name: kind for each in base.__subclasses__() for name, kind in _kinds_of(each).items()
    }


def require_equal_arms(dof: int, arm_count: int) -> None:
    if dof % arm_count:
        raise ValueError(f"dof={dof} counts the joints of all arms, so arm_count={arm_count} must divide it")
