"""Workers that only simulate, and share copies of the policy that the run keeps apart from them."""

from __future__ import annotations

import contextlib
import dataclasses
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from trivet.contract.errors import PolicyConnectionError
from trivet.policies.server.batches import NO_PREDICT_BATCH
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.executors import InProcess, LocalWorkers
from trivet.runs.execution.faults import to_fault
from trivet.runs.execution.hosting import Hosting
from trivet.runs.execution.jobs import Job, Message, Reply, codec
from trivet.runs.execution.worker import GRACE_SECONDS
from trivet.runs.execution.worker_process import WorkerProcess
from trivet.runs.planning.layout import visible_device
from trivet.runs.planning.plan import Plan
from trivet.runs.storage.records import Fault


@dataclass(frozen=True)
class OpenHost(Job[Hosting]):
    """Loads the policy. Its process then does nothing but answer the workers."""

    def run(self, context: JobContext) -> Hosting:
        return context.open_host()


class HostInChild:
    """A copy of the policy in a process of its own, which is started again if it dies."""

    def __init__(self, plan: Plan, copy: int, on_notice: Callable[[str], None]) -> None:
        self._process = WorkerProcess(plan.benchmark.name, plan.options, environment=visible_device(plan.options, copy))
        self._on_notice = on_notice
        self._opening, self._has_been_asked = self._start_loading(), False
        self._earlier_deaths: dict[Future[Reply[Hosting]], Fault | None] = {}

    def open(self) -> Future[Reply[Hosting]]:
        """All who ask while it loads share that load, or its fault."""
        if self._has_been_asked and self._opening.done() and (self._opening.result().fault or self._process.death()):
            self._earlier_deaths[self._opening] = self._process.death()
            self._opening = self._start_loading()
        self._has_been_asked = True
        return self._opening

    def explain(self, reply: Reply[Any], opening: Future[Reply[Hosting]]) -> Reply[Any]:
        """A worker knows only that its connection was lost, and not that the policy crashed or overran its time."""
        if reply.fault is None or reply.fault.kind != PolicyConnectionError.__name__:
            return reply
        # Another worker may have noticed first, so that the process is already a new one.
        death = None if opening in self._earlier_deaths else self._process.death(GRACE_SECONDS)
        death = self._earlier_deaths.get(opening, death)
        return dataclasses.replace(reply, fault=death) if death else reply

    def close(self, *, at_once: bool) -> None:
        self._process.kill() if at_once or not self._opening.done() else self._process.close()

    def _start_loading(self) -> Future[Reply[Hosting]]:
        opening: Future[Reply[Hosting]] = Future()
        threading.Thread(target=self._load, args=(opening,), daemon=True).start()
        return opening

    def _load(self, opening: Future[Reply[Hosting]]) -> None:
        try:
            message = self._process.call(OpenHost().to_message(), self._on_notice)
            opening.set_result(Reply.from_message(OpenHost(), message))
        except Exception as error:
            opening.set_result(Reply(OpenHost(), fault=to_fault(error)))


class HostHere:
    """A live policy, which stays in the caller's process and is called in the caller's thread."""

    def __init__(self, plan: Plan) -> None:
        self._here = InProcess(plan)

    def open(self) -> Future[Reply[Hosting]]:
        opening: Future[Reply[Hosting]] = Future()
        if host := self._here.context.host:
            opening.set_result(Reply(OpenHost(), host.hosting))
        else:
            self._here.submit(OpenHost())
            opening.set_result(self._here.next_reply())
        return opening

    def serve_until_interrupted(self) -> bool:
        """False if there is nothing to serve."""
        if host := self._here.context.host:
            host.server.run()
        return host is not None

    def interrupt(self) -> None:
        if host := self._here.context.host:
            host.server.stop()

    def explain(self, reply: Reply[Any], opening: Future[Reply[Hosting]]) -> Reply[Any]:
        """The policy's own exception reaches the caller unchanged."""
        host = self._here.context.host
        original = host.errors.get(reply.fault.message) if host and reply.fault else None
        return dataclasses.replace(reply, original_error=original) if original else reply

    def close(self, *, at_once: bool) -> None:
        self._here.close()


class HostedWorkers(LocalWorkers):
    """Slot s asks copy s modulo their number."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._is_batched = plan.layout.batch > 1
        self._live = HostHere(plan) if plan.options.policy is None else None
        children = [
            HostInChild(plan, copy, self._notices.show) for copy in range(0 if self._live else plan.layout.copies)
        ]
        self._hosts: Sequence[HostHere | HostInChild] = [self._live] if self._live else children
        self._openings: dict[int, Future[Reply[Hosting]]] = {}

    def next_reply(self) -> Reply[Any]:
        while self._live and self._replies.empty() and self._live.serve_until_interrupted():
            pass
        return super().next_reply()

    def close(self) -> None:
        abandoned = len(self._idle) < self.slots
        with contextlib.ExitStack() as hosts:
            for host in self._hosts:
                hosts.callback(host.close, at_once=abandoned)
            super().close()

    def _take_slot(self) -> int:
        slot = super()._take_slot()
        self._openings[slot] = self._host_of(slot).open()
        return slot

    def _reply_to(self, job: Job[Any], slot: int, hosting: Message | None = None) -> Reply[Any]:
        opening = self._openings[slot]
        opened = opening.result()
        if opened.value is None:
            return Reply(job, fault=opened.fault, original_error=opened.original_error)
        if self._is_batched and not opened.value.takes_batches:
            self._notices.show(NO_PREDICT_BATCH)
        reply = super()._reply_to(job, slot, codec(Hosting).dump_python(opened.value))
        return self._host_of(slot).explain(reply, opening)

    def _hand_in(self, slot: int, reply: Reply[Any]) -> None:
        super()._hand_in(slot, reply)
        if self._live:
            self._live.interrupt()

    def _host_of(self, slot: int) -> HostHere | HostInChild:
        return self._hosts[slot % len(self._hosts)]
