"""Where the cache is."""

from __future__ import annotations

import functools
import os
from pathlib import Path

import platformdirs

from trivet.contract.errors import UsageError


def cache_folder() -> Path:
    """`TRIVET_CACHE`, or the platform's cache folder. Everything in it can be made again."""
    return _made(os.environ.get("TRIVET_CACHE") or platformdirs.user_cache_dir("trivet"))


@functools.cache
def _made(name: str) -> Path:
    folder = Path(name).expanduser().absolute()  # A policy may change the working folder later.
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"Trivet keeps its compiled code in {folder}, which cannot be made: {error.strerror or error}. "
            "Set TRIVET_CACHE to a folder that can."
        ) from None
    return folder
