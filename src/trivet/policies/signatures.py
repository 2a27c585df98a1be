"""Reads `--signature`."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TypeGuard

from pydantic import ValidationError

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
    return isinstance(choice, str) and ":" not in choice and not _names_json(choice)


def choose_signature(choice: str | PolicySignature | None) -> ChosenSignature:
    if choice is None:
        return ChosenSignature()
    if isinstance(choice, str) and _names_json(choice):
        return ChosenSignature(_read_json(Path(choice).expanduser()))
    if names_a_preset(choice):
        if preset := PRESETS.get(choice.lower().replace("_", "-")):
            return ChosenSignature(preset.signature, preset=preset)
        raise UsageError(f"{unknown_name('preset', choice, PRESETS)} A signature of your own is path/file.py:NAME.")
    module, signature = resolve(choice, "signature") if isinstance(choice, str) else (None, choice)
    if not isinstance(signature, PolicySignature):
        raise UsageError(f"The signature is of type {type(signature).__name__}, but must be a trivet.PolicySignature.")
    return ChosenSignature(signature, module)


def _names_json(choice: str) -> bool:
    return choice.lower().endswith(".json")


def _read_json(path: Path) -> PolicySignature:
    """As an export's `meta/signature.json` holds it."""
    try:
        return PolicySignature.model_validate(json.loads(path.read_bytes()))
    except OSError as error:
        raise UsageError(f"Cannot read {path} from {Path.cwd()}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        first = error.errors()[0] if isinstance(error, ValidationError) else None
        why = f"`{'.'.join(map(str, first['loc']))}`: {first['msg']}" if first else error
        raise UsageError(f"{path} holds no signature: {why}. Give an export's meta/signature.json.") from None
