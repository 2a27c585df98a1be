"""Runs a simulator in another Python interpreter, asks it things, and sees that it ends."""

from __future__ import annotations

import contextlib
import os
import socket
import subprocess
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from trivet.contract.errors import SimulatorError
from trivet.contract.timeouts import timeout_from_environment
from trivet.processes import framing
from trivet.processes.ending import how_it_ended, kill_group

_LAUNCHER = Path(__file__).with_name("launcher.py")
_OUTPUT_TAIL_BYTES = 1500
_EXIT_SECONDS = 5


class ChildProcess:
    """An object in another interpreter, for a simulator whose packages cannot be installed beside Trivet's.

    That interpreter needs Python 3.10 or later, and no Trivet. Any failure kills the process and raises
    `SimulatorError`, after which a run starts the episode again. It also ends when dropped, or when this process does.

    Args:
        python: The interpreter.
        target: `path/file.py:Class` or `module:Class`. The child makes one instance, with no arguments.
        name: What errors call it.
        environment: Variables to set there, besides this process's.
        timeout_variable: The environment variable that gives the most seconds for one call. Unset, they are 300.

    Example:
        child = ChildProcess("/opt/engine/bin/python", "engine_side.py:Engine")
        state = child.call("step", action=np.zeros(7))
        child.close()
    """

    def __init__(
        self,
        python: str | os.PathLike[str],
        target: str,
        *,
        name: str = "The simulator",
        environment: Mapping[str, str] | None = None,
        timeout_variable: str = "TRIVET_SIMULATOR_TIMEOUT",
    ) -> None:
        self._name, self._timeout_variable = name, timeout_variable
        self._timeout_seconds = timeout_from_environment(timeout_variable, 300)
        files = contextlib.ExitStack()
        self._output = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 (closed with the process)
        ours, theirs = socket.socketpair()
        ours.settimeout(self._timeout_seconds)
        with ours, theirs:  # The socket stays open for as long as its files do.
            self._replies = files.enter_context(ours.makefile("rb"))
            self._requests = files.enter_context(ours.makefile("wb"))
            try:
                self._process = subprocess.Popen(
                    [python, _LAUNCHER, str(theirs.fileno()), target],
                    stdin=subprocess.PIPE,
                    stdout=self._output,
                    stderr=self._output,
                    pass_fds=[theirs.fileno()],
                    env={**os.environ, "PYTHONUNBUFFERED": "1", **(environment or {})},
                    start_new_session=True,
                )
            except OSError as error:
                files.close()
                raise SimulatorError(f"{python} could not be started: {error.strerror}.") from error
        self._end = weakref.finalize(self, _end, self._process, files)

    @property
    def alive(self) -> bool:
        """False once it has been closed or has failed. Start another then."""
        return self._end.alive

    def close(self) -> None:
        self._end()

    def call(self, method: str, /, **arguments: Any) -> Any:
        """Call a method of the child's object. Arguments and results are JSON data, `bytes` and NumPy arrays."""
        if not self.alive:
            raise SimulatorError(f"{self._name} has ended, so it cannot answer {method!r}.")
        try:
            return self._exchange(method, arguments)
        except BaseException:
            # After an interrupt too: the answer that is on its way would be taken for the next one.
            self.close()
            raise

    def _exchange(self, method: str, arguments: dict[str, Any]) -> Any:
        name = self._name
        try:
            framing.send(self._requests, [method, arguments])
            reply = framing.receive(self._replies)
        except TimeoutError:
            raise SimulatorError(
                f"{name} did not answer {method!r} within {self._timeout_seconds:g} s, so its process was killed. "
                f"If it is slow, not stuck, raise {self._timeout_variable}."
            ) from None
        except (EOFError, ConnectionError):
            raise SimulatorError(f"{name}'s process {self._fate()} in {method!r}.{self._last_output()}") from None
        except framing.GarbledMessageError as error:
            raise SimulatorError(f"{name}'s answer to {method!r} was garbled: {error}.") from None
        match reply:
            case {"error": str(traceback)}:
                raise SimulatorError(f"{name} failed in {method!r}:\n{traceback.rstrip()}")
            case {"result": result}:
                return result
        raise SimulatorError(f"{name}'s answer to {method!r} was garbled: it has neither a result nor an error.")

    def _fate(self) -> str:
        try:
            return how_it_ended(self._process.wait(timeout=_EXIT_SECONDS))
        except subprocess.TimeoutExpired:
            return "stopped answering"

    def _last_output(self) -> str:
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - _OUTPUT_TAIL_BYTES))
        lines = self._output.read().decode(errors="replace").splitlines()
        return "".join(f"\n  {line}" for line in lines[-8:])


def _end(process: subprocess.Popen[bytes], files: contextlib.ExitStack) -> None:
    assert process.stdin
    with contextlib.suppress(OSError), process.stdin, files:  # A request that was never read cannot be flushed.
        if process.poll() is None:
            kill_group(process.pid)
        # Even a killed process stays for as long as it is stuck in a driver or on a lost file server.
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_EXIT_SECONDS)
