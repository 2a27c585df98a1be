"""Writes the files of a LeRobot v3.0 dataset, one episode at a time."""

from __future__ import annotations

import io
import json
from collections import defaultdict
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from trivet.contract.conventions import Prompt
from trivet.integrations.lerobot.features import SCALARS, SUBTASK, features
from trivet.policies.lerobot.form import ACTION, IMAGES, STATE, Conventions
from trivet.runs.replay.demonstrations import DemonstrationFiles
from trivet.runs.storage.folder import decode_series
from trivet.runs.storage.records import Episode

FILES_PER_CHUNK = 1000
DATA_FILE_MB, VIDEO_FILE_MB = 100, 200
_NUMBERED = "chunk-{chunk_index:03d}/file-{file_index:03d}"


class DatasetWriter:
    """`close` it in any case. The dataset is whole once `finish` has also been called."""

    def __init__(self, root: Path, conventions: Conventions, robot: str, fps: int) -> None:
        self._root, self._conventions, self._robot, self._fps = root, conventions, robot, fps
        self._cameras = {IMAGES + camera.name: camera.name for camera in conventions.signature.cameras}
        self._features = features(conventions.signature, fps)
        self._data = _DataFiles(root / "data", DATA_FILE_MB)
        self._videos = {key: _VideoFiles(root / "videos" / key, VIDEO_FILE_MB, self._fps) for key in self._cameras}
        self._instructions: dict[str, int] = {}
        self._episodes: list[dict[str, Any]] = []
        self._values: dict[str, list[NDArray[Any]]] = defaultdict(list)
        self.frames = 0

    def add(self, files: DemonstrationFiles, subtasks: list[str]) -> None:
        episode, length = files.episode, len(subtasks)
        says_name = self._conventions.signature.prompt is Prompt.TASK_NAME
        instruction = episode.task if says_name else episode.instruction or episode.task
        series, pixels = decode_series(files.series), decode_series(files.pixels)
        columns = {key: series[name] for key, name in ((STATE, "states"), (ACTION, "actions")) if key in self._features}
        columns |= self._scalars(episode, self._instructions.setdefault(instruction, len(self._instructions)))
        row = {
            "episode_index": len(self._episodes),
            "tasks": [instruction],
            "length": length,
            "dataset_from_index": self.frames,
            "dataset_to_index": self.frames + length,
            "meta/episodes/chunk_index": 0,
            "meta/episodes/file_index": 0,
        }
        row |= _under("data", self._data.append(columns | {SUBTASK: np.array(subtasks)}))
        for key, camera in self._cameras.items():
            row |= _under(f"videos/{key}", self._videos[key].append(files.videos[camera]))
        for key, values in (columns | {key: pixels[camera] for key, camera in self._cameras.items()}).items():
            self._values[key].append(values)
            row |= _under(f"stats/{key}", self._statistics(key, values, length))
        self._episodes.append(row)
        self.frames += length

    def close(self) -> None:
        for files in (self._data, *self._videos.values()):
            files.close()

    def finish(self, provenance: dict[str, Any]) -> None:
        meta = self._root / "meta"
        (meta / "episodes/chunk-000").mkdir(parents=True)
        pq.write_table(pa.Table.from_pylist(self._episodes), meta / "episodes/chunk-000/file-000.parquet")
        instructions = pd.Index(list(self._instructions), name="task")
        pd.DataFrame({"task_index": range(len(instructions))}, instructions).to_parquet(meta / "tasks.parquet")
        stats = {key: self._statistics(key, np.concatenate(parts), self.frames) for key, parts in self._values.items()}
        stats[self._conventions.as_name()] = self._statistics("", np.zeros(self.frames), self.frames)
        info = {
            "codebase_version": "v3.0",
            "robot_type": self._robot,
            "fps": self._fps,
            "total_episodes": len(self._episodes),
            "total_frames": self.frames,
            "total_tasks": len(instructions),
            "splits": {"train": f"0:{len(self._episodes)}"},
            "chunks_size": FILES_PER_CHUNK,
            "data_files_size_in_mb": DATA_FILE_MB,
            "video_files_size_in_mb": VIDEO_FILE_MB,
            "data_path": f"data/{_NUMBERED}.parquet",
            "video_path": f"videos/{{video_key}}/{_NUMBERED}.mp4" if self._videos else None,
            "features": self._features,
        }
        signature = self._conventions.signature.model_dump(mode="json")
        for name, content in {"info": info, "stats": stats, "trivet": provenance, "signature": signature}.items():
            (meta / f"{name}.json").write_text(json.dumps(content, indent=2) + "\n")

    def _scalars(self, episode: Episode, task_index: int) -> dict[str, NDArray[Any]]:
        frames = np.arange(episode.steps - episode.first_own_step)
        is_last = frames == frames[-1]
        scalars = {
            "next.reward": is_last & episode.succeeded,
            "next.done": is_last,
            "intervention": np.full(len(frames), episode.origin is not None),
            "timestamp": frames / self._fps,
            "frame_index": frames,
            "episode_index": np.full_like(frames, len(self._episodes)),
            "index": self.frames + frames,
            "task_index": np.full_like(frames, task_index),
        }
        return {key: scalars[key].astype(dtype) for key, dtype in SCALARS.items()}

    def _statistics(self, key: str, samples: NDArray[Any], frames: int) -> dict[str, list[Any]]:
        """For each column. LeRobot wants those of a video by colour, from 0 to 1, in the shape (3, 1, 1)."""
        values = samples[..., None, None] / 255 if key in self._videos else samples.reshape(frames, -1).astype(float)
        found = {"min": values.min(0), "max": values.max(0), "mean": values.mean(0), "std": values.std(0)}
        percents = (1, 10, 50, 90, 99)
        found |= {f"q{p:02d}": each for p, each in zip(percents, np.percentile(values, percents, 0), strict=True)}
        return {name: each.tolist() for name, each in found.items()} | {"count": [frames]}


