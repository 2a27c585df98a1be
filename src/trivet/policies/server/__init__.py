"""Serves a policy from its own environment, which needs no simulator."""

from __future__ import annotations

import functools
import hashlib
import inspect
import ipaddress
import json
import logging
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, fields
from typing import Any

from trivet.contract.errors import UsageError
from trivet.contract.signature import PolicySignature
from trivet.contract.text import printable_line
from trivet.contract.values import Observation
from trivet.policies import messages
from trivet.policies.addresses import is_address
from trivet.policies.lerobot.checkpoint import names_a_checkpoint
from trivet.policies.loading import import_factory, wrap_factory, wrap_policy
from trivet.policies.local import LocalPolicy, why_not_callable
from trivet.policies.randomness import keeping_generators
from trivet.policies.redaction import Secrets, concealed
from trivet.policies.server.batches import NO_PREDICT_BATCH
from trivet.policies.server.host import PolicyHost
from trivet.policies.server.listener import Listener
from trivet.policies.server.replies import print_and_encode_error
from trivet.policies.wire import read_token


def serve(
    policy: Any,
    signature: PolicySignature | str | None = None,
    *,
    policy_args: Mapping[str, Any] | None = None,
    policy_id: str | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    shared: bool = False,
    batch: int = 1,
) -> None:
    """Serve a policy at `trivet://host:port` until Ctrl-C.

    Args:
        policy: A factory (`"path/file.py:factory"`, `"module:factory"`, a class, or a function that needs nothing
            but `policy_args`), which makes an instance for each client; or a live policy, which clients share.
        signature: Replaces the policy's own.
        policy_args: Keywords for the factory.
        policy_id: Your name for the checkpoint. Runs record it, and refuse to go on if it changes.
        host: The address to listen on.
        port: 0 takes any free port.
        token: What clients must have in `TRIVET_TOKEN`. Left out, it is this process's `TRIVET_TOKEN`, if any.
        shared: Make one instance for all clients.
        batch: Above 1, share one instance, and give its `predict_batch` up to so many observations at once.

    Example:
        trivet.serve(MyPolicy, policy_args={"checkpoint": "model.pt"}, port=8000)
    """
    options = ServerOptions(signature, policy_args or {}, policy_id, host, port, token, shared, batch)
    with suppress(KeyboardInterrupt), keeping_generators(), open_server(policy, options) as server:
        print(f"Serving {server.name} at {server.address}", flush=True)
        server.host.run()


@dataclass(frozen=True)
class ServerOptions:
    """As `serve` describes them."""

    signature: PolicySignature | str | None = None
    policy_args: Mapping[str, Any] | None = None
    policy_id: str | None = None
    host: str = "127.0.0.1"
    port: int = 0
    token: str | None = None
    shared: bool = False
    batch: int = 1


@dataclass(frozen=True)
class Server:
    name: str
    address: str
    host: PolicyHost
    """Requests wait until its `run` is called."""


@contextmanager
def open_server(policy: Any, options: ServerOptions) -> Iterator[Server]:
    if options.batch < 1:
        raise UsageError(f"--batch is the most observations in one batch, so it is at least 1, not {options.batch}.")
    token = read_token(options.token)
    # The port comes first: a taken one fails before a slow load, and early clients wait instead of being refused.
    with Listener(options.host, options.port, token) as listener:
        first, make = _load(policy, options)
        name = printable_line(options.policy_id or first.identity.name)
        encode_error = functools.partial(print_and_encode_error, Secrets(options.policy_args))
        host = PolicyHost(first, None if options.shared else make, options.batch, encode_error)
        if options.batch > 1 and not first.takes_batches:
            logging.getLogger("trivet").warning(NO_PREDICT_BATCH)
        ip, number = listener.socket.getsockname()[:2]
        if not token and not ipaddress.ip_address(ip).is_loopback:
            logging.getLogger("trivet").warning(
                "Anyone who can reach port %d can query this policy. Set TRIVET_TOKEN at both ends to stop that.",
                number,
            )
        with closing(host), listener.serving(host, b"".join(_hello(name, first, options, host))):
            yield Server(name, f"trivet://{f'[{ip}]' if ':' in ip else ip}:{number}", host)


def _load(policy: Any, options: ServerOptions) -> tuple[LocalPolicy, Callable[[], LocalPolicy] | None]:
    """An instance, and the means to make more if there are any."""
    arguments = options.policy_args or {}
    make = None
    if isinstance(policy, str):
        if is_address(policy) or policy in ("expert", "zero", "random"):
            raise UsageError(
                "Only a policy of your own can be served, as path/file.py:factory, module:factory or lerobot://FOLDER. "
                "Give a built-in policy or a server's address straight to `trivet run --policy`."
            )
        make = import_factory(policy, arguments, options.signature)
    elif inspect.isclass(policy) or arguments or (inspect.isfunction(policy) and not why_not_callable(policy)):
        make = wrap_factory(policy, arguments, options.signature)
    first = make() if make else wrap_policy(policy, options.signature, is_the_callers=False)
    return first, make


def _hello(name: str, policy: LocalPolicy, options: ServerOptions, host: PolicyHost) -> messages.Pieces:
    return messages.encode(
        "hello",
        signature=policy.signature and policy.signature.model_dump(mode="json"),
        name=name,
        files={**policy.identity.files, "<factory, arguments and id>": _making(policy, options)},
        weights=policy.identity.weights,
        libraries=policy.identity.libraries,
        # The server's own id is the user's word for a live policy's weights.
        identified=policy.identity.identified or options.policy_id is not None,
        process=uuid.uuid4().hex,
        takes_seed=True,
        loads_a_copy_for_each_client=host.loads_a_copy_for_each_client,
        trained_in=policy.identity.trained_in,
        observation_fields=[each.name for each in fields(Observation)],
    )


def _making(policy: LocalPolicy, options: ServerOptions) -> str:
    """A hash, since arguments can hold secrets. It is the same wherever the files lie, and on whichever device."""
    identity = policy.identity
    arguments = {
        name: identity.files.get(value, value) if isinstance(value, str) else value
        for name, value in concealed(options.policy_args or {}).items()
        if name != "device"
    }
    factory = "" if names_a_checkpoint(identity.name) else identity.name.rpartition(":")[2]
    making = json.dumps([factory, arguments, options.policy_id], sort_keys=True, default=repr)
    return hashlib.sha256(making.encode()).hexdigest()
