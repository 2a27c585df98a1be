"""Turns what a user names or passes into a `Policy`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from trivet.contract.errors import UsageError
from trivet.contract.signature import PolicySignature
from trivet.policies.fingerprints import hash_modules, hash_paths, paths_named_by
from trivet.policies.local import LocalPolicy, why_not_callable
from trivet.policies.policy import Policy, PolicyIdentity, PolicySource
from trivet.policies.randomness import seed_generators
from trivet.policies.references import resolve
from trivet.policies.signatures import ChosenSignature, choose_signature

LOADING_SEED = 0
"""Whatever a policy draws while it loads is the same in every worker."""


def is_address(reference: str) -> bool:
    return "://" in reference


def load_policy(source: PolicySource) -> Policy:
    """Import the policy and call its factory, or connect to its server.

    Raises `UsageError` if it cannot be found or used, and `PolicyConnectionError` if its server does not answer.
    An exception in the user's own code passes through.
    """
    if is_address(source.reference):
        from trivet.policies.clients import connect  # A policy in this process needs no network library.

        return connect(source)
    return import_factory(source.reference, source.arguments, source.signature)()


def wrap_policy(model: Any, signature: str | PolicySignature | None = None) -> LocalPolicy:
    """The `Policy` for a live function or object."""
    module, chosen = _home(model), choose_signature(signature)
    identity = PolicyIdentity(
        name=_name(model), files=hash_modules(module, chosen.module), trained_in=chosen.trained_in
    )
    return LocalPolicy(model, chosen.signature or _own_signature(model, module), lambda: identity)


def import_factory(
    reference: str, arguments: Mapping[str, Any], signature: str | PolicySignature | None
) -> Callable[[], LocalPolicy]:
    """A function that makes a new instance of the policy each time that it is called."""
    if ":" not in reference:
        example = f"{reference}:make_policy" if reference.endswith(".py") else "path/file.py:make_policy"
        raise UsageError(
            f"{reference!r} does not name a policy. Give a factory, as in {example} or module:make_policy, "
            "or a server's address, as in trivet://127.0.0.1:8000. The built-in policies are expert, zero and random."
        )
    if reference.rpartition(":")[2].isdigit():
        raise UsageError(f"A server's address starts with its protocol, as in trivet://{reference}.")
    chosen = choose_signature(signature)
    seed_generators(LOADING_SEED)
    module, factory = resolve(reference, "factory")
    return _instance_maker(factory, reference, module, arguments, chosen)


def wrap_factory(
    factory: Callable[..., Any], arguments: Mapping[str, Any], signature: str | PolicySignature | None
) -> Callable[[], LocalPolicy]:
    """As `import_factory`, for a class or function that is already imported."""
    return _instance_maker(factory, _name(factory), _home(factory), arguments, choose_signature(signature))


def _instance_maker(
    factory: Any, name: str, module: ModuleType | None, arguments: Mapping[str, Any], chosen: ChosenSignature
) -> Callable[[], LocalPolicy]:
    if not callable(factory):
        raise UsageError(
            f"{name} is of type {type(factory).__name__}, not a factory. "
            "Name a class, or a function that returns the policy."
        )
    if why := why_not_callable(factory, **arguments):
        parameters = inspect.signature(factory).replace(return_annotation=inspect.Signature.empty)
        raise UsageError(
            f"Cannot call the factory {name}{parameters}: {why}. "
            "A factory takes each --policy-arg NAME=VALUE as a keyword, and returns the policy."
        )
    sources = hash_modules(module, _home(factory), chosen.module)
    # Listed before the factory runs, so that a file which the policy creates is not mistaken for a part of it.
    inputs = list(paths_named_by(arguments))

    @functools.cache
    def identify() -> PolicyIdentity:
        return PolicyIdentity(name=name, files=sources | hash_paths(inputs), trained_in=chosen.trained_in)

    def make() -> LocalPolicy:
        seed_generators(LOADING_SEED)
        model = factory(**arguments)
        return LocalPolicy(model, chosen.signature or _own_signature(model, module), identify)

    return make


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
