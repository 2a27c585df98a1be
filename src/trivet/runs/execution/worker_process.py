"""A worker process, seen from outside.

It is a fresh interpreter that never imports the user's main script, so `evaluate` needs no main guard. Jobs and replies
cross its standard streams. It ends when its input closes, so it cannot outlive its parent.
"""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future

from trivet.processes import framing
from trivet.processes.ending import how_it_ended, kill_group
from trivet.runs.execution.deadlines import PolicyTimeoutError
from trivet.runs.execution.faults import WorkerDiedError, to_fault
from trivet.runs.execution.jobs import Message, fault_message
from trivet.runs.execution.worker import GRACE_SECONDS
from trivet.runs.planning.options import RunOptions
from trivet.runs.storage.records import Fault

CAMERA_THREADS = "NUMBA_NUM_THREADS"
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", CAMERA_THREADS), "1"
)
COMPACT_HEAP = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": str(2**20)}
"""For a worker with several slots. glibc would give each a heap of its own, and keep there what every reset frees."""
# The search path is not passed as PYTHONPATH, which would leak into the other interpreter that a simulator may start.
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; from trivet.runs.execution.worker import work; work()"
)


class WorkerProcess:
    """Starts when it is first called, and again whenever it has died. Each slot takes one job at a time."""

    def __init__(
        self,
        benchmark: str,
        options: RunOptions,
        folder: str | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._folder, self._environment = folder, environment or {}
        self._setup = {"benchmark": benchmark, "options": options.model_dump_json()}
        self._lock = threading.Lock()
        self._ended = False
        self._life: _Life | None = None

    def start(self) -> None:
        """So that it need not keep its first job waiting."""
        self._present_life()

    def call(
        self, job: Message, on_notice: Callable[[str], None], slot: int = 0, hosting: Message | None = None
    ) -> Message:
        return self.submit(job, on_notice, slot, hosting).result()

    def submit(
        self, job: Message, on_notice: Callable[[str], None], slot: int = 0, hosting: Message | None = None
    ) -> Future[Message]:
        message = {"setup": self._setup, "job": job, "slot": slot, "hosting": hosting}
        return self._present_life().submit(message, on_notice)

    def death(self, patience: float = 0.0) -> Fault | None:
        """What ended it, if it has ended, or does within so many seconds."""
        life = self._life
        return life.fault if life and life.is_over.wait(patience) else None

    def dismiss(self) -> None:
        """Ask it to end. An idle worker first closes its policy and simulator."""
        with self._lock:
            self._ended = True
        if self._life:
            self._life.close_input()

    def close(self) -> None:
        self.dismiss()
        self.death(GRACE_SECONDS)
        self.kill()

    def kill(self) -> None:
        with self._lock:
            self._ended = True
        if self._life:
            self._life.reap()

    def _present_life(self) -> _Life:
        with self._lock:
            if self._ended:
                raise WorkerDiedError("The worker has been dismissed.")
            if self._life is None or self._life.is_over.is_set():
                self._life = _Life(self._folder, _ONE_THREAD | dict(os.environ) | dict(self._environment))
            return self._life


class _Life:
    """One process, and a thread that hands each of its replies to whoever is waiting for that slot."""

    def __init__(self, folder: str | None, environment: Mapping[str, str]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=environment,
            start_new_session=True,  # Ctrl-C is the parent's to handle, and the group takes any grandchildren along.
        )
        self.is_over = threading.Event()
        self.fault: Fault | None = None
        self._awaited: dict[int, Future[Message]] = {}
        self._on_notice: Callable[[str], None] = lambda text: None
        self._lock, self._sending = threading.Lock(), threading.Lock()
        self._reaped = False
        threading.Thread(target=self._listen, daemon=True).start()

    def submit(self, message: Message, on_notice: Callable[[str], None]) -> Future[Message]:
        assert self._process.stdin
        reply: Future[Message] = Future()
        with self._lock:
            if self.fault:
                reply.set_result(fault_message(self.fault))
                return reply
            self._awaited[message["slot"]], self._on_notice = reply, on_notice
        with self._sending, contextlib.suppress(OSError, ValueError):  # If it has died, listening finds out how.
            framing.send(self._process.stdin, message)
        return reply

    def close_input(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def reap(self) -> None:
        with self._lock:
            if not self._reaped:
                self._reaped = True
                kill_group(self._process.pid)
        self._process.wait()

    def _listen(self) -> None:
        assert self._process.stdout
        try:
            while True:
                message = framing.receive(self._process.stdout)
                if "notice" in message:
                    self._on_notice(message["notice"])
                else:
                    self._awaited.pop(message.pop("slot")).set_result(message)
        except Exception as error:  # Whatever it is, those who wait must hear of it.
            last_words = str(error)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE_SECONDS)
        self.reap()
        self._process.stdout.close()
        self.close_input()
        with self._lock:
            self.fault = to_fault(_cause_of_death(last_words, self._process.returncode))
            self.is_over.set()
        for reply in self._awaited.values():
            reply.set_result(fault_message(self.fault))


def _cause_of_death(last_words: str, status: int) -> Exception:
    error: Exception
    if waited := re.match(r"Timeout \((\d+):(\d+):([\d.]+)\)", last_words):
        error = PolicyTimeoutError.after(3600 * int(waited[1]) + 60 * int(waited[2]) + float(waited[3]))
    else:
        error = WorkerDiedError(f"A worker {how_it_ended(status)}. Anything that it printed is above.")
    if last_words:
        error.add_note(last_words.rstrip())
    return error
