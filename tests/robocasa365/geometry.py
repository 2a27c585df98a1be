"""Checks depth and calibration against what is known of any kitchen, in either simulator."""

import numpy as np
from scipy.spatial.transform import Rotation

CAMERAS = ("agentview_left", "agentview_right", "wrist")
DEPTHS = tuple(f"{name}_depth" for name in CAMERAS)
GRIP_FROM_THE_WRIST_CAMERA_M = (0.0, 0.05, 0.097)
"""The camera is 5 cm to the side of the flange, and looks along the fingers."""


def unprojected(depth_m, calibration):
    """The point in the world behind each pixel's centre, by row and column."""
    (fx, fy, cx, cy), pose = calibration["intrinsics"], np.array(calibration["world_from_camera"])
    rows, columns = np.indices(depth_m.shape) + 0.5
    seen = np.stack([(columns - cx) / fx, (rows - cy) / fy, np.ones_like(rows)], axis=-1) * depth_m[..., None]
    return seen @ pose[:3, :3].T + pose[:3, 3]


def cloud(observation, camera):
    depth_m = observation.sensors[f"{camera}_depth"]
    return unprojected(depth_m, observation.cameras[camera])[depth_m > 0]


def grip_in_the_world(observation):
    base, grip = (observation.state[name].astype(float) for name in ("base_pose", "ee_pose"))
    return base[:3] + Rotation.from_quat(base[3:]).apply(grip[:3])


def is_on_the_floor(observation, within_m):
    """The floor is at height zero, so a part of the pictures lands there, and nothing below."""
    heights = np.concatenate([cloud(observation, camera)[:, 2] for camera in CAMERAS])
    return bool(heights.min() > -within_m and np.count_nonzero(np.abs(heights) < within_m) > 100)


def assert_at_the_grip(observation):
    """The grip site is in the air between the fingers. Its place comes from the state, and not from any camera."""
    grip = grip_in_the_world(observation)
    in_the_camera = np.linalg.solve(observation.cameras["wrist"]["world_from_camera"], [*grip, 1])
    np.testing.assert_allclose(in_the_camera[:3], GRIP_FROM_THE_WRIST_CAMERA_M, atol=1e-4)
    nearest_m = np.linalg.norm(cloud(observation, "wrist") - grip, axis=1).min()
    half_opening_m = np.abs(observation.state["ee_pose"][7:]).min()
    assert abs(nearest_m - half_opening_m) < 0.003