class _NumberedFiles:
    """Episodes end to end, in a new file whenever one has reached its size."""

    def __init__(self, folder: Path, megabytes: float) -> None:
        self._folder, self._limit = folder, megabytes * 2**20
        self._number, self._bytes = -1, 0
        self._file: Any = None

    def _make_room(self, size: int) -> dict[str, Any]:
        """Returns where the next episode goes."""
        if self._bytes + size > self._limit:
            self.close()
        if self._file is None:
            self._number, self._bytes = self._number + 1, 0
        self._bytes += size
        return dict(zip(("chunk_index", "file_index"), divmod(self._number, FILES_PER_CHUNK), strict=True))

    def _path(self, place: dict[str, Any], suffix: str) -> Path:
        path = self._folder / (_NUMBERED.format(**place) + suffix)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def close(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            file.close()


class _DataFiles(_NumberedFiles):
    def append(self, columns: dict[str, NDArray[Any]]) -> dict[str, Any]:
        table = pa.table({key: _arrow(values) for key, values in columns.items()})
        place = self._make_room(table.nbytes)
        if self._file is None:
            self._file = pq.ParquetWriter(self._path(place, ".parquet"), table.schema)
        self._file.write_table(table)
        return place


class _VideoFiles(_NumberedFiles):
    def __init__(self, folder: Path, megabytes: float, fps: int) -> None:
        super().__init__(folder, megabytes)
        self._fps, self._frames = fps, 0

    def append(self, video: bytes) -> dict[str, Any]:
        """Copies the packets without encoding them again. Each is one frame, and they come in order."""
        place = self._make_room(len(video))
        with av.open(io.BytesIO(video), "r") as episode:
            if self._file is None:
                self._file, self._frames = av.open(self._path(place, ".mp4"), "w"), 0
                self._file.add_stream_from_template(episode.streams.video[0])
            first = self._frames
            for packet in episode.demux():
                if packet.size:
                    packet.stream, packet.time_base = self._file.streams[0], Fraction(1, self._fps)
                    packet.pts, packet.dts, packet.duration = self._frames, self._frames, 1
                    self._file.mux(packet)
                    self._frames += 1
        return place | {"from_timestamp": first / self._fps, "to_timestamp": self._frames / self._fps}


def _arrow(values: NDArray[Any]) -> pa.Array:
    """LeRobot reads a column of width 1 as plain numbers, and a wider one as lists."""
    flat = pa.array(values.ravel())
    return flat if values.size == len(values) else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def _under(prefix: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {f"{prefix}/{name}": value for name, value in fields.items()}
