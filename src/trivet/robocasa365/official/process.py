"""Starts RoboCasa's process."""

from __future__ import annotations

import os

from trivet.cache.folder import cache_folder
from trivet.processes.child import ChildProcess
from trivet.render.gl_backend import egl_device

_EGL_DEVICE = "MUJOCO_EGL_DEVICE_ID"
_KEPT_HEAP = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**30)}
"""glibc would hand a scene's memory back, and the next reset would spend a sixth of its time on page faults."""


def child_environment(backend: str) -> dict[str, str]:
    """`backend` is a value for `MUJOCO_GL`."""
    # robosuite would take CUDA_VISIBLE_DEVICES for EGL's number, and fails on an empty one, a UUID, or one that lacks
    # MUJOCO_EGL_DEVICE_ID. The child has no use for CUDA.
    inherited = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    if backend == "egl" and not inherited.get(_EGL_DEVICE) and (device := egl_device()):
        inherited[_EGL_DEVICE] = device
    return {
        # RoboCasa's matrices are 7 x 7, and spinning BLAS threads would take the other workers' cores.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        **inherited,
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
        environment=_KEPT_HEAP | child_environment(backend),
        timeout_variable="TRIVET_ROBOCASA_TIMEOUT",  # Some of its sampling loops have no bound.
    )
