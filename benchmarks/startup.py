"""How long a user waits, with warm caches. These are elapsed times, and have no peer."""

from __future__ import annotations

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Row, median_seconds

TRIVET = Path(sys.executable).with_name("trivet")
POLICY = """
import time

def make():
    def policy(observation):
        if observation.time:
            print("stepped at", time.time())
        return [0.0] * 12
    return policy
"""


def measure() -> Iterator[Row]:
    (seconds,) = median_seconds(lambda: subprocess.check_output([TRIVET, "--help"]), rounds=9, clock=time.perf_counter)
    yield Row("trivet --help", seconds, "s", at_most=0.3)
    seconds = statistics.median([_seconds_to_first_step() for _ in range(6)][1:])
    yield Row("trivet run, until a policy has seen three cameras after its first step", seconds, "s", at_most=3)


def _seconds_to_first_step() -> float:
    options = "--policy policy.py:make --count 1 --max-steps 2 --videos none"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "policy.py").write_text(POLICY)
        start, command = time.time(), [TRIVET, "run", "debug-robocasa365", *options.split()]
        printed = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stderr
    return float(printed.partition("stepped at")[2].split()[0]) - start
