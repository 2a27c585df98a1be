"""The one form that every policy takes inside Trivet, wherever it runs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from pydantic import PositiveFloat

from trivet.contract.signature import PolicySignature
from trivet.contract.spec import Spec
from trivet.contract.values import Observation


class BenchmarkForm(Spec):
    """What a benchmark sends and accepts, for a server that must be told."""

    name: str
    embodiment: str
    signature: PolicySignature


class PolicySource(Spec):
    """All that a worker needs to load a policy for itself."""

    reference: str
    """`module:factory`, `path/file.py:factory` or a server's address."""
    arguments: Mapping[str, Any] = {}
    signature: str | PolicySignature | None = None
    """Replaces the policy's own: a preset's name, `file.py:NAME` or the signature itself."""
    timeout_seconds: PositiveFloat = 120.0
    """The longest wait for one reply."""
    id: str | None = None
    """The user's word for which weights a server holds."""
    slot: int = 0
    """Which of a run's episodes in flight it is for. That chooses among several servers."""
    batch: int = 1
    """How many episodes the run keeps in flight on each server."""
    execution_steps: int | None = None
    """Replaces the signature's."""
    benchmark: BenchmarkForm | None = None


class PolicyIdentity(Spec):
    """What a run's manifest records of its policy."""

    name: str
    served: bool = False
    identified: bool = False
    """Whether Trivet saw it load, and so knows what it is made of. Otherwise only `--policy-id` says which it is."""
    files: Mapping[str, str] = {}
    """SHA-256 by name: the user's code behind it, what its arguments name, and what it read as it loaded."""
    weights: str | None = None
    """The SHA-256 of a sample of its torch parameters, as they lie in memory."""
    libraries: Mapping[str, str] = {}
    """The versions of those that its code imported."""
    takes_seed: bool = True
    """False for a server that cannot be seeded, whose episodes therefore do not repeat."""
    trained_in: str | None = None
    """The simulator that a preset's checkpoint was trained in. Such a policy needs an explicit choice of simulator."""

    def changes_since(self, first: PolicyIdentity) -> list[str]:
        """How this load differs from the first, in words. Empty if they are made of the same things.

        A file that has only another name, as on another machine, is the same file. One that the first load did not
        have is something that the policy has written since, such as a cache.
        """
        moved = {digest for name, digest in self.files.items() if name not in first.files}
        changes = [
            f"the file {name} {'changed' if name in self.files else 'is no longer part of the policy'}"
            for name, digest in first.files.items()
            if self.files.get(name, digest if digest in moved else None) != digest
        ]
        if self.weights != first.weights and not changes:
            changes.append("the model's weights differ (they were overwritten, or are drawn at random with no seed)")
        for name, version in first.libraries.items():
            if self.libraries.get(name, version) != version:
                changes.append(f"{name} was version {version}, and is now {self.libraries[name]}")
        return changes


class Inference(NamedTuple):
    """What a server says of the call of its model that answered a query."""

    seconds: float
    batch: int


class Policy(Protocol):
    @property
    def signature(self) -> PolicySignature | None:
        """None if the policy speaks the benchmark's own form."""

    @property
    def identity(self) -> PolicyIdentity: ...

    @property
    def sources(self) -> Mapping[str, Path]:
        """The Python files among the identity's that are on this machine."""

    @property
    def warnings(self) -> Sequence[str]:
        """What has been noticed of it so far, and must be read with its score."""

    def reset(self, seed: int) -> None:
        """Begin an episode. After a `PolicyConnectionError`, this also connects again."""

    def predict(self, observation: Observation) -> Any:
        """One action or a chunk of them, in the policy's own conventions and not yet checked."""

    def close(self) -> None: ...
