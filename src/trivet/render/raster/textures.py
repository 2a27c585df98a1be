"""Mipmapped textures. Each is prepared when it first comes into view, since most of a kitchen's never do.

A texture is one image, or six for a cube with different faces. Every level of an image is stored as RGBA texels inside
a border of one texel, which wraps round or repeats the edge, so that filtering needs no tests. Where a
level starts follows from its size, so finding it needs no table.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.contract.errors import UsageError
from trivet.render.raster.lanes import (
    LANES,
    Floats,
    Ints,
    counting,
    floats,
    floor,
    gather_pairs,
    highest,
    inlined,
    inner_kernel,
    ints,
    load,
    lowest,
    multiply_halves,
    odd_bytes,
    reinterpret,
    store,
)
from trivet.render.srgb import linear

WHITE_ORIGIN, WHITE_SIZE = 18, 1 | 1 << 16
"""The image of what has no texture. An image is known by its origin in `texels`, and by `width | height << 16`."""
LOOKUP = 3 * LANES
"""How many numbers `locate` stores."""

_LEVELS = 15
_LEVEL_GAP = 2 * LANES
_EVEN_BYTES = 0x00FF00FF
_TEXTURE = np.dtype(
    [
        *[(name, np.int64) for name in ("address", "width", "height", "channels", "images")],
        *[(name, np.int32) for name in ("origin", "packed_size", "face_stride")],
        *[(name, np.bool_) for name in ("cube", "srgb", "ready")],
    ],
    align=True,
)
_LINEAR_OF_SRGB = np.rint(255 * linear(np.linspace(0, 1, 256))).astype(int)


class Textures(NamedTuple):
    table: NDArray[Any]
    source: NDArray[np.uint8]
    texels: NDArray[np.int32]
    as_in_mujoco_3_3: bool


def textures_of(model: mujoco.MjModel, as_in_mujoco_3_3: bool) -> Textures:
    if (model.tex_adr < 0).any():
        model = mujoco.mj_embedAssets(model)
    table = np.zeros(model.ntex, _TEXTURE)
    cube = model.tex_type != mujoco.mjtTexture.mjTEXTURE_2D.value
    table["address"], table["channels"], table["cube"] = model.tex_adr, model.tex_nchannel, cube
    table["width"], table["height"] = model.tex_width, np.where(cube, model.tex_width, model.tex_height)
    table["srgb"] = ~cube & (model.tex_colorspace == mujoco.mjtColorSpace.mjCOLORSPACE_SRGB.value)
    table["srgb"] &= not as_in_mujoco_3_3
    # Like MuJoCo, draw no texture that is not in colour.
    table["images"] = np.where(cube & (model.tex_height != model.tex_width), 6, 1) * np.isin(model.tex_nchannel, (3, 4))

    before_origin = 2 * (table["width"] + 2) * (table["height"] + 2)
    rooms = before_origin + _LEVELS * _LEVEL_GAP
    ends = WHITE_ORIGIN + np.cumsum(np.append(0, rooms * table["images"]))
    if np.maximum(table["width"], table["height"]).max(initial=0) >= 1 << _LEVELS or ends[-1] >= 1 << 31:
        raise UsageError("The model's textures are too large for the raster renderer. Shrink them, or use gl.")
    table["origin"], table["face_stride"] = ends[:-1] + before_origin, rooms * (table["images"] > 1)
    table["packed_size"] = table["width"] | table["height"] << 16
    texels = np.empty(ends[-1], np.int32)
    texels[:WHITE_ORIGIN] = -1
    return Textures(table, model.tex_data, texels, as_in_mujoco_3_3)


@inner_kernel
def prepare(textures: Textures, index: int, scratch: Any) -> None:
    texture, texels, source = textures.table[index], textures.texels, textures.source
    for face in range(texture.images):
        origin = texture.origin + face * texture.face_stride
        for level in range(_LEVELS):
            width, height = max(texture.width >> level, 1), max(texture.height >> level, 1)
            start = origin + level * _LEVEL_GAP - 2 * (width + 2) * (height + 2)
            for y in range(height):
                row = texels[start + (y + 1) * (width + 2) + 1 :]
                if level == 0:
                    first = texture.address + (face * height + y) * width * texture.channels
                    _read_row(source[first:], texture.channels, texture.srgb, row[:width])
                    continue
                # Filters the level above, and writes up to `LANES` texels past the end of the row.
                for x in range(0, width, LANES):
                    u, v = (floats(counting(x)) + 0.5) / width, floats((y + 0.5) / height)
                    locate(ints(origin), ints(texture.packed_size), ints(level - 1), u, v, scratch, 0)
                    even, odd = filtered(texels, scratch, 0)
                    store(row, x, even | odd << 8)
            _add_border(texels[start:], width, height, texture.cube)
    texture.ready = True


@inner_kernel
def _read_row(source: Any, channels: int, srgb: bool, row: Any) -> None:
    if channels == 3 and not srgb:  # The usual case, in a form that LLVM vectorises.
        for x in range(len(row)):
            row[x] = source[3 * x] | source[3 * x + 1] << 8 | source[3 * x + 2] << 16 | -1 << 24
        return
    for x in range(len(row)):
        texel = (source[4 * x + 3] if channels == 4 else 255) << 24
        for channel in range(3):
            value = source[channels * x + channel] + 0
            texel |= (_LINEAR_OF_SRGB[value] if srgb else value) << 8 * channel
        row[x] = texel


@inner_kernel
def _add_border(texels: Any, width: int, height: int, clamped: bool) -> None:
    stride = width + 2
    for row in range(stride, (height + 1) * stride, stride):
        texels[row] = texels[row + (1 if clamped else width)]
        texels[row + width + 1] = texels[row + (width if clamped else 1)]
    for x in range(stride):
        texels[x] = texels[x + stride * (1 if clamped else height)]
        texels[x + stride * (height + 1)] = texels[x + stride * (height if clamped else 1)]


@inlined
def nearest_level(squared_footprint: Floats) -> Ints:
    """Given a pixel's width in texels. OpenGL blends two levels, at twice the cost and for little difference."""
    # A float's exponent is its logarithm, rounded down.
    return (reinterpret(lowest(highest(squared_footprint, 1.0), 4.0 ** (_LEVELS - 1))) - 0x3F000000) >> 24


