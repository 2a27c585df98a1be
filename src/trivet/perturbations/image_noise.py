"""Blurs a camera's colour image and adds noise to it."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from trivet.contract.perturbations import Factor, Perturbations

_ROWS_FOR_BLUR = 256
"""A blur's radius is given for an image of this height."""


def with_image_noise(
    rgb: NDArray[np.uint8], perturbations: Perturbations, camera: str, frame: int
) -> NDArray[np.uint8]:
    """Unchanged without that factor. A frame's noise is the same whichever other frames were drawn."""
    if Factor.IMAGE_NOISE not in perturbations:
        return rgb
    rng, size = perturbations.generator(Factor.IMAGE_NOISE, camera, frame), perturbations.size(Factor.IMAGE_NOISE)
    blurred = Image.fromarray(rgb).filter(ImageFilter.GaussianBlur(size["blur"] * len(rgb) / _ROWS_FOR_BLUR))
    noisy = np.asarray(blurred) + size["deviation"] * rng.standard_normal(rgb.shape, np.float32)
    return np.asarray(np.rint(noisy).clip(0, 255), np.uint8)
