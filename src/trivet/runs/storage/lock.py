"""Keeps two runs out of one folder, on any file system that can make and list files.

`flock` is missing from some cluster file systems, and holds only within one node on others. filelock's substitutes
clear a dead holder's file by exchanging two names at once, which such file systems may refuse too.

So each run puts an empty file of its own in the folder, and only then looks for others: of two that arrive together,
at least one sees the other. The file's name identifies the process, which tells a run on the same Linux machine at once
whether it lives. A run anywhere else tells that from the file's time, which the holder keeps renewing.
"""

from __future__ import annotations

import contextlib
import hashlib
import logging
import os
import random
import sys
import threading
import time
from pathlib import Path

from trivet.contract.errors import TrivetError, UsageError

LOCK_PREFIX = ".lock"
HEARTBEAT_SECONDS = 1.0
EXPIRY_SECONDS = 30.0
"""A holder on another machine that has been silent for this long is taken to be dead."""
_LEAST_HEARTBEATS_AWAITED = 3
_ATTEMPTS = 4


class FolderLock:
    """Waits only to learn whether a holder on another machine lives, and for at most `EXPIRY_SECONDS`."""

    def __init__(self, folder: Path) -> None:
        self._folder_as_given, self._folder = folder, folder.absolute()
        self._file: Path | None = None
        self._released = threading.Event()

    def acquire(self) -> None:
        """Makes the folder if need be, and raises `UsageError` if a live run holds it. Acquiring twice is harmless."""
        try:
            for attempt in range(_ATTEMPTS):
                if self._file or self._try_to_acquire():
                    return
                # Two that arrive together may both step back. They return at different times.
                time.sleep(random.SystemRandom().uniform(0, 0.05 * (attempt + 1)))
        except OSError as error:
            raise UsageError(
                f"Cannot write to {self._folder_as_given}: {error.strerror}. Choose another folder."
            ) from None
        raise UsageError(f"Another run is writing to {self._folder_as_given}. Let it finish, or choose another folder.")

    def require_held(self) -> None:
        """Raises if this process was taken for dead, as when it was suspended while another machine resumed its run."""
        try:
            if self._file:
                _renewed_at(self._file)
                return
        except FileNotFoundError:
            pass
        except OSError as error:
            raise TrivetError(f"Cannot write to {self._folder_as_given}: {error.strerror}.") from error
        raise TrivetError(
            f"This run has lost its lock on {self._folder_as_given}, so it writes no more. "
            "The folder was moved or deleted, or another run took it over while this one was suspended."
        )

    def release(self) -> None:
        self._released.set()
        if self._file:
            with contextlib.suppress(OSError):
                self._file.unlink()
        self._file = None

    def _try_to_acquire(self) -> bool:
        self._folder.mkdir(parents=True, exist_ok=True)
        pid = os.getpid()
        own = self._folder / f"{LOCK_PREFIX}-{_this_machine()}-{pid}-{_start_of(pid)}-{os.urandom(4).hex()}"
        own.touch(exist_ok=False)
        self._file, self._released = own, threading.Event()
        alone = False
        try:
            threading.Thread(target=_keep_renewing, args=(own, self._released), daemon=True).start()
            others = [
                each for each in self._folder.iterdir() if each.name.startswith(f"{LOCK_PREFIX}-") and each != own
            ]
            if not any(_is_live(other, own) for other in others):
                for other in others:
                    other.unlink(missing_ok=True)
                alone = True
        finally:
            if not alone:
                self.release()
        return alone


def _keep_renewing(file: Path, released: threading.Event) -> None:
    while not released.wait(HEARTBEAT_SECONDS):
        with contextlib.suppress(OSError):
            os.utime(file)


def _is_live(other: Path, own: Path) -> bool:
    match other.name.split("-"):
        case [_, machine, pid, start, _] if machine and machine == _this_machine() and pid.isdecimal():
            return _start_of(int(pid)) == start
    try:
        return _is_being_renewed(other, now=_renewed_at(own))
    except FileNotFoundError:
        return False


def _is_being_renewed(file: Path, now: float) -> bool:
    """`now` is by the file system's clock. Even an old file is watched for a moment, since clocks can disagree."""
    renewed = _renewed_at(file)
    least = _LEAST_HEARTBEATS_AWAITED * HEARTBEAT_SECONDS
    seconds = max(least, EXPIRY_SECONDS - max(0.0, now - renewed))
    began, explained = time.monotonic(), False
    while (waited := time.monotonic() - began) < seconds:
        time.sleep(HEARTBEAT_SECONDS / 10)
        if _renewed_at(file) != renewed:
            return True
        if waited > least and not explained:
            explained = True
            logging.getLogger("trivet").warning(
                "Waiting %.0f s to be sure that the run which locked %s has ended.", seconds - waited, file.parent
            )
    return False


def _renewed_at(file: Path) -> float:
    with file.open("rb") as opened:  # Opening makes NFS ask its server, where `stat` may answer from a cache.
        return os.fstat(opened.fileno()).st_mtime


def _this_machine() -> str:
    """A hash that processes share only if they can see each other in /proc. Empty where there is none to look in."""
    if sys.platform != "linux":
        return ""
    try:
        view = Path("/proc/sys/kernel/random/boot_id").read_text(), Path("/proc/self/ns/pid").stat().st_ino, os.getuid()
    except OSError:
        return ""
    return hashlib.sha256(repr(view).encode()).hexdigest()[:16]


def _start_of(pid: int) -> str:
    """When the process began, which tells it from a later one with its id. Empty if it has ended."""
    try:
        # The fields of proc_pid_stat(5) from the third on. The second is a name, which may hold anything.
        state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return ""
    return "" if state in (b"Z", b"X") else fields[18].decode()
