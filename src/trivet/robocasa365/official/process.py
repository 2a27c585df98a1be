"""Starts RoboCasa's process, asks it things, and sees that it ends."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import weakref
from pathlib import Path
from typing import IO, Any

from trivet.cache.folder import cache_folder
from trivet.contract.errors import SimulatorError
from trivet.contract.timeouts import timeout_from_environment
from trivet.robocasa365.official.child import wire

LAUNCHER = Path(wire.__file__).with_name("launch.py")
_OUTPUT_TAIL_BYTES = 1500
_TIMEOUT = "TRIVET_ROBOCASA_TIMEOUT"
"""The longest that RoboCasa may take over one request. Some of its sampling loops have no bound."""
_EXIT_SECONDS = 5


def child_environment(backend: str) -> dict[str, str]:
    return {
        # RoboCasa's matrices are 7 x 7, and spinning BLAS threads would take the other workers' cores.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        **os.environ,
        "MUJOCO_GL": backend,
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",
        # These two keep Python and numba from writing into the user's install.
        "PYTHONDONTWRITEBYTECODE": "1",
        "NUMBA_CACHE_DIR": str(cache_folder() / "robocasa"),
    }


class ChildProcess:
    """Any failure kills it and raises `SimulatorError`. It also ends when dropped, or when this process does."""

    def __init__(self, python: str, backend: str) -> None:
        """`backend` is a value for `MUJOCO_GL`."""
        self._timeout_seconds = timeout_from_environment(_TIMEOUT, 300)
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(self._timeout_seconds)
        with theirs:
            try:
                self._process = subprocess.Popen(
                    [python, LAUNCHER, str(theirs.fileno())],
                    stdin=subprocess.PIPE,
                    stdout=self._output,
                    stderr=self._output,
                    pass_fds=[theirs.fileno()],
                    env=child_environment(backend),
                    start_new_session=True,
                )
            except OSError as error:
                raise SimulatorError(f"{python} could not be started: {error.strerror}.") from error
        self._end = weakref.finalize(self, _end, self._process, self._channel, self._output)

    @property
    def alive(self) -> bool:
        return self._end.alive

    def close(self) -> None:
        self._end()

    def call(self, request: str, **arguments: Any) -> Any:
        """Calls a method of `child.session.Session`."""
        try:
            return self._exchange(request, arguments)
        except BaseException:
            # After an interrupt too: the answer that is on its way would be taken for the next one.
            self.close()
            raise

    def _exchange(self, request: str, arguments: dict[str, Any]) -> Any:
        try:
            wire.send(self._channel, [request, arguments])
            reply = wire.receive(self._channel)
        except TimeoutError:
            raise SimulatorError(
                f"RoboCasa did not answer {request!r} within {self._timeout_seconds:g} s, so its process was killed. "
                f"If it is slow, not stuck, raise {_TIMEOUT}."
            ) from None
        except (EOFError, ConnectionError):
            raise SimulatorError(f"RoboCasa's process {self._fate()} in {request!r}.{self._last_words()}") from None
        except wire.GarbledMessageError as error:
            raise SimulatorError(f"RoboCasa's answer to {request!r} was garbled: {error}.") from None
        match reply:
            case {"error": str(traceback)}:
                raise SimulatorError(f"RoboCasa failed in {request!r}:\n{traceback.rstrip()}")
            case {"result": result}:
                return result
        raise SimulatorError(f"RoboCasa's answer to {request!r} was garbled: it has neither a result nor an error.")

    def _fate(self) -> str:
        try:
            status = self._process.wait(timeout=_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            return "stopped answering"
        if status == -signal.SIGKILL:
            return "was killed (if memory ran out, use fewer --workers)"
        return f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"

    def _last_words(self) -> str:
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - _OUTPUT_TAIL_BYTES))
        lines = self._output.read().decode(errors="replace").splitlines()
        return "".join(f"\n  {line}" for line in lines[-8:])


def _end(process: subprocess.Popen[bytes], channel: socket.socket, output: IO[bytes]) -> None:
    assert process.stdin
    with process.stdin, channel, output:
        if process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                # The whole group, in case the interpreter is a script that starts another.
                os.killpg(process.pid, signal.SIGKILL)
        # Even a killed process stays for as long as it is stuck in a driver or on a lost file server.
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_EXIT_SECONDS)
