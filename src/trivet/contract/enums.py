"""The base of Trivet's enums. It does what `enum.StrEnum` does, which a model's Python 3.10 lacks."""

from enum import Enum
from typing import Any


class TextEnum(str, Enum):
    """Each member is text: by default, its own name in lower case."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> str:
        return name.lower()

    __str__ = str.__str__
    __format__ = str.__format__  # type: ignore[assignment]
