"""The entry point of a `ChildProcess`, run as a script: `python launcher.py SOCKET_DESCRIPTOR TARGET`."""

from __future__ import annotations

import importlib
import os
import signal
import socket
import sys
import threading
import traceback
import types
from pathlib import Path
from typing import Any


def die_with_parent() -> None:
    """Standard input is a pipe that the parent never writes to. It closes however the parent ends."""
    if sys.platform == "linux":
        import fcntl

        # The kernel does the killing, so it works even while a library holds the interpreter's lock.
        fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(0, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(0, fcntl.F_SETFL, fcntl.fcntl(0, fcntl.F_GETFL) | os.O_ASYNC)

    def wait() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def import_this_trivet() -> None:
    """Makes the parent's copy importable, without putting the parent's other packages on this interpreter's path."""
    folder = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry) != folder]
    sys.modules["trivet"] = types.ModuleType("trivet")
    sys.modules["trivet"].__path__ = [str(folder.parent)]


def build(target: str) -> Any:
    location, _, name = target.rpartition(":")
    if location.endswith(".py"):
        sys.path.insert(0, str(Path(location).parent))
        location = Path(location).stem
    return getattr(importlib.import_module(location), name)()


def serve(channel: socket.socket, target: str) -> None:
    """Answers the parent's requests, one at a time. The target is built at the first, which hears of any failure."""
    from trivet.processes import framing

    requests, replies, handler = channel.makefile("rb"), channel.makefile("wb"), None
    while True:
        method, arguments = framing.receive(requests)
        try:
            handler = build(target) if handler is None else handler
            framing.send(replies, {"result": getattr(handler, method)(**arguments)})
        except Exception:
            framing.send(replies, {"error": traceback.format_exc(limit=-8)})


if __name__ == "__main__":
    die_with_parent()
    import_this_trivet()
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2])
