"""Runs the policy's code for every client of a server."""

from __future__ import annotations

import copy
import queue
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trivet.contract.errors import InvalidActionError, PolicyOutputError, TrivetError, UsageError
from trivet.contract.text import printable
from trivet.contract.values import Observation
from trivet.policies import messages
from trivet.policies.errors import PolicyChangedError
from trivet.policies.local import LocalPolicy
from trivet.policies.memory import OverlapCheck
from trivet.policies.outputs import plain_output
from trivet.policies.randomness import save_generators
from trivet.policies.redaction import Secrets
from trivet.policies.snapshots import Snapshot
from trivet.policies.wire import MAX_MESSAGE_BYTES, SIZE_LIMIT

BATCH_WAIT_SECONDS = 0.01
"""How long a batch waits for the clients that have not asked yet."""


@dataclass(eq=False)
class Client:
    """One connection."""

    is_connected: Callable[[], bool]
    policy: LocalPolicy | None = None
    restore_generators: Callable[[], None] | None = None
    left: Snapshot | None = None
    """Its policy's variables when another client's turn came, if one has since its last request."""


@dataclass(frozen=True, eq=False)
class Request:
    client: Client
    content: int | Observation
    """A new episode's seed, or a query."""
    reply: Future[bytes] = field(default_factory=Future)


class PolicyHost:
    """Answers requests one at a time, in the thread that loaded the policy.

    A policy therefore needs no locks, and per-thread settings such as torch's grad mode hold.
    """

    def __init__(
        self, first: LocalPolicy, make: Callable[[], LocalPolicy] | None, batch: int, secrets: Secrets
    ) -> None:
        """With `make`, each connected client gets an instance of its own. Without, all share the first."""
        self._make = make
        self._batch, self._secrets, self._identity = batch, secrets, first.identity
        self._overlaps = OverlapCheck()
        self._as_loaded = Snapshot(first.model) if batch > 1 else None
        self._holders: dict[LocalPolicy, Client | None] = {first: None}
        self._clients: set[Client] = set()
        self._drawing: Client | None = None
        self._arrivals: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._waiting: deque[Request | None] = deque()

    def submit(self, client: Client, content: int | Observation) -> Future[bytes]:
        """Safe to call from any thread, as is `stop`."""
        request = Request(client, content)
        self._arrivals.put(request)
        return request.reply

    def stop(self) -> None:
        self._arrivals.put(None)

    def run(self) -> None:
        while request := (self._waiting.popleft() if self._waiting else self._arrivals.get()):
            is_query = isinstance(request.content, Observation)
            group = self._gather(request) if is_query and self._batch > 1 else [request]
            for each, reply in zip(group, self._answer(group), strict=True):
                each.reply.set_result(reply)

    def _gather(self, first: Request) -> list[Request]:
        """The queries that arrive before the batch is full, every client has asked, or the wait is over."""
        group = [first]
        size = min(self._batch, sum(client.is_connected() for client in self._clients))
        deadline = time.monotonic() + BATCH_WAIT_SECONDS
        while len(group) < size:
            try:
                request = self._arrivals.get(timeout=max(deadline - time.monotonic(), 0.0))
            except queue.Empty:
                break
            if request and isinstance(request.content, Observation):
                group.append(request)
            else:
                self._waiting.append(request)
        return group

    def _answer(self, group: Sequence[Request]) -> list[bytes]:
        client, content = group[0].client, group[0].content
        try:
            self._switch_to(client)
            left, client.left = client.left, None
            if not isinstance(content, Observation):
                self._lend_policy_to(client).reset(content)
                return [_reply("ready")]
            policy = self._policy_of(client)
            if self._batch == 1:
                self._require_no_interference(policy, left, lambda: policy.ask(copy.deepcopy(content)))
                return [_encode_actions(plain_output(policy.predict(content)), policy.warnings)]
            observations: list[Any] = [each.content for each in group]
            self._require_no_interference(
                policy, self._as_loaded, lambda: policy.ask_batch(copy.deepcopy(observations))
            )
            return [_encode_actions(output, policy.warnings) for output in _predict_batch(policy, observations)]
        except Exception as error:
            return [_encode_error(error, self._secrets)] * len(group)

    def _require_no_interference(self, policy: LocalPolicy, earlier: Snapshot | None, ask: Callable[[], Any]) -> None:
        if earlier and (names := self._overlaps.interference(policy.model, earlier, ask)):
            fix = "Run with --workers 1, or serve a factory without --shared."
            if self._batch > 1:
                fix = "A batch mixes episodes, so leave out --batch."
            elif self._make:
                fix = "Keep that in the policy's instance, not in a global or its class, or run with --workers 1."
            raise UsageError(f"The policy's actions depend on what other episodes left in {names}. {fix}")

    def _switch_to(self, client: Client) -> None:
        """Each client's episode draws from the global generators as if no other were running."""
        if self._drawing is not client:
            if self._drawing is not None:
                self._drawing.restore_generators = save_generators()
                if self._drawing.policy and self._batch == 1:
                    self._drawing.left = Snapshot(self._drawing.policy.model)
            if client.restore_generators:
                client.restore_generators()
            self._drawing = client

    def _lend_policy_to(self, client: Client) -> LocalPolicy:
        self._clients = {each for each in self._clients if each.is_connected()} | {client}
        if self._make is None:
            (client.policy,) = self._holders
        elif client.policy is None:
            # A departed client's instance is used again, so that a retry does not load the weights twice.
            free = (policy for policy, holder in self._holders.items() if holder not in self._clients)
            client.policy = next(free, None) or self._load_again(self._make)
        self._holders[client.policy] = client
        return client.policy

    def _load_again(self, make: Callable[[], LocalPolicy]) -> LocalPolicy:
        policy = make()
        first, again = self._identity, policy.identity
        # It need not read again what it has cached, but a factory that takes the newest checkpoint finds another file.
        changes = [
            f"{name} is new or changed" for name, digest in again.files.items() if first.files.get(name) != digest
        ]
        if changes or again.weights != first.weights:
            raise PolicyChangedError(
                "A further client needs an instance of its own, but the policy is no longer the one that the server "
                f"began with: {'; '.join(changes) or 'its weights differ'}. "
                "Run with --workers 1, or start the server again on a copy that nothing writes to."
            )
        return policy

    def _policy_of(self, client: Client) -> LocalPolicy:
        if client.policy is None:
            raise UsageError("A client must reset the policy before its first query.")
        if client.policy.has_episode_state and self._holders[client.policy] is not client:
            raise UsageError(
                "Another client began an episode on the server's only instance of this policy, which remembers "
                "things, as any with a `reset` is taken to. Run with --workers 1, or serve a factory without --shared."
            )
        return client.policy


