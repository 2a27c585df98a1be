"""Puts a report on disk."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from trivet.contract.errors import TrivetError


def save(path: Path, text: str) -> None:
    """The file appears whole or not at all, and an older one is kept if this fails."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(text.encode(errors="replace"))
        partial.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        raise TrivetError(f"{path} cannot be written: {error.strerror}. Choose another place with --to.") from error
