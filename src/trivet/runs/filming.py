"""Films a recorded episode by posing its scene again, without simulating."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from trivet.contract.environment import Environment
from trivet.contract.errors import TrivetError
from trivet.runs.folder import Series
from trivet.runs.plan import Plan
from trivet.runs.records import Episode

_CAPTION_HEIGHT = 24
_FRAMES_AT_ONCE = 32

Frame = NDArray[np.uint8]


@dataclass(frozen=True)
class View:
    camera: str
    height: int
    width: int


def film(
    plan: Plan,
    environment: Environment,
    episode: Episode,
    series: Series,
    camera: str,
    height: int,
    width: int,
    with_robot_cameras: bool,
    every_step: bool,
) -> bytes:
    """An MP4 that plays in simulated time."""
    environment.reset(episode.id)
    if environment.evidence().start_hash != episode.start_hash:
        raise TrivetError(
            f"The scene of {episode.task} {episode.index} is not the recorded one here, so a video would mislead. "
            "Use the package versions in the run's manifest."
        )
    step_seconds = plan.benchmark.contract.step_seconds
    # Ten frames a second show what happened, and fewer keep the longest episodes from costing more than their run.
    stride = 1 if every_step else max(1, round(0.1 / step_seconds), math.ceil(episode.steps / 500))
    rows = [*range(0, episode.steps, stride), episode.steps]
    main = View(camera, height, width)
    frames = _frames(environment, series, rows, main, _side_views(plan, main) if with_robot_cameras else [])
    caption = f"{episode.task} {episode.index}  |  {episode.reason or 'success'}  |  simulator: {plan.simulator.name}"
    return _encode(frames, 1 / Fraction(stride * step_seconds).limit_denominator(1000), caption)


def _side_views(plan: Plan, main: View) -> list[View]:
    cameras = [each for each in plan.benchmark.contract.cameras if each.name in plan.simulator.film_cameras[1:]]
    height = main.height // max(2, len(cameras))
    return [View(each.name, height, 2 * round(height * each.shape[1] / each.shape[0] / 2)) for each in cameras]


def _frames(
    environment: Environment, series: Series, rows: Sequence[int], main: View, sides: Sequence[View]
) -> Iterator[Frame]:
    width = main.width + max((view.width for view in sides), default=0)
    corners = [(0, 0), *((place * view.height, main.width) for place, view in enumerate(sides))]
    for start in range(0, len(rows), _FRAMES_AT_ONCE):
        batch = rows[start : start + _FRAMES_AT_ONCE]
        frames = np.zeros((len(batch), main.height + _CAPTION_HEIGHT, width, 3), np.uint8)
        for view, (top, left) in zip([main, *sides], corners, strict=True):
            images = environment.film(series, view.camera, view.height, view.width, batch)
            for frame, image in zip(frames, images, strict=True):
                frame[top : top + view.height, left : left + view.width] = image
        yield from frames


def _caption(text: str, width: int) -> Frame:
    strip = Image.new("RGB", (width, _CAPTION_HEIGHT), (24, 24, 24))
    font = ImageFont.load_default(size=13)
    ImageDraw.Draw(strip).text((8, _CAPTION_HEIGHT // 2), text, fill=(235, 235, 235), font=font, anchor="lm")
    return np.asarray(strip)


def _encode(frames: Iterator[Frame], rate: Fraction, caption: str) -> bytes:
    """H.264 in yuv420p, which is what every browser plays."""
    video = io.BytesIO()
    with av.open(video, "w", format="mp4") as container:
        container.metadata["title"] = caption
        stream = container.add_stream("libx264", rate=rate, options={"preset": "veryfast", "crf": "23", "threads": "1"})
        stream.pix_fmt = "yuv420p"
        strip = None
        for frame in frames:
            if strip is None:
                stream.height, stream.width = frame.shape[:2]
                strip = _caption(caption, stream.width)
            frame[-_CAPTION_HEIGHT:] = strip
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    return video.getvalue()
