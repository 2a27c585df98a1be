"""Converts the pixels of one camera."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.adapters.findings import Findings
from trivet.contract.cameras import Camera
from trivet.contract.conventions import ImageFit, ImageLayout, MissingDepth, Modality


@dataclass(frozen=True)
class Axis:
    """What happens along the rows or the columns: a flip, then a cut, a resize, and a place on the policy's image."""

    source: int
    flipped: bool
    kept: int
    resized: int
    target: int

    @property
    def margin(self) -> int:
        return (self.target - self.resized) // 2

    @property
    def cut(self) -> slice:
        """The kept pixels of the image before its flip."""
        start = (self.source - self.kept + self.flipped) // 2
        return slice(start, start + self.kept)

    @property
    def place(self) -> slice:
        return slice(self.margin, self.margin + self.resized)

    def nearest(self) -> NDArray[np.intp]:
        """For each resized pixel, the kept one under its centre."""
        return ((np.arange(self.resized) + 0.5) * self.kept / self.resized).astype(np.intp)

    def follow(self, focal: float, centre: float) -> tuple[float, float]:
        """The pinhole of the result. A flip makes the focal length negative, so that projection still holds."""
        gain = self.resized / self.kept
        if self.flipped:
            return -focal * gain, (self.cut.stop - centre) * gain + self.margin
        return focal * gain, (centre - self.cut.start) * gain + self.margin


def plan_axes(wanted: Camera, given: Camera) -> tuple[Axis, Axis]:
    sources, targets = given.height_and_width, wanted.height_and_width
    kept = [max(1, round(side * wanted.crop)) for side in sources]
    shrinks = [side / target for side, target in zip(kept, targets, strict=True)]
    resized = list(targets)
    if wanted.fit is ImageFit.PAD:
        # Truncated, as openpi's resize_with_pad does it.
        resized = [max(1, int(side / max(shrinks))) for side in kept]
    elif wanted.fit is ImageFit.CROP:
        kept = [max(1, round(target * min(shrinks))) for target in targets]
    flips = wanted.orientation.flipped(given.orientation).reversed_rows_and_columns
    rows, columns = (Axis(*values) for values in zip(sources, flips, kept, resized, targets, strict=True))
    return rows, columns


