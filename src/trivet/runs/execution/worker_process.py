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
from collections.abc import Callable

from trivet.processes import framing
from trivet.processes.ending import how_it_ended, kill_group
from trivet.runs.execution.deadlines import PolicyTimeoutError
from trivet.runs.execution.faults import WorkerDiedError, to_fault
from trivet.runs.execution.jobs import Message, fault_message
from trivet.runs.execution.worker import GRACE_SECONDS
from trivet.runs.planning.options import RunOptions

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# The search path is not passed as PYTHONPATH, which would leak into the other interpreter that a simulator may start.
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; from trivet.runs.execution.worker import work; work()"
)


class WorkerProcess:
    """Starts at once, and again whenever it has died. One thread at a time may `call` it; any may `kill` it."""

    def __init__(self, benchmark: str, options: RunOptions, folder: str | None = None) -> None:
        self._options, self._folder = options, folder
        self._setup = {"benchmark": benchmark, "options": options.model_dump_json()}
        self._lock = threading.Lock()
        self._ended = False
        self._start()

    def call(self, job: Message, on_notice: Callable[[str], None]) -> Message:
        with self._lock:
            if self._process.returncode is not None and not self._ended:
                self._start()
            process = self._process
        assert process.stdin
        assert process.stdout
        with contextlib.suppress(OSError, ValueError):  # If it has died, reading finds out how.
            framing.send(process.stdin, {"setup": self._setup, "job": job})
        try:
            while "notice" in (message := framing.receive(process.stdout)):
                on_notice(message["notice"])
            return dict(message)
        except (EOFError, framing.GarbledMessageError) as error:
            last_words = str(error)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
        self._reap()
        return fault_message(to_fault(self._cause_of_death(last_words, process.returncode)))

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
            self._process.wait(GRACE_SECONDS)
        self._reap()

    def kill(self) -> None:
        with self._lock:
            self._ended = True
            self._reap()

    def _start(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._folder,
            env=_ONE_THREAD | dict(os.environ),
            start_new_session=True,  # Ctrl-C is the parent's to handle, and the group takes any grandchildren along.
        )
        self._reaped = False

    def _reap(self) -> None:
        if not self._reaped:
            self._reaped = True
            kill_group(self._process.pid)
        self._process.wait()

    def _cause_of_death(self, last_words: str, status: int) -> Exception:
        error: Exception
        if waited := re.match(r"Timeout \((\d+):(\d+):([\d.]+)\)", last_words):
            error = PolicyTimeoutError.after(3600 * int(waited[1]) + 60 * int(waited[2]) + float(waited[3]))
        else:
            error = WorkerDiedError(f"A worker {how_it_ended(status)}. Anything that it printed is above.")
        if last_words:
            error.add_note(last_words.rstrip())
        return error
