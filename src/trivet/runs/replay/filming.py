"""Films a recorded episode by posing its scene again, without simulating."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import Environment
from trivet.contract.perturbations import as_option
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.jobs import Job
from trivet.runs.planning.plan import Plan
from trivet.runs.replay.encoder import Encoder, Frame, frame_rate
from trivet.runs.replay.resimulation import reset_as_recorded
from trivet.runs.storage.folder import EpisodeFiles, Series, decode_series

_CAPTION_HEIGHT = 24
_FRAMES_AT_ONCE = 32


@dataclass(frozen=True)
class VideoPane:
    camera: str
    height: int
    width: int


@dataclass(frozen=True)
class Film(Job[bytes]):
    """Gives an MP4 that plays in simulated time."""

    files: EpisodeFiles
    renderer: str
    main: VideoPane
    with_robot_cameras: bool
    every_step: bool

    def run(self, context: JobContext) -> bytes:
        plan, episode, main = context.plan, self.files.episode, self.main
        perturbations = plan.simulator_options.perturbations
        options = SimulatorOptions(renderer=self.renderer, perturbations=perturbations, settings=plan.settings)
        environment = context.environment(episode.task, options)
        reset_as_recorded(environment, episode)
        step_seconds = plan.benchmark.contract.step_seconds
        # Ten frames a second show what happened, and fewer keep the longest episodes from costing more than their run.
        stride = 1 if self.every_step else max(1, round(0.1 / step_seconds), math.ceil(episode.steps / 500))
        rows = [*range(0, episode.steps, stride), episode.steps]
        sides = _side_views(plan, main) if self.with_robot_cameras else []
        width = main.width + max((view.width for view in sides), default=0)
        text = f"{episode.task} {episode.index}  |  {episode.reason or 'success'}  |  simulator: {plan.simulator.name}"
        text += f"  |  {as_option(plan.options.perturb)}" * bool(plan.options.perturb)
        caption = _caption(text, width)
        video = Encoder(main.height + _CAPTION_HEIGHT, width, frame_rate(stride * step_seconds), title=text, crf="25")
        for frame in _frames(environment, decode_series(self.files.series), rows, main, sides, width):
            video.add(np.vstack([frame, caption]))
        return video.finish()


def _side_views(plan: Plan, main: VideoPane) -> list[VideoPane]:
    cameras = [each for each in plan.benchmark.contract.cameras if each.name in plan.simulator.film_cameras[1:]]
    height = main.height // max(2, len(cameras))
    return [VideoPane(each.name, height, 2 * round(height * each.shape[1] / each.shape[0] / 2)) for each in cameras]


def _frames(
    environment: Environment,
    series: Series,
    rows: Sequence[int],
    main: VideoPane,
    sides: Sequence[VideoPane],
    width: int,
) -> Iterator[Frame]:
    corners = [(0, 0), *((place * view.height, main.width) for place, view in enumerate(sides))]
    for start in range(0, len(rows), _FRAMES_AT_ONCE):
        batch = rows[start : start + _FRAMES_AT_ONCE]
        frames = np.zeros((len(batch), main.height, width, 3), np.uint8)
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
