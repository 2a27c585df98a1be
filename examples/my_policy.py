"""A policy for RoboCasa365. Copy this file, put your model in `MyPolicy`, and make the signature tell the truth.

    trivet check debug-robocasa365 --policy examples/my_policy.py:make_policy
    trivet run debug-robocasa365 --policy examples/my_policy.py:make_policy --policy-arg speed=0.3

As it stands it only drifts the hand about, so it scores 0.
"""

import numpy as np

from trivet import Observation
from trivet.signatures import ROBOCASA365

# What the model consumes and emits. These are the benchmark's own conventions: replace any that differ in your training
# data, and Trivet converts. `trivet list robocasa365` spells them all out. For RoboCasa's own datasets, which put the
# base first, start from ROBOCASA365_DATASET.
POLICY_SIGNATURE = ROBOCASA365.replace(
    # An arm value of 1 is 0.05 m or 0.5 rad. Only the declared cameras are rendered, so leave out any that go unread.
    chunk_size=16,  # Actions that one call returns.
    execution_steps=8,  # How many of them run before the next call.
)


class MyPolicy:
    def __init__(self, checkpoint: str | None, speed: float) -> None:
        """Load the weights here."""
        self.checkpoint, self.speed = checkpoint, speed
        self.generators: dict[str, np.random.Generator] = {}

    def reset(self, seed: int, episode: str) -> None:
        """Runs before each episode. Keep its memory under its key, so that `--batch` can play many at once."""
        self.generators[episode] = np.random.default_rng(seed)

    def finish(self, episode: str) -> None:
        del self.generators[episode]

    def predict_batch(self, observations: list[Observation]) -> list[np.ndarray]:
        """For `--batch`. Stack the observations, and call the model once."""
        return [self.predict(observation) for observation in observations]

    def predict(self, observation: Observation) -> np.ndarray:
        """Run the model here, on:

        observation.sensors["wrist"]    uint8 (256, 256, 3), and likewise the other cameras
        observation.state["ee_pose"]    x, y, z, qx, qy, qz, qw, and the two fingers
        observation.state["base_pose"]  x, y, z, qx, qy, qz, qw
        observation.instruction         the task, in words
        """
        generator = self.generators[observation.episode]
        actions = np.zeros((POLICY_SIGNATURE.chunk_size, 12), np.float32)
        actions[:, 0:3] = generator.uniform(-self.speed, self.speed, 3)  # Move the hand. 3:6 turn it.
        actions[:, 6] = -1.0  # Open the gripper. 7:10 drive the base, and 10 lifts the torso.
        actions[:, 11] = -1.0  # Move the hand from where it is, not from its last target.
        return actions


def make_policy(checkpoint: str | None = None, speed: float = 0.5) -> MyPolicy:
    """Each `--policy-arg NAME=VALUE` arrives as a keyword. A run records the hash of any file that one names."""
    return MyPolicy(checkpoint, speed)
