"""Marks for tests that need more than Python. `.ci/run` provides it all, and forbids skips with TRIVET_NO_SKIPS."""

import ctypes.util
import importlib.util
import os
import shutil
from pathlib import Path

import pytest

from tools.find_python import find_python

ROBOCASA_PYTHON = Path(
    os.environ.get("TRIVET_ROBOCASA_PYTHON") or Path(__file__).parents[1] / ".venv-robocasa" / "bin" / "python"
)
LEROBOT_PYTHON = Path(__file__).parents[1] / ".venv-lerobot" / "bin" / "python"


def _needs(present, advice):
    return pytest.mark.skipif(not present and not os.environ.get("TRIVET_NO_SKIPS"), reason=advice)


_HAS_OSMESA = ctypes.util.find_library("OSMesa")
OSMESA = _needs(_HAS_OSMESA, "needs OSMesa (Debian: libosmesa6)")
TORCH = _needs(importlib.util.find_spec("torch"), "needs `make torch`")
PHYSX = _needs(importlib.util.find_spec("ovphysx"), "needs `make physx`")
CHROMIUM = _needs(shutil.which("chromium"), "needs chromium")
ROBOCASA = _needs(_HAS_OSMESA and ROBOCASA_PYTHON.exists(), "needs libosmesa6 and `make robocasa-test-env`")
PYTHON_3_10 = _needs(find_python("3.10"), "needs Python 3.10")
LEROBOT = _needs(LEROBOT_PYTHON.exists(), "needs `make lerobot-test-env`")
EGL = _needs(ctypes.util.find_library("EGL_mesa"), "needs Mesa's EGL (Debian: libegl1 libegl-mesa0)")
LATEX = _needs(
    shutil.which("pdflatex") and shutil.which("pdftotext"), "needs texlive-latex-recommended and poppler-utils"
)
GPU = pytest.mark.skipif(not any(Path("/dev").glob("nvidia[0-9]*")), reason="needs an NVIDIA GPU")
"""The one thing that CI lacks."""
