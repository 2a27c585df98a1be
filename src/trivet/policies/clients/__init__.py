"""Clients for `trivet serve`, and for openpi, GR00T and vla-eval servers as they are."""

from __future__ import annotations

from typing import Any

from trivet.contract.errors import UsageError
from trivet.policies.clients.address import Address
from trivet.policies.clients.gr00t import Gr00tPolicy
from trivet.policies.clients.native import TrivetPolicy
from trivet.policies.clients.openpi import OpenPiPolicy
from trivet.policies.clients.remote import RemotePolicy
from trivet.policies.clients.vla_eval import VlaEvalPolicy
from trivet.policies.policy import PolicySource
from trivet.policies.signatures import choose_signature
from trivet.policies.wire import read_token

_CLIENTS: dict[str, Any] = {
    "trivet": TrivetPolicy,
    "openpi": OpenPiPolicy,
    "gr00t": Gr00tPolicy,
    "vla-eval": VlaEvalPolicy,
}


def connect(source: PolicySource) -> RemotePolicy:
    address = Address.parse(source.reference)
    client = _CLIENTS[address.protocol]
    if unknown := [name for name in source.arguments if name not in client.arguments]:
        raise UsageError(f"--policy-arg {unknown[0]} cannot reach a running server. Give it when you start the server.")
    chosen = choose_signature(source.signature)
    arguments = dict(source.arguments)
    if chosen.preset and chosen.preset.protocol and address.protocol != "trivet":
        if chosen.preset.protocol != address.protocol:
            raise UsageError(
                f"The preset {source.signature} is for {chosen.preset.protocol}:// servers, not for {address}. "
                f"Use --signature {address.protocol}-robocasa365."
            )
        arguments = {**chosen.preset.arguments, **arguments}
    policy: RemotePolicy = client(address, chosen, source.timeout_seconds, read_token(), **arguments)
    policy.vouched_for = bool(source.id)
    try:
        policy.connect()
    except BaseException:
        policy.close()
        raise
    return policy
