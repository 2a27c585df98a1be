"""SHA-256 of files, computed once for each version of a file, however large and however often it is asked for."""

from __future__ import annotations

import hashlib
import os
import threading
import time
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from trivet.contract.errors import UsageError

_THREADS = 4
_BLOCK_BYTES = 1 << 18
_WORTH_REMEMBERING_BYTES = 1 << 20

known_digests: dict[str, str] = {}
"""Of large files, by the hash of their stamps. A run keeps them in the cache."""


def stamp_of(path: Path) -> str:
    """Text that changes whenever the file does, or is empty if there is no file.

    It holds the inode's change time, which no copy can preserve and no program can set.
    """
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{path} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def file_digest(path: Path) -> str:
    """Raises `UsageError` if the file cannot be read."""
    stamp, now_ns = stamp_of(path), time.time_ns()
    key = hashlib.sha256(os.fsencode(stamp)).hexdigest()
    if key in known_digests:
        return known_digests[key]
    try:
        with path.open("rb") as file:
            status, hashed = os.fstat(file.fileno()), hashlib.sha256()
            while block := file.read(_BLOCK_BYTES):
                hashed.update(block)
    except OSError as error:
        raise UsageError(
            f"Cannot read {path} to record its hash: {error.strerror}. Make it readable, or move it out of the folder."
        ) from None
    digest = hashed.hexdigest()
    # A second write within one tick of the file system's clock would leave the stamp as it is.
    tick_ns = 20_000_000 if status.st_ctime_ns % 10**9 else 2 * 10**9
    settled = abs(now_ns - status.st_ctime_ns) > tick_ns and stamp_of(path) == stamp
    if settled and status.st_size >= _WORTH_REMEMBERING_BYTES:
        known_digests[key] = digest
    return digest


def listing_digest(digests: Mapping[str, str]) -> str:
    """The hash of what `sha256sum` prints for these files, given their hashes by name and in order."""
    return hashlib.sha256(b"".join(os.fsencode(f"{digest}  {name}\n") for name, digest in digests.items())).hexdigest()


class BackgroundHashing:
    """Hashes files while the policy loads them, so that a checkpoint is read from its disk once."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._waiting = deque(paths)
        self._digests: dict[Path, str] = {}
        # Daemons, so that a factory's error or Ctrl-C need not wait for the hash of a large file.
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in list(self._waiting)[:_THREADS]]
        for thread in self._threads:
            thread.start()

    def digest(self, path: Path) -> str:
        """Of any file, whether or not it was among those given."""
        for thread in self._threads:
            thread.join()
        return self._digests.get(path) or file_digest(path)

    def _work(self) -> None:
        with suppress(IndexError, UsageError):  # `digest` meets an unreadable file again, and reports it.
            while True:
                path = self._waiting.popleft()
                self._digests[path] = file_digest(path)
