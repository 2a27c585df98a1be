"""Keeps the child's compiled functions as Trivet's own are kept, so that a damaged file is made again."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from robosuite.utils import control_utils, transform_utils

from trivet.cache.kernels import keep_compiled
from trivet.robocasa365.official.child import collision_filter

_MODULES = (control_utils, transform_utils, collision_filter)
"""All those that use numba. None compiles anything as it is imported."""


def cache_kernels() -> None:
    sources = b"".join(Path(str(module.__file__)).read_bytes() for module in _MODULES)
    folder, digest = Path(os.environ["NUMBA_CACHE_DIR"]), hashlib.sha256(sources).hexdigest()
    for module in _MODULES:
        for each in vars(module).values():
            keep_compiled(each, folder, digest)
