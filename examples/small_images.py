"""A signature for `trivet export lerobot`, with images small enough to train on without a GPU."""

from trivet import Camera, Mount, QuaternionSign
from trivet.signatures import ROBOCASA365

STATE = ROBOCASA365.proprioception
HAND = STATE.ee_pose.replace(quaternion_sign=QuaternionSign.CONTINUOUS_FROM_POSITIVE_X)

SIGNATURE = ROBOCASA365.replace(
    proprioception=STATE.replace(ee_pose=HAND),
    cameras=(
        Camera(name="agentview_left", shape=(64, 64, 3)),
        Camera(name="wrist", shape=(64, 64, 3), mount=Mount.WRIST),
    ),
)
