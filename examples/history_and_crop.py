"""A model that reads frame history, a centre crop and a padded axis-angle state, as Xiaomi-Robotics-1 does.

    trivet serve examples/history_and_crop.py:Policy --policy-arg model=my_package.inference:load

The signature does all of that, so the wrapper only adds a batch axis and drops the action's padding. `load()` returns
your model's own inference call, with whatever tokenising it needs.
"""

from pkgutil import resolve_name

import numpy as np

from trivet import Observation, Proprioception, RotationFormat, StateHistory, StateVector
from trivet.signatures import ROBOCASA365

POLICY_SIGNATURE = ROBOCASA365.replace(
    # Four frames, two steps apart. The central 95% of each is resized to fill it.
    cameras=[camera.replace(shape=(4, 256, 256, 3), history_stride=2, crop=0.95) for camera in ROBOCASA365.cameras],
    proprioception=Proprioception(
        ee_pose=ROBOCASA365.proprioception.ee_pose.replace(rotation=RotationFormat.AXIS_ANGLE),
        base_pose=ROBOCASA365.proprioception.base_pose.replace(rotation=RotationFormat.AXIS_ANGLE),
    ),
    state_vectors=[StateVector(name="state", parts=("ee_pose", "base_pose"), width=60)],  # 14 values, then zeros.
    state_history=StateHistory(steps=4, stride=2),
    chunk_size=16,
    execution_steps=16,
)


class Policy:
    def __init__(self, model: str) -> None:
        self.model = resolve_name(model)()

    def predict(self, observation: Observation) -> np.ndarray:
        videos = [observation.sensors[name] for name in ("agentview_left", "agentview_right", "wrist")]
        actions = self.model(videos, observation.state["state"][None], observation.instruction)
        return actions[0, :16, :12]
