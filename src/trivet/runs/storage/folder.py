"""Reads a run folder. Needs no simulator."""

from __future__ import annotations

import functools
import hashlib
import io
import json
import os
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from trivet.contract.errors import TrivetError, UsageError, missing_extra, unknown_name
from trivet.contract.perturbations import as_option
from trivet.contract.text import printable_line
from trivet.runs.storage.records import (
    FORMAT_VERSION,
    BranchOrigin,
    Episode,
    Manifest,
    Receipt,
    Record,
    Status,
    checksum,
)

if TYPE_CHECKING:
    import pandas

Series = dict[str, NDArray[Any]]
STUDY_FILE = "study.json"
SomeRecord = TypeVar("SomeRecord", bound=Record)


class DamagedRunError(TrivetError):
    """A file of a run folder is missing, cut short or changed."""


@dataclass(frozen=True)
class EpisodeFiles:
    """The contents of one episode's files, which can be sent to or from a worker on another machine."""

    record: bytes
    series: bytes
    images: dict[str, bytes] = field(default_factory=dict)

    @property
    def episode(self) -> Episode:
        return Episode.model_validate_json(self.record)


@dataclass(frozen=True)
class LeadIn:
    """A recorded episode, of which the first `origin.step` actions are to be played again."""

    files: EpisodeFiles
    origin: BranchOrigin


class RunFolder:
    """A run's records. Episodes are read when asked for, so a run of any size opens at once."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.manifest_path = self.path / "manifest.json"
        self.receipt_path = self.path / "receipt.json"
        self.source_path = self.path / "source.zip"
        self.report_path = self.path / "report.html"

    def __repr__(self) -> str:
        return f"RunFolder({str(self.path)!r})"

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    @functools.cached_property
    def manifest(self) -> Manifest:
        if not self.manifest_path.is_file():
            if (self.path / STUDY_FILE).is_file():
                raise UsageError(f"{self.path} is a study. Give one of the runs in it, or the study alone.")
            lack = "it has no manifest.json" if self.path.is_dir() else "there is no such folder"
            raise UsageError(f"{self.path} is not a run: {lack}. Give a folder that `trivet run` wrote.")
        fields = read_json(self.manifest_path)
        version = fields.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise UsageError(
                f"{self.path} has format {version}, and this Trivet reads up to {FORMAT_VERSION}. Upgrade Trivet."
            )
        return as_record(Manifest, fields, self.manifest_path)

    @property
    def receipt(self) -> Receipt:
        """As it is on disk now. A run that was killed before its first receipt is incomplete."""
        if not self.receipt_path.exists():
            return Receipt(status=Status.INCOMPLETE)
        return as_record(Receipt, read_json(self.receipt_path), self.receipt_path)

    def episode_path(self, task: str, index: int) -> Path:
        return self.path / f"episodes/{task}/{index:04d}.json"

    def series_path(self, task: str, index: int) -> Path:
        return self.episode_path(task, index).with_suffix(".npz")

    def video_path(self, task: str, index: int) -> Path:
        return self.path / "videos" / task / f"{index:04d}.mp4"

    def images_path(self, task: str, index: int) -> Path:
        return self.path / "images" / task / f"{index:04d}"

    def indices(self, task: str) -> Iterator[int]:
        """Of the task's planned episodes that have been written, in order."""
        return (index for index in range(self.manifest.count) if self.episode_path(task, index).exists())

    def episode(self, task: str, index: int) -> Episode:
        path = self.episode_path(task, index)
        return as_record(Episode, read_json(path), path)

    def episodes(self, task: str | None = None) -> Iterator[Episode]:
        """Those written so far, by task in the manifest's order, then by index."""
        for name in [task] if task else [planned.name for planned in self.manifest.tasks]:
            for index in self.indices(name):
                yield self.episode(name, index)

    def episode_rows(self) -> Iterator[dict[str, Any]]:
        """The episodes as the rows of a table."""
        manifest = self.manifest
        task_sets = {task.name: task.task_set for task in manifest.tasks}
        for episode in self.episodes():
            yield {
                "task_set": task_sets.get(episode.task),
                **episode.model_dump(include={"task", "split", "seed", "index"}),
                "perturbations": as_option(manifest.perturbations),
                "success": episode.succeeded,
                "strict": episode.measurements.get("strict"),
                **episode.model_dump(mode="json", include={"outcome", "reason", "ending", "steps", "progress"}),
                **episode.model_dump(include={"instruction", "start_hash", "base_hash"}),
            }

    def to_frame(self) -> pandas.DataFrame:
        """A row for each episode, as a pandas table. It needs the `paper` extra."""
        return data_frame(self.episode_rows())

    def series(self, task: str, index: int, names: Collection[str] | None = None) -> Series:
        """All the arrays, or those of `names` that there are.

        `actions` has a row for each step. The simulator's arrays have one more, for the start.
        """
        path = self.series_path(task, index)
        try:
            return decode_series(read_bytes(path), names)
        except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise DamagedRunError(f"{path} is cut short or is not an archive of numbers ({error}).") from error

    def episode_files(self, task: str, index: int) -> EpisodeFiles:
        """Without its images."""
        return EpisodeFiles(read_bytes(self.episode_path(task, index)), read_bytes(self.series_path(task, index)))

    def require_episode(self, task: str, index: int) -> Episode:
        """One that a user has named. Raises `UsageError` if there is none, and otherwise as `intact_episode` does."""
        names = [each.name for each in self.manifest.tasks]
        if task not in names:
            raise unknown_name("task", task, names)
        if index < 0 or not self.episode_path(task, index).exists():
            recorded = list(self.indices(task))
            has = f"{len(recorded)}, from {recorded[0]} to {recorded[-1]}" if recorded else "none"
            raise UsageError(f"{self.path} has no episode {index} of {task}. It has {has}.")
        return self.intact_episode(task, index)

    def lead_in(self, task: str, index: int, step: int) -> LeadIn:
        origin = BranchOrigin(
            run=printable_line(self.path.resolve().name),
            manifest_sha256=file_sha256(self.manifest_path),
            index=index,
            scene_index=self.intact_episode(task, index).scene.index,
            step=step,
        )
        return LeadIn(self.episode_files(task, index), origin)

    def intact_episode(self, task: str, index: int) -> Episode:
        """The episode, once its checksum, its place in the run and the hashes of its other files have been checked."""
        path = self.episode_path(task, index)
        fields = read_json(path)
        episode = as_record(Episode, fields, path)
        if checksum(fields) != episode.sha256:
            raise DamagedRunError(f"{path} was edited: it does not match its own checksum.")
        place = (task, index, self.manifest.split, self.manifest.seed)
        if (episode.task, episode.index, episode.split, episode.seed) != place:
            raise DamagedRunError(
                f"{path} is a duplicate of another episode: it holds {episode.task} {episode.index} "
                f"of split {episode.split} and seed {episode.seed}."
            )
        images = {self.images_path(task, index) / Path(name).name: sha256 for name, sha256 in episode.images.items()}
        for file, sha256 in {self.series_path(task, index): episode.series_sha256, **images}.items():
            if file_sha256(file) != sha256:
                raise DamagedRunError(f"{file} is truncated or changed: it does not match the hash in {path.name}.")
        return episode

    def task_sha256(self, task: str) -> str:
        digest = hashlib.sha256()
        for index in self.indices(task):
            digest.update(read_bytes(self.episode_path(task, index)))
        return digest.hexdigest()


