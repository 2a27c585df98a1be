"""The one form that every policy takes inside Trivet, wherever it runs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Protocol

from pydantic import PositiveFloat

from trivet.contract.signature import PolicySignature
from trivet.contract.spec import Spec
from trivet.contract.values import Observation


class PolicySource(Spec):
    """All that a worker needs to load a policy for itself."""

    reference: str
    """`module:factory`, `path/file.py:factory` or a server's address."""
    arguments: Mapping[str, Any] = {}
    signature: str | PolicySignature | None = None
    """Replaces the policy's own: a preset's name, `file.py:NAME` or the signature itself."""
    timeout_seconds: PositiveFloat = 120.0
    """The longest wait for one reply."""


class PolicyIdentity(Spec):
    """What a run's manifest records of its policy."""

    name: str
    served: bool = False
    files: Mapping[str, str] = {}
    """SHA-256 by name: the policy's own file, its signature's, and those that its arguments name."""
    takes_seed: bool = True
    """False for a server that cannot be seeded, whose episodes therefore do not repeat."""
    trained_in: str | None = None
    """The simulator that a preset's checkpoint was trained in. Such a policy needs an explicit choice of simulator."""


class Policy(Protocol):
    @property
    def signature(self) -> PolicySignature | None:
        """None if the policy speaks the benchmark's own form."""

    @property
    def identity(self) -> PolicyIdentity: ...

    def reset(self, seed: int) -> None:
        """Begin an episode. After a `PolicyConnectionError`, this also connects again."""

    def predict(self, observation: Observation) -> Any:
        """One action or a chunk of them, in the policy's own conventions and not yet checked."""

    def close(self) -> None: ...
