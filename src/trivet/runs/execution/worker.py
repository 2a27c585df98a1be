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
from collections.abc import Callable
from typing import IO, Any

from trivet.contract.text import printable
from trivet.processes import framing
from trivet.processes.ending import kill_group
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.faults import to_fault
from trivet.runs.execution.jobs import Job, Message, attempt, fault_message
from trivet.runs.planning.options import RunOptions
from trivet.runs.planning.plan import plan_from

GRACE_SECONDS = 5.0
"""How long a worker gets to close its policy and its simulator."""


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
    inbox: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
    busy = threading.Event()
    threading.Thread(target=_listen, args=(requests, inbox, busy), daemon=True).start()
    context = None
    while message := inbox.get():
        if context is None:
            options = RunOptions.model_validate_json(message["setup"]["options"])
            try:
                context = JobContext(plan_from(message["setup"]["benchmark"], options), deadline)
            except Exception as error:  # Such as a cluster's machine that lacks the benchmark's package.
                send(fault_message(to_fault(error)))
                continue
        reply = attempt(Job.from_message(message["job"]), context).to_message()
        busy.clear()
        send(reply)
    if context is not None:
        context.close()


def _listen(requests: IO[bytes], inbox: queue.SimpleQueue[Message | None], busy: threading.Event) -> None:
    with contextlib.suppress(EOFError):
        while message := framing.receive(requests):
            busy.set()
            inbox.put(message)
    inbox.put(None)
    if not busy.is_set():
        time.sleep(GRACE_SECONDS)
    kill_group(os.getpid())


class _Forwarder(logging.Handler):
    def __init__(self, send: Callable[[Message], None]) -> None:
        super().__init__(logging.WARNING)
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send({"notice": printable(record.getMessage())})
