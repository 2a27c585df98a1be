"""Mipmapped textures. Each is prepared when it first comes into view, since most of a kitchen's never do.

A texture is one image, or six for a cube with different faces. Every level of an image is stored as RGBA texels inside
a border of one texel, which wraps round or repeats the edge, so that filtering needs no tests.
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
    bits,
    counting,
    floats,
    floor,
    gather_pairs,
    highest,
    inlined,
    inner_kernel,
    ints,
    lowest,
    multiply_halves,
    reinterpret,
    store,
)
from trivet.render.raster.vectors import saturated
from trivet.render.srgb import linear

WHITE = 0
"""The image of what has no texture."""

_LEVELS = 16
_EVEN_BYTES = 0x00FF00FF
_TEXTURE = np.dtype(
    [
        *[(name, np.int64) for name in ("address", "width", "height", "channels", "first_image", "images")],
        *[(name, np.bool_) for name in ("cube", "srgb", "ready")],
    ],
    align=True,
)
_LINEAR_OF_SRGB = np.rint(255 * linear(np.linspace(0, 1, 256))).astype(int)


class Textures(NamedTuple):
    table: NDArray[Any]
    source: NDArray[np.uint8]
    levels: NDArray[np.int32]
    """For each image and level, two numbers: where its texels start, and `width | height << 16`."""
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
    table["first_image"] = 1 + np.cumsum(table["images"]) - table["images"]

    widths, heights = (
        np.maximum(np.append(1, table[side].repeat(table["images"]))[:, None] >> np.arange(_LEVELS), 1)
        for side in ("width", "height")
    )
    sizes = (widths + 2) * (heights + 2) + LANES
    if max(widths.max(), heights.max()) >= 1 << (_LEVELS - 1) or sizes.sum() >= 1 << 31:
        raise UsageError("The model's textures are too large for the raster renderer. Shrink them, or use gl.")
    starts = np.cumsum(sizes).reshape(sizes.shape) - sizes
    texels = np.empty(sizes.sum(), np.int32)
    texels[: sizes[WHITE].sum()] = -1
    levels = np.dstack([starts, widths | heights << 16]).astype(np.int32).ravel()
    return Textures(table, model.tex_data, levels, texels, as_in_mujoco_3_3)


@inner_kernel
def prepare(textures: Textures, index: int) -> None:
    texture, texels, source = textures.table[index], textures.texels, textures.source
    for face in range(0 if texture.ready else texture.images):
        image = texture.first_image + face
        start, width, height = _level(textures, image * _LEVELS)
        for y in range(height):
            row = source[texture.address + (face * height + y) * width * texture.channels :]
            _read_row(row, texture.channels, texture.srgb, texels[start + (y + 1) * (width + 2) + 1 :][:width])
        _add_border(texels[start:], width, height, texture.cube)
        for level in range(image * _LEVELS + 1, (image + 1) * _LEVELS):
            start, width, height = _level(textures, level)
            _shrink(textures, level - 1, start, width, height)
            _add_border(texels[start:], width, height, texture.cube)
    texture.ready = True


@inlined
def _level(textures: Textures, level: int) -> tuple[int, int, int]:
    return textures.levels[2 * level] + 0, textures.levels[2 * level + 1] & 0xFFFF, textures.levels[2 * level + 1] >> 16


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


@inlined
def _shrink(textures: Textures, above: int, start: int, width: int, height: int) -> None:
    """Fills a level by filtering the one above. It writes up to `LANES` texels past the end of each row."""
    for y in range(height):
        for x in range(0, width, LANES):
            u, v = saturated((floats(counting(x)) + 0.5) / width), floats((y + 0.5) / height)
            even, odd = _bilinear(textures, ints(2 * above), u, v)
            store(textures.texels, start + (y + 1) * (width + 2) + x + 1, even | odd << 8)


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
def sample(textures: Textures, image: Ints, u: Floats, v: Floats, squared_footprint: Floats) -> tuple[Ints, Ints]:
    """Trilinear filtering, given a pixel's width in texels. Returns `red | blue << 16` and `green | alpha << 16`."""
    u, v = saturated(u - floor(u)), saturated(v - floor(v))
    # A float's bits are a rough logarithm of it: here, the level in 256ths.
    detail = (reinterpret(lowest(highest(squared_footprint, 1.0), 4.0 ** (_LEVELS - 2))) - 0x3F800000) >> 16
    level = 2 * (image * _LEVELS + (detail >> 8))
    even, odd = _bilinear(textures, level, u, v)
    if bits(detail > 0):
        coarse_even, coarse_odd = _bilinear(textures, level + 2, u, v)
        weight = _in_both_halves(detail & 255)
        return _mix(even, coarse_even, weight), _mix(odd, coarse_odd, weight)
    return even, odd


@inlined
def _bilinear(textures: Textures, level: Ints, u: Floats, v: Floats) -> tuple[Ints, Ints]:
    start, size = gather_pairs(textures.levels, level)
    width, height = size & 0xFFFF, size >> 16
    x, y = ints(u * floats(width << 8) + 128.5), ints(v * floats(height << 8) + 128.5)
    index = start + (y >> 8) * (width + 2) + (x >> 8)
    a, b = gather_pairs(textures.texels, index)
    c, d = gather_pairs(textures.texels, index + width + 2)
    across, down = _in_both_halves(x & 255), _in_both_halves(y & 255)
    even = _mix(_mix_even_bytes(a, b, across), _mix_even_bytes(c, d, across), down)
    return even, _mix(_mix_even_bytes(a >> 8, b >> 8, across), _mix_even_bytes(c >> 8, d >> 8, across), down)


@inlined
def _in_both_halves(weight: Ints) -> Ints:
    return weight | weight << 16


@inlined
def _mix_even_bytes(a: Ints, b: Ints, weight: Ints) -> Ints:
    return _mix(a & _EVEN_BYTES, b & _EVEN_BYTES, weight)


@inlined
def _mix(a: Ints, b: Ints, weight: Ints) -> Ints:
    """Two channels at once. The weight of `b` is in 256ths."""
    return (multiply_halves(a, 0x01000100 - weight) + multiply_halves(b, weight) + 0x00800080) >> 8 & _EVEN_BYTES


@inlined
def mix_colours(a: Ints, b: Ints, weight: Ints) -> Ints:
    """Of packed colours. The weight of `b` is in 256ths."""
    weight = _in_both_halves(weight)
    return _mix_even_bytes(a, b, weight) | _mix_even_bytes(a >> 8, b >> 8, weight) << 8
