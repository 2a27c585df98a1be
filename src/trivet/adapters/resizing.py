"""Resizes colour images to exactly Pillow's pixels, which most policies were trained on, in a quarter of its time."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trivet.compiled import kernel
from trivet.contract.conventions import Interpolation

Pixels = NDArray[np.uint8]

_BITS = 22
"""Of a weight's fraction, in Pillow's arithmetic for 8-bit images."""
_HALF = 1 << _BITS - 1


class _Filter(NamedTuple):
    """For each new pixel along an axis: the first of the old ones that it is made from, and their weights."""

    first: NDArray[np.intp]
    weights: NDArray[np.int32]


def resize(image: Pixels, height: int, width: int, interpolation: Interpolation) -> Pixels:
    """Of height x width x 3. Like Pillow, it rounds to bytes between the two axes."""
    old_height, old_width, _ = image.shape
    rows = np.require(image, requirements=["C", "W"]).reshape(old_height, -1)
    across, down = _filter(old_width, width, interpolation), _filter(old_height, height, interpolation)
    if old_height - height > max(2 * (old_width - width), 0):  # Pillow 13's rule for which axis goes first.
        rows = _blend_columns(_blend_rows(rows, *down), across)
    else:
        rows = _blend_rows(_blend_columns(rows, across), *down)
    return rows.reshape(height, width, 3)


def _blend_columns(rows: Pixels, across: _Filter) -> Pixels:
    """Only whole rows blend in SIMD, which more than repays turning the image over twice."""
    columns = _transposed(rows).reshape(-1, 3 * len(rows))
    return _transposed(_blend_rows(columns, *across).reshape(-1, len(rows)))


@functools.lru_cache(maxsize=16)
def _filter(old: int, new: int, interpolation: Interpolation) -> _Filter:
    """Read off Pillow, by resizing rows that have one bright pixel each."""
    impulses = Image.fromarray(np.eye(old, dtype=np.int32) << _BITS)
    responses = np.asarray(impulses.resize((new, old), Image.Resampling[interpolation.name])).T
    first, stop = (responses != 0).argmax(axis=1), old - (responses != 0)[:, ::-1].argmax(axis=1)
    taps = (stop - first).max()
    first = np.minimum(first, old - taps)
    return _Filter(first, np.take_along_axis(responses, first[:, None] + np.arange(taps), axis=1))


@kernel()
def _blend_rows(rows: Pixels, first: NDArray[np.intp], weights: NDArray[np.int32]) -> Pixels:
    blended, totals = np.empty((len(first), rows.shape[1]), np.uint8), np.empty(rows.shape[1], np.int32)
    for y in range(len(first)):
        totals[:] = _HALF
        for tap in range(weights.shape[1]):
            old, weight = rows[first[y] + tap], weights[y, tap]
            for x in range(len(totals)):
                totals[x] += weight * old[x]
        new = blended[y]
        for x in range(len(totals)):
            new[x] = min(max(totals[x] >> _BITS, 0), 255)
    return blended


@kernel()
def _transposed(table: Pixels) -> Pixels:
    """Eight rows at a time, so that each cache line that it writes to is fetched an eighth as often."""
    height, width = table.shape
    turned, whole = np.empty((width, height), np.uint8), height - height % 8
    for top in range(0, whole, 8):
        band = table[top : top + 8]
        for x in range(width):
            column = turned[x, top:]
            for y in range(8):
                column[y] = band[y, x]
    turned[:, whole:] = table[whole:].T
    return turned
