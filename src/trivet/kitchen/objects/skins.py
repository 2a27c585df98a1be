"""Small coloured patterns for peel, crust, meat and wicker."""

from __future__ import annotations

import functools

import numpy as np

from trivet.kitchen.geometry.materials import WHITE, Material, Rgb, Texture
from trivet.kitchen.geometry.textures import Field, Pixels, noise

_V, _U = (np.mgrid[:64, :64] + 0.5) / 64


@functools.cache
def _cover(pattern: str) -> Field:
    """How much of the second colour shows. On a body of revolution, u runs round it and v from end to end."""
    rng = np.random.default_rng(0)
    row, v = np.divmod(4 * _V, 1)
    u = (4 * _U + row % 2 / 2) % 1
    patterns = {
        "mottled": lambda: 0.4 + 0.3 * noise(rng, 2, 2, 3)[::4, ::4],
        "speckled": lambda: noise(rng, 14, 14, 4)[::4, ::4] - 0.6,
        "streaked": lambda: 0.35 + 0.35 * noise(rng, 12, 0.7, 3)[::4, ::4],
        "ringed": lambda: 0.2 + 0.4 * noise(rng, 1.5, 14, 3)[::4, ::4],
        "marbled": lambda: 1 - 6 * np.abs(noise(rng, 1.2, 2.5, 3)[::4, ::4]),
        "dotted": lambda: 3 - 12 * np.hypot(u - 0.5, v - 0.5),
        "woven": lambda: 1 - np.sqrt(np.sin(np.pi * u) * np.sin(np.pi * v)),
    }
    return np.clip(patterns[pattern](), 0, 1)


@functools.lru_cache(maxsize=256)
def _two_tone(pattern: str, ground: Rgb, mark: Rgb) -> Pixels:
    cover = _cover(pattern)[..., None]
    return (255 * ((1 - cover) * ground + cover * np.array(mark))).round().astype(np.uint8)


def skin(pattern: str, ground: Rgb, mark: Rgb | float, size_m: float = 0.06, gloss: float = 0.15) -> Material:
    """`mark` is the second colour, or the factor by which it is brighter than the first."""
    if not isinstance(mark, tuple):
        mark = (min(ground[0] * mark, 1), min(ground[1] * mark, 1), min(ground[2] * mark, 1))
    return Material(WHITE, specular=gloss, shininess=0.5, texture=Texture(_two_tone, (pattern, ground, mark), size_m))
