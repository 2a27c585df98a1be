"""What `--watch` costs a run."""

from __future__ import annotations

import functools
import tempfile
import time
from collections.abc import Iterable
from unittest import mock

import psutil

import trivet
from benchmarks.timing import Row, median_seconds

_POLICY = "examples/my_policy.py:make_policy"


def _run(*, workers: int, watch: bool) -> None:
    """With a relay in place of the window, whose drawing would be on a GPU."""
    options = {"tasks": ["PickPlaceCounterToStove"], "count": 6 * workers, "videos": "none", "progress": False}
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch("trivet.integrations.rerun.viewer.has_screen", lambda: False),
    ):
        trivet.evaluate("robocasa365", folder, policy=_POLICY, workers=workers, watch=watch, **options)
    for player in psutil.Process().children():  # It would finish its episode during the next timing.
        player.kill()


def measure() -> Iterable[Row]:
    for workers in (1, 2):
        jobs = (functools.partial(_run, workers=workers, watch=watch) for watch in (False, True))
        plain, watched = median_seconds(*jobs, rounds=3, clock=time.perf_counter)
        yield Row(
            f"A watched run on {workers} workers", watched / plain, "x the time", at_most=1.05, detail=f"{plain:.1f} s"
        )
