"""Turns what a user names or passes into a `Policy`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from trivet.contract.errors import UsageError
from trivet.contract.signature import PolicySignature
from trivet.policies.addresses import is_address
from trivet.policies.imports import Code, code_behind
from trivet.policies.lerobot.checkpoint import find_checkpoint, names_a_checkpoint
from trivet.policies.lerobot.policy import load_checkpoint
from trivet.policies.local import LocalPolicy, why_not_callable
from trivet.policies.object_graph import torch_modules_of
from trivet.policies.policy import Policy, PolicyIdentity, PolicySource
from trivet.policies.policy_files import PolicyFiles
from trivet.policies.randomness import seed_generators
from trivet.policies.references import resolve
from trivet.policies.signatures import ChosenSignature, choose_signature
from trivet.policies.torch_models import weights_digest
from trivet.policies.working_folder import WorkingFolder

LOADING_SEED = 0
"""Whatever a policy draws while it loads is the same in every worker."""


def load_policy(source: PolicySource) -> Policy:
    """Import the policy and call its factory, or connect to its server.

    Raises `UsageError` if it cannot be found or used, and `PolicyConnectionError` if its server does not answer.
    An exception in the user's own code passes through.
    """
    if is_address(source.reference):
        from trivet.policies.clients import connect  # A policy in this process needs no network library.

        return connect(source)
    return import_factory(source.reference, source.arguments, source.signature)()


def wrap_policy(
    model: Any, signature: str | PolicySignature | None = None, *, is_the_callers: bool = True
) -> LocalPolicy:
    """The `Policy` for a live function or object."""
    module, chosen = _home(model), choose_signature(signature)
    code = code_behind([module, chosen.module])
    files = PolicyFiles.of_code(code.files)
    identity = _identity(model, _name(model), files, code, chosen)
    declared = chosen.signature or _own_signature(model, module)
    return LocalPolicy(model, declared, identity, files, WorkingFolder(), is_the_callers=is_the_callers)


def import_factory(
    reference: str, arguments: Mapping[str, Any], signature: str | PolicySignature | None
) -> Callable[[], LocalPolicy]:
    """A function that makes a new instance of the policy each time that it is called."""
    if names_a_checkpoint(reference):
        return _CheckpointFactory(reference, arguments, signature)
    if ":" not in reference:
        example = f"{reference}:make_policy" if reference.endswith(".py") else "path/file.py:make_policy"
        raise UsageError(
            f"{reference!r} does not name a policy. Give a factory, as in {example} or module:make_policy, "
            "a LeRobot checkpoint's folder, or a server's address, as in trivet://127.0.0.1:8000. "
            "The built-in policies are expert, zero and random."
        )
    if reference.rpartition(":")[2].isdigit():
        raise UsageError(f"A server's address starts with its protocol, as in trivet://{reference}.")
    return _Factory(reference, lambda: resolve(reference, "factory"), arguments, signature)


def wrap_factory(
    factory: Callable[..., Any], arguments: Mapping[str, Any], signature: str | PolicySignature | None
) -> Callable[[], LocalPolicy]:
    """As `import_factory`, for a class or function that is already imported."""
    return _Factory(_name(factory), lambda: (_home(factory), factory), arguments, signature)


class _Factory:
    """Imports a user's factory once. Each call makes an instance, whose identity is that of what this call loaded."""

    def __init__(
        self,
        name: str,
        find: Callable[[], tuple[ModuleType | None, Any]],
        arguments: Mapping[str, Any],
        signature: str | PolicySignature | None,
    ) -> None:
        self._name, self._arguments = name, arguments
        self._imported, self._folder = PolicyFiles(), WorkingFolder()
        sources: set[Path] = set()
        with self._imported.watching_the_load(sources):
            self._chosen = choose_signature(signature)
            seed_generators(LOADING_SEED)
            with self._folder.entered():
                self._module, self._factory = find()
            self._code = code_behind([self._module, _home(self._factory), self._chosen.module])
            sources |= self._code.files
        self._require_callable()

    def __call__(self) -> LocalPolicy:
        files, folder = PolicyFiles(_defaults(self._factory) | dict(self._arguments)), WorkingFolder(self._folder.path)
        with files.watching_the_load(folder=folder), folder.entered():
            seed_generators(LOADING_SEED)
            model = self._factory(**self._arguments)
        files.include(self._imported)
        identity = _identity(model, self._name, files, self._code, self._chosen).replace(identified=True)
        return self._wrap(model, identity, files, folder)

    def _wrap(self, model: Any, identity: PolicyIdentity, files: PolicyFiles, folder: WorkingFolder) -> LocalPolicy:
        signature = self._chosen.signature or _own_signature(model, self._module)
        return LocalPolicy(model, signature, identity, files, folder)

    def _require_callable(self) -> None:
        if not callable(self._factory):
            raise UsageError(
                f"{self._name} is of type {type(self._factory).__name__}, not a factory. "
                "Name a class, or a function that returns the policy."
            )
        if why := why_not_callable(self._factory, **self._arguments):
            parameters = ", ".join(inspect.signature(self._factory).parameters)
            raise UsageError(
                f"Cannot call the factory {self._name}({parameters}): {why}. "
                "A factory takes each --policy-arg NAME=VALUE as a keyword, and returns the policy."
            )


