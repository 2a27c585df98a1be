"""A worker process, seen from inside and from outside.

It is a fresh interpreter that never imports the user's main script, so `evaluate` needs no main guard. Requests and
replies cross its standard streams as msgpack frames. It ends when its input closes, so it cannot outlive its parent.
"""

from __future__ import annotations

import contextlib
import faulthandler
import logging
import os
import queue
import re
import signal
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import IO, Any

import msgpack

from trivet.runs.execution.context import JobContext, Message
from trivet.runs.execution.deadlines import PolicyTimeoutError
from trivet.runs.execution.faults import WorkerDiedError, to_fault
from trivet.runs.execution.launching import launch
from trivet.runs.planning.options import RunOptions
from trivet.runs.planning.plan import plan_from

_HEADER = struct.Struct(">BQ")
"""A zero and the frame's length. Text in place of a frame is the last words of a process that crashed or hung."""
_GRACE_SECONDS = 5.0


class WorkerProcess:
    """Starts at once, and again whenever it has died. One thread at a time may `call` it; any may `kill` it."""

    def __init__(self, benchmark: str, options: RunOptions, folder: str | None = None) -> None:
        self._options, self._folder = options, folder
        self._setup = {"benchmark": benchmark, "options": options.model_dump_json()}
        self._lock = threading.Lock()
        self._ended = False
        self._start()

    def call(self, request: Message, on_notice: Callable[[str], None]) -> Message:
        with self._lock:
            if self._process.returncode is not None and not self._ended:
                self._start()
            process = self._process
        assert process.stdin
        assert process.stdout
        with contextlib.suppress(OSError, ValueError):  # If it has died, reading finds out how.
            _send(process.stdin, {"setup": self._setup, "request": request})
        while isinstance(message := _receive(process.stdout), dict):
            if "notice" not in message:
                return message
            on_notice(message["notice"])
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)
        self._reap()
        return {"fault": to_fault(self._cause_of_death(message, process.returncode)).model_dump()}

    def dismiss(self) -> None:
        """Ask it to end. An idle worker first closes its policy and simulator."""
        with self._lock:
            self._ended = True
            assert self._process.stdin
            with contextlib.suppress(OSError):
                self._process.stdin.close()

    def close(self) -> None:
        self.dismiss()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_GRACE_SECONDS)
        self._reap()

    def kill(self) -> None:
        with self._lock:
            self._ended = True
            self._reap()

    def _start(self) -> None:
        self._process = launch(self._folder)
        self._reaped = False

    def _reap(self) -> None:
        if not self._reaped:
            self._reaped = True
            _kill_group(self._process.pid)
        self._process.wait()

    def _cause_of_death(self, last_words: str, status: int) -> Exception:
        error: Exception
        if waited := re.match(r"Timeout \((\d+):(\d+):([\d.]+)\)", last_words):
            error = PolicyTimeoutError.after(3600 * int(waited[1]) + 60 * int(waited[2]) + float(waited[3]))
        elif status < 0:
            hint = " The system does that when memory runs out: try fewer --workers." if status == -9 else ""
            error = WorkerDiedError(f"A worker was ended by signal {-status} ({signal.strsignal(-status)}).{hint}")
        else:
            error = WorkerDiedError(f"A worker exited with status {status}. Anything that it printed is above.")
        if last_words:
            error.add_note(last_words.rstrip())
        return error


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
            _send(replies, message)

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
    host = None
    while message := inbox.get():
        if host is None:
            options = RunOptions.model_validate_json(message["setup"]["options"])
            try:
                host = JobContext(plan_from(message["setup"]["benchmark"], options), deadline)
            except Exception as error:  # Such as a cluster's machine that lacks the benchmark's package.
                send({"fault": to_fault(error).model_dump()})
                continue
        reply = host.handle(message["request"])
        busy.clear()
        send(reply)
    if host is not None:
        host.close()


def _listen(requests: IO[bytes], inbox: queue.SimpleQueue[Message | None], busy: threading.Event) -> None:
    while isinstance(message := _receive(requests), dict):
        busy.set()
        inbox.put(message)
    inbox.put(None)
    if not busy.is_set():
        time.sleep(_GRACE_SECONDS)
    _kill_group(os.getpid())


class _Forwarder(logging.Handler):
    def __init__(self, send: Callable[[Message], None]) -> None:
        super().__init__(logging.WARNING)
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send({"notice": record.getMessage()})


def _kill_group(leader: int) -> None:
    with contextlib.suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(leader, signal.SIGKILL)
        else:
            os.kill(leader, signal.SIGTERM)


def _send(stream: IO[bytes], message: Message) -> None:
    body = msgpack.packb(message, unicode_errors="backslashreplace")
    stream.write(_HEADER.pack(0, len(body)) + body)
    stream.flush()


def _receive(stream: IO[bytes]) -> Message | str:
    """The next message or, when there are no more, any text that stands in its place."""
    header = stream.read(_HEADER.size)
    if header[:1] != b"\0":
        return (header + stream.read()).decode(errors="replace")
    if len(header) < _HEADER.size:
        return ""
    _, length = _HEADER.unpack(header)
    body = stream.read(length)
    return msgpack.unpackb(body) if len(body) == length else ""
