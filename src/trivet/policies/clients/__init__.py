"""Clients for `trivet serve`, and for openpi, GR00T, vla-eval and Manifold servers as they are."""

from __future__ import annotations

import contextlib
from typing import Any

from trivet.contract.errors import UsageError
from trivet.policies.addresses import addresses_in
from trivet.policies.clients.address import Address
from trivet.policies.clients.gr00t import Gr00tPolicy
from trivet.policies.clients.manifold import ManifoldPolicy
from trivet.policies.clients.native import TrivetPolicy
from trivet.policies.clients.openpi import OpenPiPolicy
from trivet.policies.clients.remote import RemotePolicy
from trivet.policies.clients.vla_eval import VlaEvalPolicy
from trivet.policies.policy import PolicySource
from trivet.policies.presets import PRESETS
from trivet.policies.signatures import choose_signature
from trivet.policies.wire import read_token

_CLIENTS: dict[str, Any] = {
    "trivet": TrivetPolicy,
    "openpi": OpenPiPolicy,
    "gr00t": Gr00tPolicy,
    "vla-eval": VlaEvalPolicy,
    "manifold": ManifoldPolicy,
}


def connect(source: PolicySource) -> RemotePolicy:
    """To the server or, of several, to the one for the source's slot, once it is shown to be the same as the others."""
    addresses = [Address.parse(each) for each in addresses_in(source.reference)]
    if len({address.protocol for address in addresses}) > 1 or len(set(addresses)) < len(addresses):
        raise UsageError("Servers that share a run must speak one protocol, and each needs an address of its own.")
    with contextlib.ExitStack() as unused:
        servers = [unused.enter_context(contextlib.closing(_connect(each, source))) for each in addresses]
        for other in servers[1:]:
            servers[0].require_same_as(other)
        unused.pop_all()
    chosen = servers[source.slot % len(servers)]
    for server in servers:
        if server is not chosen:
            server.close()
    return chosen


def _connect(address: Address, source: PolicySource) -> RemotePolicy:
    client = _CLIENTS[address.protocol]
    if unknown := [name for name in source.arguments if name not in client.arguments]:
        raise UsageError(f"--policy-arg {unknown[0]} cannot reach a running server. Give it when you start the server.")
    chosen = choose_signature(source.signature)
    arguments = dict(source.arguments)
    if chosen.preset and chosen.preset.protocol and address.protocol != "trivet":
        if chosen.preset.protocol != address.protocol:
            fitting = " or ".join(name for name, each in PRESETS.items() if each.protocol == address.protocol)
            raise UsageError(
                f"The preset {source.signature} is for {chosen.preset.protocol}:// servers, not for {address}. "
                + (f"Use --signature {fitting}." if fitting else "Leave out --signature.")
            )
        arguments = {**chosen.preset.arguments, **arguments}
    policy: RemotePolicy = client(address, chosen, source.timeout_seconds, read_token(), **arguments)
    policy.prepare(source)
    try:
        policy.connect()
    except BaseException:
        policy.close()
        raise
    return policy
