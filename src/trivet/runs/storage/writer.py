"""Writes a run folder: one run at a time, and each file whole or not at all."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from trivet.contract.errors import TrivetError, UsageError
from trivet.runs.storage.folder import EpisodeFiles, RunFolder
from trivet.runs.storage.lock import LOCK_PREFIX, FolderLock
from trivet.runs.storage.records import Episode

_PARTIAL = ".partial"


def write_whole(path: Path, data: bytes) -> None:
    """After a crash, a power cut or a full disk, `path` holds either what it held before or all of `data`.

    Of several processes that write one path at once, the last to finish wins.
    """
    partial = path.with_name(f".{os.urandom(8).hex()}{_PARTIAL}")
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
    """Refuses a folder that is in use. No file of a run is made or removed until `claim`.

    A run that ended before its first episode has nothing worth keeping, so its folder counts as empty.
    """

    def __init__(self, folder: RunFolder, *, resume: bool) -> None:
        self.folder, self._resume = folder, resume
        self._lock = FolderLock(folder.path)
        self._claimed = False
        self.resuming = False
        """Whether the folder holds an earlier run to finish."""
        if self._inspect():  # A live run is then found now, not after the policy has loaded.
            self._lock.acquire()

    def claim(self) -> None:
        """Locks the folder, and clears what earlier runs left there for nothing."""
        if self._claimed:
            return
        self._lock.acquire()
        self._inspect()  # Another run may have come and gone while this one loaded its policy.
        leftovers = list(self.folder.path.rglob(f".*{_PARTIAL}"))
        if not self.resuming:
            # The manifest goes last, because it shows the others to be Trivet's.
            leftovers += [self.folder.source_path, self.folder.receipt_path, self.folder.manifest_path]
        try:
            for path in leftovers:
                path.unlink(missing_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot clear {error.filename}: {error.strerror}. Choose another folder.") from None
        self._claimed = True

    def close(self) -> None:
        self._lock.release()

    def write(self, path: Path, data: bytes) -> None:
        """Writes one of the run's files whole, unless another run has taken the folder over."""
        self._lock.require_held()
        write_whole(path, data)

    def write_episode(self, episode: Episode, files: EpisodeFiles) -> None:
        for name, data in files.images.items():
            self.write(self.folder.images_path(episode.task, episode.index) / Path(name).name, data)
        self.write(self.folder.series_path(episode.task, episode.index), files.series)
        # Last, because an episode exists once its record does.
        self.write(self.folder.episode_path(episode.task, episode.index), files.record)

    def _inspect(self) -> bool:
        """Refuses a folder that this run may not use, sets `resuming`, and returns whether a run has been there."""
        found = RunFolder(self.folder.path)  # `self.folder` would remember a manifest that is about to be cleared.
        path = found.path
        files = lasting_files(path)
        self.resuming = bool(files) and not is_a_run_without_episodes(found)
        if self.resuming:
            if found.manifest_path not in files:
                raise UsageError(f"{path} is not empty, and is not a run. Choose a new or empty folder.")
            if not self._resume:
                raise UsageError(
                    f"{path} already holds a run. Choose a new or empty folder, or add --resume to finish it."
                )
            _ = found.manifest  # Another program's manifest.json is refused before anything is put beside it.
        return bool(files)


def lasting_files(folder: Path) -> set[Path]:
    """What is directly in a folder that is to be written to, but for locks and the remains of interrupted writes."""
    try:
        return {each for each in folder.iterdir() if not each.name.startswith(LOCK_PREFIX) and each.suffix != _PARTIAL}
    except FileNotFoundError:
        return set()
    except OSError as error:
        raise UsageError(f"Cannot use {folder} as a run folder: {error.strerror}. Choose another.") from None


def is_a_run_without_episodes(folder: RunFolder) -> bool:
    """Its files are deleted, so each must be shown to be Trivet's."""
    files = lasting_files(folder.path)
    own = {folder.receipt_path}  # A run whose policy could not be loaded leaves this alone.
    try:
        if folder.manifest_path in files:
            _ = folder.manifest
            own |= {folder.manifest_path, folder.source_path}
        if folder.receipt_path in files and (folder.receipt.episodes or not folder.receipt.benchmark):
            return False
    except TrivetError:
        return False
    return files <= own
