"""Solves fallow-lid from the wrist camera's colour and depth, and the arm's own state.

    trivet run fallow-lid --policy examples/fallow_lid_camera.py:make_policy --seed 1000

It knows the worktop's height and the sizes of the lid and the saucepan, but not where either stands. It has no
signature, so it returns Fallow's own actions: a list of them for each move, during which nothing is rendered.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.optimize import least_squares

from trivet import Observation

WORKTOP_M = 0.92
KNOB_TOP_M, KNOB_GRIP_M = 0.05, 0.036
RIM_HEIGHT_M, RIM_RADIUS_M = 0.085, 0.0825
LOOKOUT = (-1.13, 1.58, 1.28)
POINTING_DOWN = (1, 0, 0, 0)


def point_cloud(observation: Observation) -> tuple[np.ndarray, np.ndarray]:
    """The world position and the colour of each pixel that has a depth."""
    depth, camera = observation.sensors["wrist_depth"], observation.cameras["wrist"]
    fx, fy, cx, cy = camera["intrinsics"]
    rows, columns = np.nonzero(depth)
    z = depth[rows, columns]
    optical = np.column_stack([(columns + 0.5 - cx) / fx * z, (rows + 0.5 - cy) / fy * z, z, np.ones_like(z)])
    return (optical @ camera["world_from_camera"].T)[:, :3], observation.sensors["wrist"][rows, columns]


def locate(observation: Observation) -> tuple[np.ndarray, np.ndarray] | None:
    """The x and y of the lid's knob and of the saucepan's middle, if both are in view."""
    if "wrist" not in observation.cameras:
        return None
    points, colours = point_cloud(observation)
    xy, height, dark = points[:, :2], points[:, 2] - WORKTOP_M, colours.max(axis=1) < 90
    rim = xy[~dark & (abs(height - RIM_HEIGHT_M) < 0.005)]
    if len(rim) < 50:
        return None
    fit = least_squares(
        lambda middle: np.linalg.norm(rim - middle, axis=1) - RIM_RADIUS_M,
        np.median(rim, axis=0),
        loss="cauchy",  # The handle's root is as high as the rim.
        f_scale=0.003,
    )
    knob = xy[dark & (abs(height - KNOB_TOP_M) < 0.005) & (np.linalg.norm(xy - fit.x, axis=1) > 0.12)]
    return (np.median(knob, axis=0), fit.x) if len(knob) >= 20 else None


class LidFromCamera:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.moves = self.script()

    def predict(self, observation: Observation) -> list[dict]:
        self.observation = observation
        return next(self.moves)

    def script(self) -> Iterator[list[dict]]:
        yield self.go(LOOKOUT, 1, pause_seconds=0.5)
        while (found := locate(self.observation)) is None:
            yield self.go(LOOKOUT, 1, pause_seconds=2)
        knob, saucepan = found
        grip_m, seated_m = WORKTOP_M + KNOB_GRIP_M, WORKTOP_M + KNOB_GRIP_M + RIM_HEIGHT_M
        yield self.go((*knob, grip_m + 0.06), 1)
        yield self.go((*knob, grip_m), 1)
        yield self.go((*knob, grip_m), 0, pause_seconds=0.9)
        yield self.go((*knob, seated_m + 0.03), 0)
        yield self.go((*saucepan, seated_m + 0.03), 0)
        yield self.go((*saucepan, seated_m + 0.001), 0)
        yield self.go((*saucepan, seated_m + 0.001), 1, pause_seconds=0.9)
        while True:
            yield self.go((*saucepan, seated_m + 0.1), 1, pause_seconds=2)

    def go(self, position: tuple[float, ...], gripper_open: float, pause_seconds: float = 0.15) -> list[dict]:
        """Fallow moves its target at 0.15 m/s, so repeating the goal makes a straight line."""
        seconds = math.dist(position, self.observation.state["ee_pose"][:3]) / 0.15 + pause_seconds
        action = {"kind": "ee_pose", "values": [*position, *POINTING_DOWN], "gripper_open": gripper_open}
        return [action] * math.ceil(seconds / 0.05)


def make_policy() -> LidFromCamera:
    return LidFromCamera()
