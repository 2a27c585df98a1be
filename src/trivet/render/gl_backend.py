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
from typing import IO, Any

from trivet.contract.errors import UsageError

_BACKENDS = ("egl", "osmesa", "glfw", "cgl")
_TRIAL = """
import importlib, sys, mujoco
context = importlib.import_module("mujoco." + sys.argv[1]).GLContext(16, 16)
context.make_current()
mujoco.MjrContext(mujoco.MjModel.from_xml_string(sys.argv[2]), 100).free()
context.free()
"""
_FIND_EGL_DEVICE = """
import ctypes
from mujoco import egl
address = lambda display: ctypes.cast(display, ctypes.c_void_p).value
EGL = egl.EGL
displays = [EGL.eglGetPlatformDisplayEXT(EGL.EGL_PLATFORM_DEVICE_EXT, each, None) for each in EGL.eglQueryDevicesEXT()]
print(list(map(address, displays)).index(address(egl.create_initialized_egl_device_display())))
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
        failure, _ = _run_trial(_TRIAL, backend, _TRIAL_MODEL)
        if failure is None:
            return backend
        failures.append(f"\n  {backend}: {failure}")
    chosen = "Unset MUJOCO_GL to try every backend. " if _requested() else ""
    raise UsageError(
        f"The gl renderer could not start OpenGL:{''.join(failures)}\n{chosen}"
        "Without a GPU, install OSMesa (on Debian and Ubuntu: apt install libosmesa6); with one, EGL (apt install "
        "libegl1) and the GPU's driver. Or use --renderer raster, which needs neither."
    )


@functools.cache
def egl_device() -> str | None:
    """EGL's own number for the device that MuJoCo draws on here, which follows `CUDA_VISIBLE_DEVICES`.

    It is for an older MuJoCo or robosuite, which takes CUDA's order for EGL's. None if EGL does not start.
    """
    failure, printed = _run_trial(_FIND_EGL_DEVICE)
    return None if failure else printed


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


def _run_trial(script: str, *arguments: str) -> tuple[str | None, str]:
    """Why it fails, if it does, and the last line that it printed.

    A process gets one try at OpenGL, and a bad driver kills it: so a child tries.
    """
    command = [sys.executable, "-P", "-c", script, *arguments]
    environment = os.environ | {"MUJOCO_GL": "disable"}
    with tempfile.TemporaryFile("w+", errors="replace") as output, tempfile.TemporaryFile("w+") as printed:
        trial = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=printed, stderr=output)
        try:
            status = trial.wait(_TRIAL_SECONDS)
        except subprocess.TimeoutExpired:
            return f"no answer in {_TRIAL_SECONDS} s", ""
        finally:
            trial.kill()  # `subprocess.run` would then wait for it, which is for ever if it is stuck in the driver.
        return None if status == 0 else _last_line(output) or f"exit status {status}", _last_line(printed)


def _last_line(file: IO[str]) -> str:
    file.seek(0)
    return file.read().strip().rpartition("\n")[2]
