"""A user's policy, running in this process."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from trivet.contract.errors import UsageError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Observation
from trivet.policies.policy import PolicyIdentity
from trivet.policies.randomness import seed_generators


class LocalPolicy:
    """Gives a callable, or an object with `predict`, the form of a `Policy`."""

    def __init__(self, model: Any, signature: PolicySignature | None, identify: Callable[[], PolicyIdentity]) -> None:
        self.model = model
        self.signature = signature
        self._identify = identify
        self._predict = getattr(model, "predict", model)
        if inspect.isclass(model):
            raise UsageError(f"{model.__name__} is a class, but a policy is an instance: write {model.__name__}().")
        if not callable(self._predict):
            raise UsageError(
                "A policy is a function of an observation, or an object with a `predict(observation)` method, "
                f"but this is {'None' if model is None else f'of type {type(model).__name__}'}. "
                "Check what the factory returns."
            )
        self._reset = getattr(model, "reset", None)
        self._reset_takes_seed = self._reset is not None and not why_not_callable(self._reset, seed=0)
        if self._reset is not None and not self._reset_takes_seed and (why := why_not_callable(self._reset)):
            raise UsageError(f"The policy's `reset` must be `reset()` or `reset(seed)`: {why}.")

    @property
    def identity(self) -> PolicyIdentity:
        """Found on demand, because hashing a checkpoint takes a while."""
        return self._identify()

    @property
    def has_episode_state(self) -> bool:
        return self._reset is not None

    def reset(self, seed: int) -> None:
        seed_generators(seed)
        if self._reset is not None:
            self._reset(**({"seed": seed} if self._reset_takes_seed else {}))

    def predict(self, observation: Observation) -> Any:
        return self._predict(observation)

    def close(self) -> None:
        pass


def why_not_callable(function: Any, /, **arguments: Any) -> str | None:
    """Why this call would be refused, found without making it, so that a `TypeError` inside stays the user's own."""
    try:
        inspect.signature(function).bind(**arguments)
    except TypeError as error:
        return str(error)
    except ValueError:  # A compiled function may not describe itself.
        return None
    return None
