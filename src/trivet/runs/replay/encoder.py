"""Frames to an MP4 in memory."""

from __future__ import annotations

import io
from fractions import Fraction

import av
import numpy as np
from numpy.typing import NDArray

Frame = NDArray[np.uint8]


class Encoder:
    """H.264 in yuv420p, which is what every browser plays. One thread, so that the same frames give the same bytes."""

    def __init__(self, height: int, width: int, rate: Fraction, *, title: str = "", **x264: str) -> None:
        self._file = io.BytesIO()
        self._container = av.open(self._file, "w", format="mp4")
        if title:
            self._container.metadata["title"] = title
        options = {"preset": "veryfast", "threads": "1", "x264-params": "cpu-independent=1", **x264}
        self._stream = self._container.add_stream("libx264", rate=rate, options=options)
        self._stream.height, self._stream.width, self._stream.pix_fmt = height, width, "yuv420p"

    def add(self, frame: Frame) -> None:
        self._container.mux(self._stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24")))

    def finish(self) -> bytes:
        self._container.mux(self._stream.encode())
        self._container.close()
        return self._file.getvalue()


def frame_rate(seconds_per_frame: float) -> Fraction:
    return 1 / Fraction(seconds_per_frame).limit_denominator(1000)