class _CheckpointFactory(_Factory):
    """For a LeRobot checkpoint, which completes whatever signature it is given."""

    def __init__(self, reference: str, arguments: Mapping[str, Any], signature: str | PolicySignature | None) -> None:
        if "checkpoint" in arguments:
            raise UsageError(f"The policy {reference} is itself the checkpoint. Leave out --policy-arg checkpoint.")
        super().__init__(
            reference,
            lambda: (None, functools.partial(load_checkpoint, self._chosen.signature)),
            {"checkpoint": str(find_checkpoint(reference)), **arguments},
            signature,
        )
        self._code.libraries |= {"lerobot", "torch", "transformers"}

    def _wrap(self, model: Any, identity: PolicyIdentity, files: PolicyFiles, folder: WorkingFolder) -> LocalPolicy:
        identity = identity.replace(trained_in=identity.trained_in or model.fitted.trained_in)
        caveat = self._chosen.preset.caveat if self._chosen.preset else None
        warnings = [*model.fitted.warnings, *filter(None, [caveat])]
        return LocalPolicy(model, model.signature, identity, files, folder, warnings=warnings)


def _identity(model: Any, name: str, files: PolicyFiles, code: Code, chosen: ChosenSignature) -> PolicyIdentity:
    return PolicyIdentity(
        name=name,
        files=files.digests,
        weights=weights_digest(torch_modules_of(model)),
        libraries=code.library_versions(),
        trained_in=chosen.trained_in,
    )


def _defaults(factory: Any) -> dict[str, Any]:
    """A checkpoint's path is as much a part of the policy when it is left to its default."""
    try:
        return {name: each.default for name, each in inspect.signature(factory).parameters.items()}
    except ValueError:  # A compiled function may not describe itself.
        return {}


def _own_signature(model: Any, module: ModuleType | None) -> PolicySignature | None:
    for owner, name in ((model, "signature"), (module, "POLICY_SIGNATURE"), (_home(model), "POLICY_SIGNATURE")):
        signature = getattr(owner, name, None)
        if isinstance(signature, PolicySignature):
            return signature
        if signature is not None:
            raise UsageError(
                f"The policy's `{name}` is of type {type(signature).__name__}, but must be a trivet.PolicySignature. "
                "`trivet list BENCHMARK` prints one to paste."
            )
    return None


def _definition(model: Any) -> Any:
    """The function or class whose code `model` runs."""
    while isinstance(model, functools.partial):
        model = model.func
    return model if inspect.isroutine(model) or inspect.isclass(model) else type(model)


def _home(model: Any) -> ModuleType | None:
    return inspect.getmodule(_definition(model))


def _name(model: Any) -> str:
    definition = _definition(model)
    return f"{definition.__module__}:{definition.__qualname__}"
