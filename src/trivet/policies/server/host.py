"""Runs the policy's code for every client of a server."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import queue
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from trivet.contract.errors import UsageError
from trivet.contract.values import Observation
from trivet.policies.errors import PolicyChangedError
from trivet.policies.local import LocalPolicy, episode_key
from trivet.policies.memory import OverlapCheck
from trivet.policies.outputs import plain_output
from trivet.policies.randomness import save_generators
from trivet.policies.server.batches import BY_EPISODE, Batcher
from trivet.policies.server.rehearsal import Rehearsal
from trivet.policies.server.replies import EncodeError, encode_actions, encode_reply
from trivet.policies.snapshots import Snapshot

BATCH_WAIT_SECONDS = 0.01
"""How long a query waits for the clients that have not asked yet."""


@dataclass(eq=False)
class Client:
    """One connection, which plays one episode at a time."""

    is_connected: Callable[[], bool]
    policy: LocalPolicy | None = None
    episode: str | None = None
    restore_generators: Callable[[], None] | None = None
    left: Snapshot | None = None
    """Its policy's variables when another client's turn came, if one has since its last request."""


@dataclass(frozen=True, eq=False)
class Request:
    client: Client
    content: int | Observation | None
    """A new episode's seed, a query, or None from a client that has gone."""
    reply: Future[bytes] = field(default_factory=Future)
    arrived: float = field(default_factory=time.monotonic)


