"""The child's entry point, run as a script: `python launch.py SOCKET_DESCRIPTOR`."""

from __future__ import annotations

import os
import signal
import socket
import sys
import threading
import types
from pathlib import Path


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


def make_this_package_importable() -> None:
    """Empty modules stand in for the packages above it, whose own imports are not installed here."""
    folder = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry) != folder]
    for name, path in zip(("trivet.robocasa365.official", "trivet.robocasa365", "trivet"), folder.parents):  # noqa: B905
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = [str(path)]


if __name__ == "__main__":
    die_with_parent()
    make_this_package_importable()
    from trivet.robocasa365.official.child.server import serve

    serve(socket.socket(fileno=int(sys.argv[1])))
