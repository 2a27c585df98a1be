"""Starts RoboCasa's process."""

from __future__ import annotations

import os

from trivet.cache.folder import cache_folder
from trivet.processes.child import ChildProcess


def child_environment(backend: str) -> dict[str, str]:
    """`backend` is a value for `MUJOCO_GL`."""
    return {
        # RoboCasa's matrices are 7 x 7, and spinning BLAS threads would take the other workers' cores.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        **os.environ,
        "MUJOCO_GL": backend,
        "PYTHONHASHSEED": "0",
        # These two keep Python and numba from writing into the user's install.
        "PYTHONDONTWRITEBYTECODE": "1",
        "NUMBA_CACHE_DIR": str(cache_folder() / "robocasa"),
    }


def start_robocasa(python: str, backend: str) -> ChildProcess:
    return ChildProcess(
        python,
        "trivet.robocasa365.official.child.requests:Requests",
        name="RoboCasa",
        environment=child_environment(backend),
        timeout_variable="TRIVET_ROBOCASA_TIMEOUT",  # Some of its sampling loops have no bound.
    )
