"""Procedural patterns that tile without a seam.

Each is a function of its arguments alone, so it is made once a process. Most are near white: a material tints them.

Beyond a square, NumPy's `**` rounds differently with AVX-512, which would move a few texels by one level.
`np.float_power` and plain products do not.
"""

from __future__ import annotations

import functools

import numpy as np
from numpy.typing import NDArray

SIZE = 256
Pixels = NDArray[np.uint8]
Field = NDArray[np.floating]

_SHADES = 1024
_U = (np.arange(SIZE, dtype=np.float32) + 0.5) / SIZE
_V = _U[:, None]
_WAVES_U = np.arange(SIZE // 2 + 1, dtype=np.float32)
_WAVES_V = np.fft.fftfreq(SIZE, 1 / SIZE).astype(np.float32)[:, None]


def noise(rng: np.random.Generator, waves_u: float, waves_v: float, roughness: float = 2.0) -> Field:
    """Periodic noise of unit variance, with about that many waves along each axis. Lower `roughness` is grittier."""
    spectrum = rng.standard_normal((SIZE, SIZE + 2), np.float32).view(np.complex64)
    spectrum *= _falloff(waves_u, waves_v, roughness)
    spectrum[0, 0] = 0
    field = np.fft.irfft2(spectrum)
    return field / field.std()


@functools.cache
def _falloff(waves_u: float, waves_v: float, roughness: float) -> Field:
    """The amplitude of each wave of `noise`."""
    squared_frequency = (_WAVES_U / waves_u) ** 2 + (_WAVES_V / waves_v) ** 2
    return np.float_power(1 + squared_frequency, -roughness / 2).astype(np.float32)


def _pixels(shade: Field, tint: tuple[float, float, float] = (1, 1, 1)) -> Pixels:
    """`tint` gives each channel's power, so that darker places can be warmer."""
    colours = (255 * np.float_power(np.linspace(0, 1, _SHADES)[:, None], tint)).round().astype(np.uint8)
    return colours.take((np.clip(shade, 0, 1) * (_SHADES - 1) + 0.5).astype(np.intp), axis=0)


def _grain(rng: np.random.Generator) -> Field:
    rings = np.abs(np.sin(np.pi * (14 * _V + 0.5 * noise(rng, 0.6, 3, 3.5))))
    lines = (rings * rings * rings) ** 2
    return 0.92 - 0.065 * lines + 0.022 * noise(rng, 1.5, 90) + 0.025 * noise(rng, 0.5, 6)


def _courses(rows: int, columns: int, stagger: NDArray[np.floating]) -> tuple[NDArray[np.int64], Field]:
    """For rows of equal blocks: each pixel's block, and its distance in pixels from the nearest joint."""
    row, v = np.divmod(_V * rows, 1)
    along = _U * columns + stagger.astype(np.float32)[row.astype(int)]
    column, u = along.astype(np.int32), along - np.floor(along)
    to_joint = SIZE * np.minimum(np.minimum(u, 1 - u) / columns, np.minimum(v, 1 - v) / rows)
    return row.astype(np.int64) * columns + column % columns, to_joint


@functools.lru_cache(maxsize=64)
def wood(seed: int) -> Pixels:
    """The grain runs along u."""
    return _pixels(_grain(np.random.default_rng(seed)), (0.85, 1.05, 1.3))


@functools.lru_cache(maxsize=64)
def planks(seed: int, rows: int) -> Pixels:
    rng = np.random.default_rng(seed)
    plank, to_joint = _courses(rows, 1, rng.uniform(0, 1, rows))
    # Each plank is cut from another place in the log.
    columns = (np.arange(SIZE) + rng.integers(SIZE, size=rows)[plank]) % SIZE
    grain = _grain(rng)[(np.arange(SIZE)[:, None] * 2) % SIZE, columns]
    shade = grain * rng.uniform(0.86, 1.06, rows)[plank] * np.clip(0.55 + 0.4 * to_joint, 0, 1)
    return _pixels(shade, (0.85, 1.05, 1.3))


@functools.lru_cache(maxsize=64)
def marble(seed: int) -> Pixels:
    rng = np.random.default_rng(seed)
    veins = [np.exp(-np.abs(np.sin(np.pi * (k * _U + _V + 0.3 * noise(rng, 1.5, 1.5, 2.2)))) * 14) for k in (1, -2)]
    strength = np.clip(0.6 + 0.4 * noise(rng, 2, 2, 3), 0, 1)
    return _pixels(0.96 + 0.015 * noise(rng, 5, 5) - strength * (0.27 * veins[0] + 0.13 * veins[1]), (1.05, 1, 0.92))


@functools.lru_cache(maxsize=64)
def granite(seed: int) -> Pixels:
    rng = np.random.default_rng(seed)
    flecks = noise(rng, 70, 70, 3)
    return _pixels(0.8 + 0.035 * noise(rng, 8, 8) - 0.3 * (flecks > 1.3) + 0.2 * (flecks < -1.4))


@functools.lru_cache(maxsize=64)
def concrete(seed: int) -> Pixels:
    rng = np.random.default_rng(seed)
    return _pixels(0.9 + 0.025 * noise(rng, 4, 4, 1.6) + 0.012 * noise(rng, 90, 90))


@functools.lru_cache(maxsize=64)
def brushed(seed: int) -> Pixels:
    """Fine scratches along u, under broad bands that stand in for reflections."""
    rng = np.random.default_rng(seed)
    return _pixels(0.9 + 0.01 * noise(rng, 1.5, 200) + 0.055 * noise(rng, 1, 0.1, 4))


@functools.lru_cache(maxsize=64)
def tiles(
    seed: int, rows: int, columns: int, staggered: bool, rgb: tuple[float, ...], grout_rgb: tuple[float, ...]
) -> Pixels:
    """In colour, since the grout is not tinted with the tile."""
    rng = np.random.default_rng(seed)
    tile, to_joint = _courses(rows, columns, 0.5 * staggered * (np.arange(rows) % 2))
    glaze = rng.uniform(0.94, 1.03, rows * columns).astype(np.float32)[tile] * (1 + 0.012 * noise(rng, 6, 6))
    glaze *= np.clip(0.88 + 0.04 * to_joint, 0, 1)
    cover = np.clip(to_joint - 0.5, 0, 1)
    channels = [cover * glaze * own + (1 - cover) * grout for own, grout in zip(rgb, grout_rgb, strict=True)]
    return np.dstack([(255 * np.clip(each, 0, 1) + 0.5).astype(np.uint8) for each in channels])


@functools.lru_cache(maxsize=4)
def weave(seed: int) -> Pixels:
    """Coarse cloth, with pale stripes along u."""
    rng = np.random.default_rng(seed)
    stripes = (np.cos(2 * np.pi * 5 * _V) > 0.8) + (np.cos(2 * np.pi * 15 * _V) > 0.9)
    return _pixels(0.82 + 0.15 * stripes + 0.02 * noise(rng, 6, 120) + 0.02 * noise(rng, 120, 6))


@functools.cache
def fade() -> Pixels:
    """White, with an alpha of `(2 v) ** 2` up to the middle. It falls again from there, so as to tile."""
    pixels = np.full((64, 64, 4), 255, np.uint8)
    pixels[..., 3] = 255 * (1 - np.abs(np.linspace(-1, 1, 64)))[:, None] ** 2
    return pixels


@functools.lru_cache(maxsize=4)
def garden(seed: int) -> Pixels:
    """Sky over treetops, in colour, for what is seen through a window. It tiles only along u."""
    rng = np.random.default_rng(seed)
    sky = np.array([0.6, 0.77, 0.96]) + _V[..., None] * np.array([0.5, 0.28, 0.04])
    cloud = np.clip(noise(rng, 2, 5, 2.2) - 0.5, 0, 1)[..., None] * 0.7
    trees = np.array([0.45, 0.6, 0.38]) * (1 + 0.13 * noise(rng, 14, 14, 2.5))[..., None]
    leafy = np.clip((_V - 0.66 - 0.06 * noise(rng, 4, 4, 1.9)) * 60, 0, 1)[..., None]
    colour = leafy * trees + (1 - leafy) * (sky * (1 - cloud) + cloud)
    return (255 * np.clip(colour, 0, 1)).round().astype(np.uint8)
