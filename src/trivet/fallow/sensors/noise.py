"""What a real RGB-D camera would do to a perfect picture. Every figure is an estimate."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from trivet.compiled import kernel
from trivet.fallow.physics.estimates import estimate

EXPOSURE_SPREAD = estimate("camera", "exposure_spread", 0.05, "1", "Each frame's gain is within this of 1")
READ_NOISE = estimate("camera", "read_noise", 1, "1", "The standard deviation in the dark, in levels out of 255")
SHOT_NOISE = estimate("camera", "shot_noise", 0.02, "1", "The variance that each level of brightness adds")
BLEND_SHARE = estimate("camera", "previous_frame_share", 0.1, "1", "Of the previous exposure in each colour image")
DEPTH_NOISE_M = estimate("camera", "depth_noise", 0.002, "m", "The standard deviation of each pixel's depth")
DEPTH_STEP_M = estimate("camera", "depth_step", 0.001, "m", "Depth is rounded to this")
NEAREST_M = estimate("camera", "nearest_depth", 0.07, "m", "Anything nearer has no depth")
FARTHEST_M = estimate("camera", "farthest_depth", 3, "m", "Anything farther has no depth")
REFLECTIVE_SPECULAR = estimate("camera", "reflective_specular", 0.65, "1", "Shinier materials leave holes in depth")
HOLE_SHARE = estimate("camera", "reflective_hole_share", 0.35, "1", "Of the pixels of a reflective surface")
DROP_SHARE = estimate("camera", "dropped_frame_share", 0.02, "1", "Of frames, which are never delivered")

# Looking a random 12-bit number up among the normal quantiles is five times quicker than drawing a normal deviate.
_QUANTILES = np.array([NormalDist().inv_cdf((rank + 0.5) / 4096) for rank in range(4096)], dtype=np.float32)


def expose(rgb: NDArray[np.uint8], previous_rgb: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
    """Blend two perfect pictures, then apply the frame's gain and noise."""
    gain = 1 + rng.uniform(-EXPOSURE_SPREAD, EXPOSURE_SPREAD)
    return _expose(rgb.ravel(), previous_rgb.ravel(), gain, _draw(rng, rgb.size), _QUANTILES).reshape(rgb.shape)


def measure_depth(
    depth_m: NDArray[np.float32], reflective: NDArray[np.bool_], rng: np.random.Generator
) -> NDArray[np.float32]:
    """Zero where there is no reading."""
    noisy = depth_m + np.float32(DEPTH_NOISE_M) * _QUANTILES.take(_draw(rng, depth_m.size) >> 4).reshape(depth_m.shape)
    rounded = np.rint(noisy / np.float32(DEPTH_STEP_M)) * np.float32(DEPTH_STEP_M)
    holes = reflective & (_draw(rng, depth_m.size).reshape(depth_m.shape) < int(HOLE_SHARE * 2**16))
    rounded[holes | (rounded < NEAREST_M) | (rounded > FARTHEST_M)] = 0
    return rounded


def _draw(rng: np.random.Generator, count: int) -> NDArray[np.uint16]:
    return rng.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count]


@kernel()
def _expose(
    levels: NDArray[np.uint8],
    previous: NDArray[np.uint8],
    gain: float,
    draws: NDArray[np.uint16],
    quantiles: NDArray[np.float32],
) -> NDArray[np.uint8]:
    exposed = np.empty_like(levels)
    now, before = np.float32(gain * (1 - BLEND_SHARE)), np.float32(gain * BLEND_SHARE)
    for index in range(len(levels)):
        level = now * np.float32(levels[index]) + before * np.float32(previous[index])
        deviation = math.sqrt(np.float32(READ_NOISE**2) + np.float32(SHOT_NOISE) * level)
        noisy = level + deviation * quantiles[draws[index] >> 4] + np.float32(0.5)
        exposed[index] = min(max(int(noisy), 0), 255)
    return exposed
