"""Matches a policy's camera to a benchmark's, and keeps its calibration true to the converted image."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from trivet.adapters.findings import Findings
from trivet.adapters.images import ImageConverter
from trivet.adapters.robot import Robot
from trivet.adapters.rotations import rotate
from trivet.contract.cameras import Camera, CameraCalibration
from trivet.contract.conventions import Frame, ImageLayout, Modality
from trivet.contract.values import Observation


class Sensor:
    """One of the policy's cameras."""

    def __init__(self, wanted: Camera, given: Camera, robot: Robot, findings: Findings) -> None:
        self.wanted, self.source = wanted, given.name
        self._robot = robot
        subject = f"camera.{wanted.name}"
        if given.name != wanted.name:
            findings.convert(subject, f"taken from {given.name}")
        self.convert = ImageConverter(wanted, given, findings)
        if wanted.frames is not None:
            spacing = f", {wanted.history_stride} steps apart" * (wanted.history_stride > 1)
            findings.convert(subject, f"a time axis of length {wanted.frames}{spacing}, oldest first")
        self._given = given.calibration or CameraCalibration()
        self._asked = wanted.calibration or self._given
        if wanted.calibration is not None:
            self._plan_calibration(subject, given, findings)

    def calibration(self, observation: Observation) -> Mapping[str, Any] | None:
        """This camera's entry for the policy's `Observation.cameras`, if the benchmark published one."""
        published = observation.cameras.get(self.source) or observation.cameras.get(lens_of(self.source))
        if published is None:
            return None
        pose = np.array(published["world_from_camera"])
        if self._asked.axes is not self._given.axes:
            pose[:3, 1:3] *= -1
        entry = {**published, "intrinsics": np.array(self._follow(*published["intrinsics"])), "world_from_camera": pose}
        if self._asked.frame is not Frame.WORLD:
            position, rotation = self._robot.world_from(self._asked.frame, observation.state).inverse()
            frame_from_world = np.eye(4)
            frame_from_world[:3] = np.transpose([*(rotate(rotation, axis) for axis in np.eye(3).tolist()), position])
            entry[f"{self._asked.frame}_from_camera"] = frame_from_world @ pose
        return entry

    def _follow(self, fx: float, fy: float, cx: float, cy: float) -> tuple[float, float, float, float]:
        (fx, cx), (fy, cy) = self.convert.columns.follow(fx, cx), self.convert.rows.follow(fy, cy)
        return fx, fy, cx, cy

    def _plan_calibration(self, subject: str, given: Camera, findings: Findings) -> None:
        if given.calibration is None:
            findings.refuse(subject, "the benchmark publishes no calibration.", "remove calibration.")
            return
        self._robot.require_frames(subject, self._asked.frame, Frame.WORLD, findings)
        if self._asked.axes is not self._given.axes:
            findings.convert(subject, f"{self._given.axes.name} camera axes to {self._asked.axes.name}")
        if self._asked.frame is not Frame.WORLD:
            findings.convert(subject, f"its calibration gains {self._asked.frame}_from_camera")
        lens, asked = self._given.intrinsics, self._asked.intrinsics
        if lens is None or asked is None:
            return
        fx, fy, cx, cy = self._follow(lens.fx, lens.fy, lens.cx, lens.cy)
        height, width = self.wanted.height_and_width
        upright = lens.replace(
            fx=abs(fx), fy=abs(fy), cx=cx if fx > 0 else width - cx, cy=cy if fy > 0 else height - cy
        )
        if not upright.is_close_to(asked):
            findings.refuse(
                subject,
                f"the policy needs a lens of {asked}, and this image has {upright}.",
                "declare CameraCalibration() without intrinsics, and read them from Observation.cameras.",
            )


def lens_of(source: str) -> str:
    """A benchmark's depth image is aligned with the colour image that it is named after, and shares its calibration."""
    return source.removesuffix("_depth")


def source_of(wanted: Camera, offered: tuple[Camera, ...]) -> Camera | None:
    """The first of its sources that the benchmark has."""
    return next((camera for name in _source_names(wanted) for camera in offered if camera.name == name), None)


def _source_names(wanted: Camera) -> tuple[str, ...]:
    return (wanted.source,) if isinstance(wanted.source, str) else wanted.source or (wanted.name,)


def find_source(wanted: Camera, offered: tuple[Camera, ...], findings: Findings) -> Camera | None:
    """The benchmark's camera that `wanted` is made from, or None after saying why there is none."""
    subject = f"camera.{wanted.name}"
    names, given = _source_names(wanted), source_of(wanted, offered)
    alike = ", ".join(repr(camera.name) for camera in offered if camera.modality is wanted.modality)
    choose = (
        f"set source= to one of {alike}."
        if alike
        else f"remove it: the benchmark has no {wanted.modality.name} camera."
    )
    if given is None:
        findings.refuse(subject, f"the benchmark has no camera named {' or '.join(map(repr, names))}.", choose)
    elif given.modality is not wanted.modality:
        findings.refuse(subject, f"{given.name!r} is {given.modality.name}, not {wanted.modality.name}.", choose)
    elif given.frames or given.layout is ImageLayout.CHW or (given.modality is Modality.RGB and given.dtype != "uint8"):
        findings.refuse(subject, f"{given.name!r} is not a plain image.", "run the policy without a signature.")
    elif not _holds(wanted, given):
        findings.refuse(
            subject, f"{wanted.dtype} cannot hold the values of {given.name!r}.", f"declare dtype={given.dtype!r}."
        )
    else:
        return given
    return None


def _holds(wanted: Camera, given: Camera) -> bool:
    return np.dtype(wanted.dtype).kind == "f" or np.can_cast(given.dtype, wanted.dtype)
