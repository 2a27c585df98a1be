"""Reads `--signature`."""

from __future__ import annotations

from dataclasses import dataclass
from types import ModuleType
from typing import TypeGuard

from trivet.contract.errors import UsageError, unknown_name
from trivet.contract.signature import PolicySignature
from trivet.policies.presets import PRESETS, Preset
from trivet.policies.references import resolve


@dataclass(frozen=True)
class ChosenSignature:
    signature: PolicySignature | None = None
    module: ModuleType | None = None
    """Where the user wrote it."""
    preset: Preset | None = None

    @property
    def trained_in(self) -> str | None:
        return self.preset.trained_in if self.preset else None


def names_a_preset(choice: str | PolicySignature | None) -> TypeGuard[str]:
    return isinstance(choice, str) and ":" not in choice


def choose_signature(choice: str | PolicySignature | None) -> ChosenSignature:
    if choice is None:
        return ChosenSignature()
    if names_a_preset(choice):
        if preset := PRESETS.get(choice.lower().replace("_", "-")):
            return ChosenSignature(preset.signature, preset=preset)
        raise UsageError(f"{unknown_name('preset', choice, PRESETS)} A signature of your own is path/file.py:NAME.")
    module, signature = resolve(choice, "signature") if isinstance(choice, str) else (None, choice)
    if not isinstance(signature, PolicySignature):
        raise UsageError(f"The signature is of type {type(signature).__name__}, but must be a trivet.PolicySignature.")
    return ChosenSignature(signature, module)
