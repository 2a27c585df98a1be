"""Finds a way to OpenGL, with or without a display.

MuJoCo picks its backend as it is imported, and by default one that needs a display. Its backends can also be imported
directly, and later, which is what happens here.
"""

from __future__ import annotations

import functools
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from trivet.contract.errors import UsageError

_BACKENDS = ("egl", "osmesa", "glfw", "cgl")
_TRIAL = """
import importlib, sys, mujoco
context = importlib.import_module("mujoco." + sys.argv[1]).GLContext(16, 16)
context.make_current()
mujoco.MjrContext(mujoco.MjModel.from_xml_string(sys.argv[2]), 100).free()
context.free()
"""
_TRIAL_MODEL = '<mujoco><visual><quality shadowsize="0"/></visual></mujoco>'
_TRIAL_SECONDS = 120


def create_context() -> Any:
    """A `GLContext` of `working_backend()`. Its own surface is tiny, since MuJoCo draws off screen."""
    return importlib.import_module(f"mujoco.{working_backend()}").GLContext(16, 16)


@functools.cache
def working_backend() -> str:
    """The backend that `MUJOCO_GL` names, or else the best that works here."""
    failures = []
    for backend in _candidates():
        failure = _try_backend(backend)
        if failure is None:
            return backend
        failures.append(f"\n  {backend}: {failure}")
    chosen = "Unset MUJOCO_GL to try every backend. " if _requested() else ""
    raise UsageError(
        f"The gl renderer could not start OpenGL:{''.join(failures)}\n{chosen}"
        "Without a GPU, install OSMesa (on Debian and Ubuntu: apt install libosmesa6); with one, EGL (apt install "
        "libegl1) and the GPU's driver. Or use --renderer raster, which needs neither."
    )


def _requested() -> str | None:
    name = os.environ.get("MUJOCO_GL", "").strip().lower()
    return name if name in _BACKENDS else None


def _candidates() -> list[str]:
    if requested := _requested():
        return [requested]
    if sys.platform != "linux":
        return ["cgl", "glfw"] if sys.platform == "darwin" else ["glfw"]
    has_gpu = any(Path("/dev").glob("nvidia[0-9]*")) or any(Path("/dev/dri").glob("renderD*"))
    return ["egl", "osmesa", "glfw"] if has_gpu else ["osmesa", "egl", "glfw"]


def _try_backend(backend: str) -> str | None:
    """Why it fails, if it does. A process gets one try at OpenGL, and a bad driver kills it: so a child tries."""
    command = [sys.executable, "-P", "-c", _TRIAL, backend, _TRIAL_MODEL]
    environment = os.environ | {"MUJOCO_GL": "disable"}
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        trial = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=output
        )
        try:
            status = trial.wait(_TRIAL_SECONDS)
        except subprocess.TimeoutExpired:
            return f"no answer in {_TRIAL_SECONDS} s"
        finally:
            trial.kill()  # `subprocess.run` would then wait for it, which is for ever if it is stuck in the driver.
        output.seek(0)
        return None if status == 0 else output.read().strip().rpartition("\n")[2] or f"exit status {status}"
