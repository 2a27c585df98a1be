"""Keeps what a camera saw, so that it can be drawn later or never."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np

CapturedFrame = dict[str, Any]
"""Copies of the arrays that decide a frame, by their names in MuJoCo."""

_POSES = ("geom_xpos", "geom_xmat", "site_xpos", "site_xmat", "cam_xpos", "cam_xmat", "light_xpos", "light_xdir")
_LOOKS = ("geom_rgba", "site_rgba", "site_size")
_BLANK = np.zeros((1, 1, 3), np.uint8)


class FrameCapture:
    """Stands in for robosuite's render context.

    robosuite draws after a step's physics but before its appliances update, so a flame appears a frame late. Being
    called at those same moments is what makes a deferred frame the very one that the stock loop gives.
    """

    def __init__(self, sim: Any, device_id: int = -1) -> None:
        # The real context does this too, and it moves the solver's starting guess.
        sim.forward()
        sim._render_context_offscreen = self
        self.vopt = mujoco.MjvOption()
        self.frame: CapturedFrame = {}
        self._live = {name: getattr(sim.data._data, name) for name in _POSES}
        self._live |= {name: getattr(sim.model._model, name) for name in _LOOKS}

    def render(self, **view: Any) -> None:
        self.frame = self._copy()

    def retake_cameras_and_lights(self) -> None:
        self.frame |= {name: array.copy() for name, array in self._live.items() if name.startswith(("cam_", "light_"))}

    def read_pixels(self, *size: int, **layers: bool) -> Any:
        return _BLANK

    @contextlib.contextmanager
    def rewound(self) -> Iterator[None]:
        """Puts the frame into the model and its data for a while."""
        present = self._copy()
        self._restore(self.frame)
        try:
            yield
        finally:
            self._restore(present)

    def _copy(self) -> CapturedFrame:
        return {name: array.copy() for name, array in self._live.items()}

    def _restore(self, frame: CapturedFrame) -> None:
        for name, array in frame.items():
            self._live[name][:] = array
