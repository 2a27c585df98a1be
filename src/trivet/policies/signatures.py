"""Reads `--signature`."""

from __future__ import annotations

from dataclasses import dataclass
from types import ModuleType

from trivet.contract.errors import UsageError
from trivet.contract.signature import PolicySignature
from trivet.policies.references import resolve


@dataclass(frozen=True)
class ChosenSignature:
    signature: PolicySignature | None = None
    module: ModuleType | None = None
    """Where the user wrote it."""
    trained_in: str | None = None


def choose_signature(choice: str | PolicySignature | None) -> ChosenSignature:
    if not isinstance(choice, str):
        return ChosenSignature(choice)
    module, signature = resolve(choice, "signature")
    if not isinstance(signature, PolicySignature):
        raise UsageError(f"{choice} is of type {type(signature).__name__}, but must be a trivet.PolicySignature.")
    return ChosenSignature(signature, module)
