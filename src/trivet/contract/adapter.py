"""A conversion of the user's own."""

from __future__ import annotations

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trivet.contract.signature import AdapterBase, PolicySignature
from trivet.contract.values import Observation

_DEFINED: dict[str, type[Adapter]] = {}


class Adapter(AdapterBase):
    """A conversion of your own, between a policy and Trivet's. List a subclass in a signature's `adapters`.

    The first line of the subclass's docstring describes it in `trivet check` and in the manifest.

    Example:
        class HalfSpeed(Adapter):
            def actions(self, chunk, observation):
                return chunk / 2
    """

    lossy: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        _DEFINED[cls.__name__] = cls

    def signature(self, declared: PolicySignature) -> PolicySignature:
        """What the policy and this adapter together consume and emit, given what the policy does alone."""
        return declared

    def reset(self) -> None:
        """Begin an episode."""

    def observation(self, observation: Observation) -> Observation:
        """Turn an observation in the form that `signature` returned into one for the policy."""
        return observation

    def actions(self, chunk: NDArray[np.float64], observation: Observation) -> ArrayLike:
        """Turn the policy's chunk, a row a step, into the form that `signature` returned.

        `observation` is the one that the method of that name was given for this query.
        """
        return chunk


def defined_adapter(name: str) -> type[Adapter] | None:
    """Only classes that this process has defined: a signature from a server can never make it import anything."""
    return _DEFINED.get(name)
