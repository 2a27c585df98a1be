"""Takes as long as a large model on a GPU does, and like one leaves the cores free meanwhile."""

import time
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trivet import Observation
from trivet.signatures import ROBOCASA365

CHUNK = 16


class StandIn:
    signature = ROBOCASA365.replace(chunk_size=CHUNK, execution_steps=CHUNK)

    def __init__(self, call_ms: float = 80.0, row_ms: float = 2.0) -> None:
        self._call_ms, self._row_ms = call_ms, row_ms

    def predict(self, observation: Observation) -> NDArray[np.float64]:
        return self.predict_batch([observation])[0]

    def predict_batch(self, observations: Sequence[Observation]) -> NDArray[np.float64]:
        time.sleep((self._call_ms + self._row_ms * len(observations)) / 1000)
        return np.array([_waving(each) for each in observations])


def _waving(observation: Observation) -> NDArray[np.float64]:
    """It moves the hand about, by an amount that a pixel of each camera has a say in."""
    seen = sum(int(image[128, 128, 0]) for image in observation.sensors.values())
    chunk = np.zeros((CHUNK, 12))
    chunk[:, :3] = (0.2 + seen / 10_000) * np.sin(observation.time * np.array([1.0, 1.7, 2.3]))
    chunk[:, 6] = -1
    return chunk