def open_run(path: str | os.PathLike[str]) -> RunFolder:
    """Open a run that has been recorded, finished or not.

    Args:
        path: A folder that `trivet run` wrote.

    Example:
        run = trivet.open_run("runs/a")
        print(run.receipt.status, run.to_frame().groupby("task").success.mean())
    """
    folder = RunFolder(Path(path).expanduser())
    _ = folder.manifest  # Anything but a run is refused now.
    return folder


def data_frame(rows: Iterable[dict[str, Any]]) -> pandas.DataFrame:
    try:
        import pandas
    except ModuleNotFoundError:
        raise missing_extra("to_frame", "paper") from None
    return pandas.DataFrame(rows)


def encode_series(series: Series, after: bytes = b"") -> bytes:
    """As `numpy.savez_compressed` does. `after` is an archive to add to, which is not compressed again."""
    archive = io.BytesIO(after)
    with zipfile.ZipFile(archive, "a", zipfile.ZIP_DEFLATED) as zipped:
        for name, values in series.items():
            with zipped.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, np.asanyarray(values))
    return archive.getvalue()


def decode_series(data: bytes, names: Collection[str] | None = None) -> Series:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        return {name: archive[name] for name in archive if names is None or name in names}


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError as error:
        raise DamagedRunError(f"{path} is missing.") from error
    except OSError as error:
        raise DamagedRunError(f"{path} cannot be read: {error.strerror}.") from error


def file_sha256(path: Path) -> str:
    return hashlib.sha256(read_bytes(path)).hexdigest()


def read_json(path: Path) -> dict[str, Any]:
    try:
        fields = json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise DamagedRunError(f"{path} is truncated or is not JSON ({error}).") from error
    if not isinstance(fields, dict):
        raise DamagedRunError(f"{path} should hold a JSON object.")
    return fields


def as_record(model: type[SomeRecord], fields: dict[str, Any], path: Path) -> SomeRecord:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise DamagedRunError(f"{path} is not as Trivet wrote it. {place}: {first['msg']}.") from error
