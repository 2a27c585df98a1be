"""Installs the `toy` benchmark, for this process and its children.

Use the `toy` fixture, or `with toy_installed():` in a fixture of wider scope.
"""

import contextlib
import os
from pathlib import Path

import pytest

SITE = Path(__file__).parent / "site"
POLICIES = Path(__file__).parent / "policies.py"


@contextlib.contextmanager
def toy_installed():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(SITE)
        patch.setenv("PYTHONPATH", str(SITE), prepend=os.pathsep)
        yield
