"""Carries an exception from wherever an episode ran to the receipt, and to the user."""

from __future__ import annotations

import contextlib
import functools
import traceback
from pathlib import Path

from trivet.about import PACKAGE_FOLDER
from trivet.contract import errors
from trivet.contract.errors import TrivetError, UsageError
from trivet.contract.spec import invalid_declaration
from trivet.contract.text import printable
from trivet.policies.errors import PolicyChangedError, PolicyMemoryError, ServedPolicyError
from trivet.policies.redaction import Secrets
from trivet.runs.execution.deadlines import PolicyTimeoutError
from trivet.runs.storage.records import Fault

DEFAULT_RETRIES = 2
_GO_BETWEENS = (functools.__file__, contextlib.__file__)
"""Their frames lie among Trivet's own, as that of a cached property does."""


class WorkerDiedError(TrivetError):
    """A worker process crashed or was killed."""


class RemoteError(TrivetError):
    """A policy or simulator raised in a worker. Its traceback is this error's note."""


class RelayedError(Exception):
    """The policy's own exception, as the process that holds the policy described it."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


_KNOWN: dict[str, type[TrivetError]] = {
    kind.__name__: kind
    for kind in (*vars(errors).values(), PolicyChangedError, PolicyMemoryError, PolicyTimeoutError, WorkerDiedError)
    if isinstance(kind, type) and issubclass(kind, TrivetError)
}
_TRANSIENT = (errors.PolicyConnectionError, errors.SimulatorError, WorkerDiedError)
_FINAL = [kind.__name__ for kind in (TrivetError, PolicyChangedError, PolicyMemoryError, KeyboardInterrupt)]


def to_fault(error: BaseException, secrets: Secrets | None = None) -> Fault:
    """Fit to be written and shown. Without `secrets`, it leaves out those of the environment."""
    if isinstance(error, RelayedError):
        return error.fault
    fault, secrets = _describe(invalid_declaration(error) or error), secrets or Secrets()
    texts = {"message": fault.message, "traceback": fault.traceback}
    return fault.model_copy(
        update={name: text and printable(secrets.removed_from(text)) for name, text in texts.items()}
    )


def _describe(error: BaseException) -> Fault:
    if isinstance(error, TrivetError):
        kind = next(each.__name__ for each in type(error).__mro__ if _KNOWN.get(each.__name__) is each)
        return Fault(kind=kind, message=str(error), traceback="\n".join(getattr(error, "__notes__", ())) or None)
    described = traceback.TracebackException.from_exception(error)
    # The frames of Trivet's own that lead up to the user's code tell them nothing.
    ours = [
        Path(frame.filename).is_relative_to(PACKAGE_FOLDER) or frame.filename in _GO_BETWEENS
        for frame in described.stack
    ]
    del described.stack[: ours.index(False) if False in ours else 0]
    kind = type(error).__name__
    served = isinstance(error, ServedPolicyError)  # Its text is the server's traceback.
    return Fault(
        kind=f"{type(error).__module__}.{kind}" if kind in _KNOWN else kind,
        message=str(error).strip().split("\n")[-1 if served else 0],
        traceback=str(error) if served else "".join(described.format()).rstrip(),
    )


def to_error(fault: Fault) -> BaseException:
    if fault.kind == KeyboardInterrupt.__name__:
        return KeyboardInterrupt()
    known = _KNOWN.get(fault.kind)
    error = known(fault.message) if known else RemoteError(f"{fault.kind}: {fault.message}")
    if fault.traceback:
        error.add_note(fault.traceback)
    return error


def relayed(fault: Fault) -> BaseException:
    """For a fault on its way through a worker. Trivet's own errors keep their kind, and the policy's stay apart."""
    return to_error(fault) if fault.kind in _KNOWN else RelayedError(fault)


def is_usage(fault: Fault) -> bool:
    return issubclass(_KNOWN.get(fault.kind, RemoteError), UsageError)


def needs_a_mend(fault: Fault) -> bool:
    """Whether its likely cause is a bug in the user's code."""
    return _KNOWN.get(fault.kind) in (None, errors.PolicyOutputError, PolicyMemoryError, PolicyTimeoutError)


def retries_allowed(fault: Fault, asked: int | None) -> int:
    """Unless the user asks, only what may pass by itself is retried: a policy's own bug should be seen at once."""
    if is_usage(fault) or fault.kind in _FINAL:
        return 0
    if asked is not None:
        return asked
    return DEFAULT_RETRIES if _KNOWN.get(fault.kind) in _TRANSIENT else 0
