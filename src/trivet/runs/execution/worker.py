"""A worker process, seen from inside. It does the jobs that arrive on its standard input."""

from __future__ import annotations

import contextlib
import faulthandler
import logging
import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import IO, Any

from trivet.contract.text import printable
from trivet.processes import framing
from trivet.processes.ending import kill_group
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.deadlines import Deadline
from trivet.runs.execution.faults import to_fault
from trivet.runs.execution.hosting import Hosting
from trivet.runs.execution.jobs import Job, Message, attempt, codec, fault_message
from trivet.runs.planning.options import RunOptions
from trivet.runs.planning.plan import plan_from

GRACE_SECONDS = 5.0
"""How long a worker gets to close its policy and its simulator."""

Inbox = queue.SimpleQueue[Message | None]


def work() -> None:
    """The body of a worker process."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a policy prints or reads must not touch the frames.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if hasattr(os, "register_at_fork"):  # A policy's forked helper would hold the pipe open after a crash.
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, replies.fileno()))
    faulthandler.enable(replies)
    sending = threading.Lock()

    def send(message: Message) -> None:
        with sending, contextlib.suppress(BrokenPipeError):
            framing.send(replies, message)

    def deadline(seconds: float, call: Callable[[], Any]) -> Any:
        # This watchdog needs no interpreter lock, so it also ends a policy that is stuck in compiled code.
        faulthandler.dump_traceback_later(seconds, file=replies, exit=True)
        try:
            return call()
        finally:
            faulthandler.cancel_dump_traceback_later()

    logger = logging.getLogger("trivet")
    logger.addHandler(_Forwarder(send))
    logger.propagate = False
    slots = _Slots(send, deadline)
    threading.Thread(target=slots.listen, args=(requests,), daemon=True).start()
    slots.work_in_main_thread()


class _Slots:
    """Each slot does one job at a time, in a thread of its own, with a context of its own.

    Only one of them runs at any moment. It steps aside while it waits for the policy, and at no other time, so a
    simulator needs no locks. The first slot has the main thread, which a policy may need.
    """

    def __init__(self, send: Callable[[Message], None], deadline: Deadline) -> None:
        self._send, self._deadline = send, deadline
        self._first: Inbox = queue.SimpleQueue()
        self._inboxes: dict[int, Inbox] = {}
        self._threads: list[threading.Thread] = []
        self._contexts: dict[int, JobContext] = {}
        self._busy: set[int] = set()
        self._turn = threading.Lock()

    def work_in_main_thread(self) -> None:
        self._work(self._first)
        for thread in self._threads:
            thread.join()

    def listen(self, requests: IO[bytes]) -> None:
        with contextlib.suppress(EOFError):
            while message := framing.receive(requests):
                self._busy.add(message["slot"])
                self._inbox(message["slot"]).put(message)
        for inbox in {self._first, *self._inboxes.values()}:
            inbox.put(None)
        for context in list(self._contexts.values()):
            if context.host:
                context.host.server.stop()
        if not self._busy:
            time.sleep(GRACE_SECONDS)
        kill_group(os.getpid())

    def _inbox(self, slot: int) -> Inbox:
        if not self._inboxes:
            self._inboxes[slot] = self._first
        elif slot not in self._inboxes:
            self._inboxes[slot] = queue.SimpleQueue()
            self._threads.append(threading.Thread(target=self._work, args=(self._inboxes[slot],), daemon=True))
            self._threads[-1].start()
        return self._inboxes[slot]

    def _work(self, inbox: Inbox) -> None:
        context = None
        while message := inbox.get():
            with self._turn:
                try:
                    context = self._context_for(message)
                    reply = attempt(Job.from_message(message["job"]), context).to_message()
                    self._busy.discard(message["slot"])
                    self._send({**reply, "slot": message["slot"]})
                except Exception as error:  # Such as a cluster's machine that lacks the benchmark's package.
                    self._busy.discard(message["slot"])
                    self._send({**fault_message(to_fault(error)), "slot": message["slot"]})
            if context and context.host:
                context.host.server.run()
        if context is not None:
            with self._turn:
                context.close()

    def _context_for(self, message: Message) -> JobContext:
        slot, setup = message["slot"], message["setup"]
        hosting = message["hosting"] and codec(Hosting).validate_python(message["hosting"])
        if slot in self._contexts and self._contexts[slot].hosting != hosting:  # The policy has been loaded again.
            self._contexts.pop(slot).close()
        if slot not in self._contexts:
            plan = plan_from(setup["benchmark"], RunOptions.model_validate_json(setup["options"]))
            self._contexts[slot] = JobContext(plan, self._deadline, slot, hosting, self._stepping_aside)
        return self._contexts[slot]

    @contextlib.contextmanager
    def _stepping_aside(self) -> Iterator[None]:
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()


class _Forwarder(logging.Handler):
    def __init__(self, send: Callable[[Message], None]) -> None:
        super().__init__(logging.WARNING)
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send({"notice": printable(record.getMessage())})
