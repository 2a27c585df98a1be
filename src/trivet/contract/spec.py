"""The base of every declaration."""

from pydantic import BaseModel, ConfigDict


class Spec(BaseModel):
    """Frozen, compared by value and serialisable to JSON. A misspelt keyword is an error, not a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
