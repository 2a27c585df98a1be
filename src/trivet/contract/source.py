"""Writes a signature as Python that a user can paste."""

from __future__ import annotations

import json
from enum import Enum
from typing import Any

from trivet.contract.signature import PolicySignature
from trivet.contract.spec import Spec

_WIDTH = 100
_INDENT = "    "


def signature_source(signature: PolicySignature) -> str:
    """A module that defines `POLICY_SIGNATURE`."""
    names: set[str] = set()
    definition = signature_definition(signature, names)
    imports = "".join(f"{_INDENT}{name},\n" for name in sorted(names, key=str.lower))
    return f"from trivet import (\n{imports})\n\n{definition}"


def signature_definition(signature: PolicySignature, names: set[str] | None = None) -> str:
    """The assignment alone, without defaults. The classes that it uses are added to `names`."""
    return _block("POLICY_SIGNATURE = ", signature, "", set() if names is None else names)


def _block(prefix: str, value: Any, indent: str, names: set[str]) -> str:
    """On one line if that fits, and otherwise with a line for each field or item."""
    line = f"{indent}{prefix}{_inline(value, names)}"
    opening, items = _opened(value)
    if len(line) < _WIDTH or not any(name or isinstance(item, Spec) for name, item in items):
        return line
    inner = "".join(f"{_block(name, item, indent + _INDENT, names)},\n" for name, item in items)
    return f"{indent}{prefix}{opening}(\n{inner}{indent})"


def _inline(value: Any, names: set[str]) -> str:
    if isinstance(value, Enum | Spec):
        names.add(type(value).__name__)
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, Spec | tuple):
        opening, items = _opened(value)
        inner = ", ".join(name + _inline(item, names) for name, item in items)
        return f"{opening}({inner}{',' * (not opening and len(items) == 1)})"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def _opened(value: Any) -> tuple[str, list[tuple[str, Any]]]:
    """What stands before the bracket, and each item inside it with its keyword."""
    if isinstance(value, Spec):
        fields = type(value).model_fields
        required_first = sorted(value, key=lambda item: not fields[item[0]].is_required())
        return type(value).__name__, [
            (f"{name}=", each) for name, each in required_first if each != fields[name].default
        ]
    return "", [("", each) for each in value] if isinstance(value, tuple) else []
