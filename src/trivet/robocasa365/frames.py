"""The three cameras' images in one episode, drawn only when they are wanted."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from trivet.contract.benchmark import SimulatorOptions
from trivet.render.png import png_bytes
from trivet.robocasa365.contract import CONTRACT, IMAGE_SIZE

Frame = NDArray[np.uint8]
Draw = Callable[[Sequence[str], int, int], Sequence[Frame]]
"""Takes the cameras' names, a height and a width."""


class Frames:
    def __init__(self, options: SimulatorOptions, draw: Draw) -> None:
        self._options, self._draw = options, draw
        self._step = -1
        self._drawn: dict[str, Frame] = {}
        self.recorded: dict[str, bytes] = {}
        """PNG files by name, if images are recorded."""

    def advance(self) -> None:
        """Call at the start of the episode, and after each step."""
        self._step += 1
        self._drawn = {}
        if self._options.sensors:
            self.of([camera.name for camera in CONTRACT.cameras])

    def of(self, cameras: Collection[str]) -> dict[str, Frame]:
        """The present images, for the caller to keep."""
        if names := [name for name in cameras if name not in self._drawn]:
            for name, frame in zip(names, self._draw(names, IMAGE_SIZE, IMAGE_SIZE), strict=True):
                self._drawn[name] = frame
                if self._options.record_images:
                    self.recorded[f"{name}_{self._step:05d}.png"] = png_bytes(frame)
        return {name: self._drawn[name].copy() for name in cameras}