def _predict_batch(policy: LocalPolicy, observations: list[Any]) -> list[Any]:
    outputs = plain_output(policy.ask_batch(observations))
    is_sequence = isinstance(outputs, Sequence) or (isinstance(outputs, np.ndarray) and outputs.ndim > 0)
    count = len(outputs) if is_sequence else f"a {type(outputs).__name__}"
    if count != len(observations):
        raise PolicyOutputError(
            f"`predict_batch` must return one result for each of its {len(observations)} observations, "
            f"but returned {count}."
        )
    return list(outputs)


def _reply(kind: str, **fields: Any) -> bytes:
    """A copy, since the policy may write to its arrays again before another thread has sent them."""
    return b"".join(messages.encode(kind, **fields))


def _encode_actions(output: Any, warnings: Sequence[str]) -> bytes:
    try:
        reply = _reply("actions", actions=output, warnings=warnings)
    except (TypeError, ValueError, OverflowError) as error:
        raise PolicyOutputError(f"A policy must return an action or a chunk of them, but {error}.") from None
    if len(reply) > MAX_MESSAGE_BYTES:
        raise PolicyOutputError(f"The policy returned more than the {SIZE_LIMIT} that a message may hold.")
    return reply


def _encode_error(error: Exception, secrets: Secrets) -> bytes:
    known = {InvalidActionError: "invalid_action", PolicyOutputError: "output", TrivetError: "refused"}
    cause = next((cause for kind, cause in known.items() if isinstance(error, kind)), "exception")
    report = "".join(traceback.format_exception(error)) if cause == "exception" else str(error)
    report = printable(secrets.removed_from(report))
    print(report, file=sys.stderr, flush=True)
    return _reply("error", cause=cause, report=report)
