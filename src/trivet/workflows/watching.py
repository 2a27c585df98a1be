"""`--watch`: starts the viewer, and the process that plays the run's episodes into it."""

from __future__ import annotations

import contextlib
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil

from trivet.integrations.rerun import viewer
from trivet.processes import framing
from trivet.runs.planning.plan import Plan
from trivet.runs.storage.folder import RunFolder

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


@contextlib.contextmanager
def live_view(plan: Plan, folder: RunFolder) -> Iterator[int | None]:
    """Yields the port for the workers' feeds. The window stays open after the run, which waits for nothing."""
    if not plan.options.watch:
        yield None
        return
    viewer.require_rerun("--watch")
    is_headless, viewer_port, feed_port = not viewer.has_screen(), viewer.free_port(), viewer.free_port()
    if is_headless:
        logging.getLogger("trivet").warning(
            "There is no screen here. To watch, run on your own machine: ssh -L %d:127.0.0.1:%d HOST, and then "
            "rerun --connect %d",
            *[viewer_port] * 3,
        )
    else:
        _start(
            viewer.viewer_command(viewer_port),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=viewer.viewer_environment(),
        )
    signature = plan.options.signature
    setup = {
        "run": os.fspath(folder.path.resolve()),
        "settings": plan.options.settings,
        "signature": signature if isinstance(signature, str) and ":" in signature else None,
        "is_headless": is_headless,
        "viewer_port": viewer_port,
        "feed_port": feed_port,
    }
    environment = {**os.environ, **_ONE_THREAD, "RUST_LOG": "off"}
    player = _start(
        [sys.executable, "-P", "-m", "trivet.integrations.rerun.live"], stdin=subprocess.PIPE, env=environment
    )
    assert player.stdin
    _give_way(player.pid)
    try:
        framing.send(player.stdin, setup)
        yield feed_port
    finally:
        with contextlib.suppress(OSError):
            player.stdin.close()


def _give_way(pid: int) -> None:
    """Linux shares the cores between sessions before it looks at a process's priority, so both are lowered."""
    with contextlib.suppress(psutil.Error, OSError):
        psutil.Process(pid).nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
        Path(f"/proc/{pid}/autogroup").write_text("19")


def _start(command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    """In a session of its own, so that Ctrl-C stops the run alone."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True, **options)
    threading.Thread(target=process.wait, daemon=True).start()
    return process
