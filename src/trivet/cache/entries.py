"""The files of the cache.

An entry is named for everything that went into it, and begins with a checksum. Processes that make one at the same
time therefore need no lock, and a damaged one is never used. RoboCasa's interpreter imports this module too, so it
needs only the standard library.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import logging
import os
from pathlib import Path

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def entry_path(folder: Path, label: str, *inputs: object) -> Path:
    """Where to keep what is made from `inputs`, each of which must have the same `repr` in every process."""
    return folder / f"{label}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:24]}"


def read_entry(path: Path) -> bytes | None:
    """Returns what `write_entry` was given, or None if the file is absent, unreadable or changed in any way."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return data if checksum == _checksum(path, data) else None


def write_entry(path: Path, data: bytes) -> None:
    """Keeps `data` if it can. A cache that is full or read-only costs time, and stops nothing."""
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(_checksum(path, data) + data)
        partial.replace(path)
    except OSError as error:
        _warn_once(path.parent.parent, error.strerror)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def _checksum(path: Path, data: bytes) -> bytes:
    """Covers the name too, so that one sound entry cannot pass for another."""
    return hashlib.sha256(path.name.encode() + data).digest()


@functools.cache
def _warn_once(cache: Path, cause: str | None) -> None:
    logging.getLogger("trivet").warning(
        "The cache in %s cannot be written (%s), so every run will make what it lacks again. "
        "Set TRIVET_CACHE to a folder that can.",
        cache,
        cause,
    )
