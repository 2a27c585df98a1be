"""Writes a run folder: one run at a time, and each file whole or not at all."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

import filelock

from trivet.contract.errors import TrivetError, UsageError
from trivet.runs.folder import RunFolder
from trivet.runs.recording import EpisodeFiles
from trivet.runs.records import Episode

_LOCK = ".lock"
_PARTIAL = ".partial"


def write_whole(path: Path, data: bytes) -> None:
    """After a crash, a power cut or a full disk, `path` holds either what it held before or all of `data`."""
    partial = path.with_name(f".{path.name}{_PARTIAL}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise TrivetError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


class RunWriter:
    """Refuses a folder that is in use. Nothing is created until `claim`."""

    def __init__(self, folder: RunFolder, *, resume: bool) -> None:
        self.folder, self._resume = folder, resume
        # The system releases this lock when its process dies, so a killed run never blocks its own resumption.
        self._lock = filelock.FileLock(folder.path / _LOCK, thread_local=False)
        self._require_usable()
        if self.resuming:
            _ = folder.manifest  # Another program's manifest.json is refused before a lock is left beside it.
            self.claim()

    @property
    def resuming(self) -> bool:
        return self.folder.manifest_path.exists()

    def claim(self) -> None:
        if self._lock.is_locked:
            return
        try:
            self.folder.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise UsageError(
                f"Another run is writing to {self.folder.path}. Let it finish, or choose another folder."
            ) from None
        except OSError as error:
            raise UsageError(f"Cannot write to {self.folder.path}: {error.strerror}. Choose another folder.") from None
        self._require_usable()  # Another run may have come and gone while this one loaded its policy.

    def close(self) -> None:
        self._lock.release()

    def write_episode(self, episode: Episode, files: EpisodeFiles) -> None:
        for name, data in files["images"].items():
            write_whole(self.folder.images_path(episode.task, episode.index) / Path(name).name, data)
        write_whole(self.folder.series_path(episode.task, episode.index), files["series"])
        # Last, because an episode exists once its record does.
        write_whole(self.folder.episode_path(episode.task, episode.index), files["record"])

    def _require_usable(self) -> None:
        path = self.folder.path
        try:
            names = {each.name for each in path.iterdir() if each.name != _LOCK and each.suffix != _PARTIAL}
        except FileNotFoundError:
            return
        except OSError as error:
            raise UsageError(f"Cannot use {path} as a run folder: {error.strerror}. Choose another.") from None
        # A run whose policy could not be reached leaves a receipt alone.
        is_a_run = self.resuming or names == {self.folder.receipt_path.name}
        if names and not is_a_run:
            raise UsageError(f"{path} is not empty, and is not a run. Choose a new or empty folder.")
        if names and not self._resume:
            raise UsageError(f"{path} already holds a run. Choose a new or empty folder, or add --resume to finish it.")
