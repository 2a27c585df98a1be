"""What the one worker of a real run holds, over 2,500 resets of all 50 built-in tasks with the cameras on."""

from __future__ import annotations

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import psutil

from benchmarks.timing import Row

OPTIONS = "--count 50 --max-steps 5 --policy random --sensors --workers 1 --videos none"


def measure(options: str = OPTIONS) -> Iterator[Row]:
    sizes = _worker_megabytes(options)
    fifths = [f"{max(sizes[len(sizes) * fifth // 5 : len(sizes) * (fifth + 1) // 5]):.0f}" for fifth in range(5)]
    yield Row(
        "A worker", max(sizes), "MB resident", at_most=600, detail=f"in each fifth of the run: {', '.join(fifths)}"
    )


def _worker_megabytes(options: str) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "trivet", "run", "robocasa365", folder, *options.split()]
        run, sizes = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), []
        while run.poll() is None:
            with contextlib.suppress(psutil.Error):
                sizes += [worker.memory_info().rss / 1e6 for worker in run.children()]
            time.sleep(0.05)
        if run.returncode:
            raise subprocess.CalledProcessError(run.returncode, command)
    return sizes
