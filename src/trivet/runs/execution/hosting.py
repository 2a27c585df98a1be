"""A run's own server: one copy of the policy, which the workers ask as any client would.

It listens on loopback, behind a token that only the run's processes are given.
"""

from __future__ import annotations

import contextlib
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trivet.contract.errors import InvalidActionError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Observation
from trivet.policies import messages
from trivet.policies.adapter_modules import adapter_modules, import_adapters
from trivet.policies.clients.address import Address
from trivet.policies.clients.native import TrivetPolicy
from trivet.policies.local import LocalPolicy
from trivet.policies.policy import PolicyIdentity
from trivet.policies.redaction import Secrets
from trivet.policies.server.host import PolicyHost
from trivet.policies.server.listener import Listener
from trivet.policies.server.replies import encode_reply
from trivet.policies.signatures import ChosenSignature
from trivet.runs.execution.faults import relayed, to_fault
from trivet.runs.storage.records import Fault

_NO_TIMEOUT = 1e7
"""`--policy-timeout` holds where the policy runs. A wait in its queue is no fault."""


@dataclass(frozen=True)
class Hosting:
    """How a worker reaches the policy, and all that it would have learnt by loading the policy itself."""

    port: int
    token: str
    identity: PolicyIdentity
    signature: PolicySignature | None
    sources: dict[str, str]
    machine: dict[str, str]
    adapter_modules: list[str]
    takes_batches: bool


class ModelHost:
    def __init__(self, policy: LocalPolicy, batch: int, machine: Mapping[str, str], concealed: Secrets) -> None:
        self._secrets = concealed
        self.errors: dict[str, BaseException] = {}
        """The policy's own exceptions, by the message of their fault."""
        self.server = PolicyHost(policy, None, batch, self._relay)
        modules = adapter_modules(policy.signature)
        self._cleanup = contextlib.ExitStack()
        token = secrets.token_urlsafe()
        listener = self._cleanup.enter_context(Listener("127.0.0.1", 0, token))
        self._cleanup.callback(self.server.close)
        self._cleanup.enter_context(listener.serving(self.server, b"".join(messages.encode("hello"))))
        self.hosting = Hosting(
            port=listener.socket.getsockname()[1],
            token=token,
            identity=policy.identity,
            signature=policy.signature,
            sources={name: str(path) for name, path in policy.sources.items()},
            machine=dict(machine),
            adapter_modules=modules,
            takes_batches=policy.takes_batches,
        )

    def close(self) -> None:
        self._cleanup.close()

    def _relay(self, error: BaseException) -> bytes:
        if isinstance(error, InvalidActionError):
            return encode_reply("error", cause="invalid_action", report=str(error))
        fault = to_fault(error, self._secrets)
        self.errors[fault.message] = error
        return encode_reply("error", fault=fault.model_dump())


class HostedPolicy(TrivetPolicy):
    """To a job it is the policy itself, so a run records the same whether it was batched or not."""

    def __init__(self, hosting: Hosting) -> None:
        super().__init__(Address("trivet", "127.0.0.1", hosting.port), ChosenSignature(), _NO_TIMEOUT, hosting.token)
        self.link.connect_seconds = 1.0
        self.identity, self.signature = hosting.identity, hosting.signature
        self.sources = {name: Path(path) for name, path in hosting.sources.items()}
        self._fields = set(vars(Observation()))
        self.vouched_for = True
        import_adapters(hosting.adapter_modules)

    def _greet(self) -> Mapping[str, Any]:
        """Only the run's own server has the token."""
        return {}

    def _error_in(self, reply: dict[str, Any]) -> BaseException:
        return relayed(Fault(**reply["fault"])) if "fault" in reply else super()._error_in(reply)
