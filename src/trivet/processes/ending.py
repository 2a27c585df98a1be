"""Ends a child process, or says how it ended."""

from __future__ import annotations

import contextlib
import os
import signal


def kill_group(leader: int) -> None:
    """The whole group, in case the process has started others."""
    with contextlib.suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(leader, signal.SIGKILL)
        else:
            os.kill(leader, signal.SIGTERM)


def how_it_ended(status: int) -> str:
    """The rest of a sentence about a process with this exit status."""
    if status == -9:
        return "was killed (if memory ran out, use fewer --workers)"
    return f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