class PolicyHost:
    """Answers requests one at a time, in the thread that loaded the policy.

    A policy therefore needs no locks, and per-thread settings such as torch's grad mode hold.
    """

    def __init__(
        self, first: LocalPolicy, make: Callable[[], LocalPolicy] | None, batch: int, encode_error: EncodeError
    ) -> None:
        """With `make`, each connected client gets an instance of its own, unless they can safely share the first.

        Raises `UsageError` if the policy cannot be shared by a batch.
        """
        if batch > 1 and first.has_episode_state:
            raise UsageError(
                f"A batch mixes episodes, and the policy's `reset` does not say which it clears. {BY_EPISODE}"
            )
        self._make = None if batch > 1 or first.remembers_by_episode else make
        self._encode_error, self._identity = encode_error, first.identity
        self._batcher = Batcher(first) if batch > 1 else None
        self._batch = batch if first.takes_batches else 1
        self._overlaps = OverlapCheck()
        self._warnings: list[str] | None = None
        """From the rehearsal, once it has been passed."""
        self._holders: dict[LocalPolicy, Client | None] = {first: None}
        self._clients: set[Client] = set()
        self._drawing: Client | None = None
        self._arrivals: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._waiting: deque[Request | None] = deque()
        self._unanswered: set[Request] = set()

    @property
    def loads_a_copy_for_each_client(self) -> bool:
        return self._make is not None

    def submit(self, client: Client, content: int | Observation | None) -> Future[bytes]:
        """Safe to call from any thread, as is `stop`."""
        request = Request(client, content)
        self._unanswered.add(request)
        request.reply.add_done_callback(lambda _: self._unanswered.discard(request))
        self._arrivals.put(request)
        return request.reply

    def stop(self) -> None:
        """Makes `run` return. It may be called again."""
        self._arrivals.put(None)

    def run(self) -> None:
        while request := (self._waiting.popleft() if self._waiting else self._arrivals.get()):
            is_query = isinstance(request.content, Observation)
            group = self._gather(request) if is_query and self._batch > 1 else [request]
            try:
                replies = self._answer(group) if is_query else [self._change_episode(request)]
            except (Exception, SystemExit) as error:
                replies = [self._encode_error(error)] * len(group)
            for each, reply in zip(group, replies, strict=True):
                each.reply.set_result(reply)

    def close(self) -> None:
        """Lets the policy forget the episodes that are left. Call it in the thread of `run`."""
        for request in self._unanswered.copy():  # Its thread would otherwise keep the model in memory for ever.
            request.reply.set_result(b"")
        for client in self._clients:
            with contextlib.suppress(Exception):  # It would hide why the server is closing.
                self._finish(client)

    def _gather(self, first: Request) -> list[Request]:
        """The queries that arrive before the batch is full, every client has asked, or the wait is over."""
        group = [first]
        size = min(self._batch, sum(client.is_connected() for client in self._clients))
        deadline = first.arrived + BATCH_WAIT_SECONDS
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

    def _change_episode(self, request: Request) -> bytes:
        client, seed = request.client, request.content
        self._switch_to(client)
        client.left = None
        self._clients.discard(client)
        under_way = {each.episode for each in self._clients if each.episode}
        self._finish(client)
        if isinstance(seed, int):
            self._clients.add(client)
            policy, client.episode = self._lend_policy_to(client), episode_key(seed, under_way)
            (policy.begin if self._takes_turns(policy) else policy.reset)(seed, client.episode)
        return encode_reply("ready")

    def _finish(self, client: Client) -> None:
        episode, client.episode = client.episode, None
        if client.policy and episode:
            client.policy.finish(episode)

    def _takes_turns(self, policy: LocalPolicy) -> bool:
        """Whether its episodes are meant to overlap, so that nothing may be cleared between two of them."""
        return self._batcher is not None or policy.remembers_by_episode

    def _answer(self, group: Sequence[Request]) -> list[bytes]:
        client = group[0].client
        self._switch_to(client)
        (policy,) = {self._policy_of(each.client) for each in group}
        observations = [
            dataclasses.replace(each.content, episode=each.client.episode)
            for each in group
            if isinstance(each.content, Observation)
        ]
        if self._warnings is None and self._takes_turns(policy):
            self._warnings = Rehearsal(policy, self._batch, observations[0]).run()
        if self._batcher:
            self._batcher.require_no_hidden_memory(observations)
        else:
            self._require_no_interference(client, policy, observations[0])
        start = time.perf_counter()
        if self._batcher:
            results = self._batcher.answer(observations)
        else:
            results = [plain_output((policy.ask if self._takes_turns(policy) else policy.predict)(observations[0]))]
        facts: dict[str, Any] = {"seconds": time.perf_counter() - start, "batch": len(group)}
        facts["warnings"] = [*policy.warnings, *(self._warnings or ())]
        return [
            self._encode_error(result) if isinstance(result, Exception) else encode_actions(result, **facts)
            for result in results
        ]

    def _require_no_interference(self, client: Client, policy: LocalPolicy, observation: Observation) -> None:
        left, client.left = client.left, None
        if left and (
            names := self._overlaps.interference(policy.model, left, lambda: policy.ask(copy.deepcopy(observation)))
        ):
            fix = "Run with --workers 1, or serve a factory without --shared."
            if self._make:
                fix = "Keep that in the policy's instance, not in a global or its class, or run with --workers 1."
            raise UsageError(f"The policy's actions depend on what other episodes left in {names}. {fix}")

    def _switch_to(self, client: Client) -> None:
        """Each client's episode draws from the global generators as if no other were running."""
        if self._drawing is not client:
            if self._drawing is not None and self._drawing.episode:
                self._drawing.restore_generators = save_generators()
                policy = self._drawing.policy
                if policy and not (self._batcher or policy.remembers_by_episode):
                    self._drawing.left = Snapshot(policy.model)
            if client.restore_generators:
                client.restore_generators()
            self._drawing = client

    def _lend_policy_to(self, client: Client) -> LocalPolicy:
        if self._make is None:
            (client.policy,) = self._holders
        elif client.policy is None:
            # A departed client's instance is used again, so that a retry does not load the weights twice.
            free = (policy for policy, holder in self._holders.items() if not (holder and holder.is_connected()))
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
        if client.policy is None or client.episode is None:
            raise UsageError("A client must reset the policy before its first query.")
        if client.policy.has_episode_state and self._holders[client.policy] is not client:
            raise UsageError(
                "Another client began an episode on the server's only instance of this policy, which remembers "
                "things, as any with a `reset` is taken to. Run with --workers 1, serve a factory without --shared, "
                "or keep its memory by episode, with `reset(self, episode)`."
            )
        return client.policy
