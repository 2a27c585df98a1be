"""Writes TensorBoard's event files."""

from __future__ import annotations

import io
import itertools
import secrets
import time
from collections.abc import Mapping
from pathlib import Path

import av
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event
from tensorboardX.proto.summary_pb2 import Summary

_MOST_FRAMES = 100


class TensorBoardLog:
    """Each sitting adds a file to the folder, and TensorBoard shows a folder's files as one run."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        # `SummaryWriter` writes from a thread of its own, and waits for ever once that has died of a full disk.
        # TensorBoard reads the files in the order of their names, which otherwise have only the second.
        self._file = EventsWriter(str(folder.absolute() / "events"), f".{time.time_ns()}.{secrets.token_hex(4)}")

    def write(self, axis: str, step: int, scalars: Mapping[str, float], videos: Mapping[str, Path]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        values += [Summary.Value(tag=tag, image=_as_gif(path)) for tag, path in videos.items()]
        self._file.write_event(Event(wall_time=time.time(), step=step, summary=Summary(value=values)))
        self._file.flush()

    def close(self) -> None:
        self._file.close()


def _as_gif(path: Path) -> Summary.Image:
    """That is the only moving picture that TensorBoard shows. It is half as wide, with fewer frames if it is long."""
    with av.open(path) as video:
        stream = video.streams.video[0]
        stride, frame_ms = stream.frames // _MOST_FRAMES + 1, 1000 / float(stream.average_rate or 10)
        first, *rest = (frame.to_image().reduce(2) for frame in itertools.islice(video.decode(stream), 0, None, stride))
    gif = io.BytesIO()
    first.save(gif, "GIF", save_all=True, append_images=rest, duration=stride * frame_ms, loop=0)
    return Summary.Image(height=first.height, width=first.width, colorspace=3, encoded_image_string=gif.getvalue())
