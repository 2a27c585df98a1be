"""Shows any array that a policy is given as an image."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

TILE_PIXELS = 128
_CHANNELS = (1, 3, 4)


def newest_frame(sensor: Any) -> NDArray[Any] | None:
    """A view with its channels last, whatever its layout or history. None for what is no image."""
    if not isinstance(sensor, np.ndarray) or sensor.ndim < 2 or not sensor.size or sensor.dtype.kind not in "biuf":
        return None
    if sensor.ndim > 2 and sensor.shape[-1] in _CHANNELS:
        frames = sensor
    elif sensor.ndim > 2 and sensor.shape[-3] in _CHANNELS:
        frames = np.moveaxis(sensor, -3, -1)
    else:
        frames = sensor[..., None]
    newest: NDArray[Any] = frames[(-1,) * (frames.ndim - 3)]
    return newest[..., :3]


def as_picture(frame: NDArray[Any]) -> NDArray[np.uint8]:
    """Nothing is turned or reordered, so a flip or swapped colours show. Only the range is fitted to 0 to 255."""
    if frame.dtype != np.uint8:
        values = np.nan_to_num(frame.astype(np.float32), posinf=0, neginf=0)
        low, high = min(float(values.min()), 0.0), max(float(values.max()), 1.0)
        frame = np.rint((values - low) * (255 / (high - low))).astype(np.uint8)
    return np.ascontiguousarray(np.broadcast_to(frame, (*frame.shape[:2], 3)))


def contact_sheet(rows: Sequence[Sequence[NDArray[Any]]]) -> bytes:
    """A WebP file, with each frame fitted into a square of `TILE_PIXELS`."""
    sheet = Image.new("RGB", (TILE_PIXELS * max(map(len, rows)), TILE_PIXELS * len(rows)))
    for row, frames in enumerate(rows):
        for column, frame in enumerate(frames):
            picture = Image.fromarray(as_picture(frame))
            width, height = (max(side * TILE_PIXELS // max(picture.size), 1) for side in picture.size)
            corner = column * TILE_PIXELS + (TILE_PIXELS - width) // 2, row * TILE_PIXELS + (TILE_PIXELS - height) // 2
            sheet.paste(picture.resize((width, height), Image.Resampling.BOX), corner)
    file = io.BytesIO()
    sheet.save(file, "WEBP", quality=65, method=1)
    return file.getvalue()