class ImageConverter:
    """From the benchmark's image, with its channels last, to one frame of the policy's."""

    def __init__(self, wanted: Camera, given: Camera, findings: Findings) -> None:
        self._wanted = wanted
        self.rows, self.columns = plan_axes(wanted, given)
        self.shape = wanted.shape[-3:]
        self._is_colour = wanted.modality is Modality.RGB
        self._swaps = self._is_colour and wanted.channel_order is not given.channel_order
        self._resizes = any(axis.kept != axis.resized for axis in (self.rows, self.columns))
        self._pads = any(axis.resized != axis.target for axis in (self.rows, self.columns))
        self._refills = wanted.modality is Modality.DEPTH and wanted.missing_depth not in (None, given.missing_depth)
        self._affine = self._plan_values()
        before = len(findings.conversions)
        self._describe(given, findings)
        self._untouched = len(findings.conversions) == before

    def __call__(self, image: NDArray[Any]) -> NDArray[Any]:
        if self._untouched:
            return image
        image = image.reshape(*image.shape[:2], -1)[self.rows.cut, self.columns.cut]
        if self._resizes:
            image = self._resize(image)
        return self._in_policy_values(self._arrange(image))

    def blank(self) -> NDArray[Any]:
        """A frame of black, or without any depth."""
        return self._in_policy_values(np.zeros(self.shape, np.uint8))

    def _resize(self, image: NDArray[Any]) -> NDArray[Any]:
        if not self._is_colour:
            # A blend of two depths, or two labels, is neither.
            return image[self.rows.nearest()][:, self.columns.nearest()]
        # Imported here, since a model's own environment has neither Pillow nor numba.
        from trivet.adapters.resizing import resize

        return resize(image, self.rows.resized, self.columns.resized, self._wanted.interpolation)

    def _arrange(self, image: NDArray[Any]) -> NDArray[Any]:
        """Flips, pads and orders the channels in one copy. The result is contiguous, as torch needs."""
        frame = (np.zeros if self._pads else np.empty)(self.shape, image.dtype)
        channels_first = self._wanted.layout is ImageLayout.CHW and frame.ndim == 3
        view = frame.transpose(1, 2, 0) if channels_first else frame.reshape(*frame.shape[:2], -1)
        view = view[self.rows.place, self.columns.place]
        image = image[:: -1 if self.rows.flipped else 1, :: -1 if self.columns.flipped else 1]
        if self._swaps or self.columns.flipped or channels_first:
            # NumPy copies along the last axis, so three planes are several times quicker than runs of three bytes.
            for channel in range(image.shape[2]):
                view[..., channel] = image[..., 2 - channel if self._swaps else channel]
        else:
            view[...] = image
        return frame

    def _in_policy_values(self, frame: NDArray[Any]) -> NDArray[Any]:
        frame = frame.astype(self._wanted.dtype, copy=False)
        if self._is_colour and frame.dtype.kind == "f":
            frame /= 255
        if self._affine is not None:
            frame *= self._affine[0]
            frame += self._affine[1]
        if self._wanted.modality is Modality.DEPTH and self._wanted.missing_depth is not None:
            frame[(frame == 0) | np.isinf(frame)] = 0.0 if self._wanted.missing_depth is MissingDepth.ZERO else np.inf
        return frame

    def _plan_values(self) -> list[NDArray[Any]] | None:
        """The gain and offset from colours in 0 to 1, at full size, since broadcasting over three channels is slow."""
        wanted = self._wanted
        if wanted.value_range is None and wanted.normalization is None:
            return None
        black, white = wanted.value_range or (0.0, 1.0)
        gain, offset = wanted.normalization.gain_and_offset() if wanted.normalization else (np.ones(3), np.zeros(3))
        along = (3, 1, 1) if wanted.layout is ImageLayout.CHW else (3,)
        return [
            np.ascontiguousarray(np.broadcast_to(each.reshape(along), self.shape), wanted.dtype)
            for each in (gain * (white - black), gain * black + offset)
        ]

    def _describe(self, given: Camera, findings: Findings) -> None:
        wanted, rows, columns = self._wanted, self.rows, self.columns
        subject = f"camera.{wanted.name}"
        if wanted.orientation is not given.orientation:
            findings.convert(subject, f"{given.orientation.name} to {wanted.orientation.name}")
        if (rows.kept, columns.kept) != (rows.source, columns.source):
            findings.convert(subject, f"cropped to the central {rows.kept} x {columns.kept}", lossy=True)
        if self._resizes:
            how = wanted.interpolation if self._is_colour else "nearest"
            stretches = abs(rows.resized * columns.kept / (rows.kept * columns.resized) - 1) > 0.02
            change = f"from {rows.kept} x {columns.kept} to {rows.resized} x {columns.resized}"
            findings.convert(subject, f"{'stretched' if stretches else 'resized'} {change} ({how})", lossy=True)
            if stretches and wanted.fit is ImageFit.STRETCH:
                findings.notices.append(
                    f"Camera {wanted.name!r} is stretched {change}. ImageFit.PAD or CROP keeps its proportions."
                )
        if self._pads:
            findings.convert(subject, f"centred on black, {rows.target} x {columns.target}")
        if self._swaps:
            findings.convert(subject, f"{given.channel_order.name} to {wanted.channel_order.name}")
        if wanted.channels != given.channels:
            findings.convert(subject, f"a channel axis is {'added' if wanted.channels else 'removed'}")
        if wanted.channels and wanted.layout is not given.layout:
            findings.convert(subject, f"{given.layout.name} to {wanted.layout.name}")
        if wanted.dtype != given.dtype:
            black, white = wanted.value_range or (0, 1)
            values = f" from {black:g} to {white:g}" * (self._is_colour and "float" in wanted.dtype)
            findings.convert(
                subject,
                f"{given.dtype} to {wanted.dtype}{values}{', normalised' * bool(wanted.normalization)}",
                lossy=not np.can_cast(given.dtype, wanted.dtype),
            )
        if self._refills and wanted.missing_depth is not None:
            findings.convert(subject, f"a missing depth becomes {wanted.missing_depth}")