@inlined
def locate(origin: Ints, size: Ints, level: Ints, u: Floats, v: Floats, lookups: Any, at: int) -> None:
    """Stores where the four texels round each point are, and their weights, for `filtered`."""
    width, height = highest((size & 0xFFFF) >> level, 1), highest(size >> 16 >> level, 1)
    # `lowest` keeps what is not a number inside the image.
    x = ints(lowest(u - floor(u), 1.0) * floats(width << 8) + 128.5)
    y = ints(lowest(v - floor(v), 1.0) * floats(height << 8) + 128.5)
    index = origin + level * _LEVEL_GAP + ((y >> 8) - 2 * (height + 2)) * (width + 2) + (x >> 8)
    store(lookups, at, index)
    store(lookups, at + LANES, index + width + 2)
    store(lookups, at + 2 * LANES, (x & 255) | (y & 255) << 8)


@inlined
def filtered(texels: Any, lookups: Any, at: int) -> tuple[Ints, Ints]:
    """`red | blue << 16` and `green | alpha << 16`."""
    a, b = gather_pairs(texels, lookups, at)
    c, d = gather_pairs(texels, lookups, at + LANES)
    weights = _in_both_halves(load(lookups, at + 2 * LANES))
    across, down = weights & _EVEN_BYTES, odd_bytes(weights)
    upper, lower = _mix_bytes(a, b, across), _mix_bytes(c, d, across)
    return _mix(upper[0], lower[0], down), _mix(upper[1], lower[1], down)


@inlined
def _in_both_halves(weight: Ints) -> Ints:
    return weight | weight << 16


@inlined
def _mix_bytes(a: Ints, b: Ints, weight: Ints) -> tuple[Ints, Ints]:
    return _mix(a & _EVEN_BYTES, b & _EVEN_BYTES, weight), _mix(odd_bytes(a), odd_bytes(b), weight)


@inlined
def _mix(a: Ints, b: Ints, weight: Ints) -> Ints:
    """Two channels at once. The weight of `b` is in 256ths."""
    return odd_bytes(multiply_halves(a, 0x01000100 - weight) + multiply_halves(b, weight) + 0x00800080)


@inlined
def mix_colours(a: Ints, b: Ints, weight: Ints) -> Ints:
    """Of packed colours. The weight of `b` is in 256ths."""
    even, odd = _mix_bytes(a, b, _in_both_halves(weight))
    return even | odd << 8
