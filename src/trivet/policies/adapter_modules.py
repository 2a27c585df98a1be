"""Has another of Trivet's own processes define the user's adapters too. It is never done for a server's signature."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Iterable
from pathlib import Path

from trivet.contract.adapter import defined_adapter
from trivet.contract.errors import UsageError
from trivet.contract.signature import PolicySignature
from trivet.policies.references import import_file


def adapter_modules(signature: PolicySignature | None) -> list[str]:
    """By name, or by path where they were loaded from one. Raises `UsageError` for one that cannot be imported."""
    found = []
    for kind in filter(None, map(defined_adapter, signature.adapters if signature else ())):
        module = sys.modules.get(kind.__module__)
        if module is None or module.__name__ == "__main__" or "<locals>" in kind.__qualname__:
            raise UsageError(
                f"Adapters run beside the simulators, in processes that cannot import {kind.__name__} from your script "
                "or from inside a function. Move it to the top level of a module of its own."
            )
        found.append(str(module.__file__) if module.__spec__ is None else module.__name__)
    return found


def import_adapters(modules: Iterable[str]) -> None:
    for module in modules:
        if module.endswith(".py"):
            import_file(Path(module))
        else:
            importlib.import_module(module)
