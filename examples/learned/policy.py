"""A small camera policy for RoboCasa365, whose weights come from `train.py`. See docs/guides/learning.md."""

import numpy as np
import torch
from torch import nn

from trivet import Camera, Mount, Observation, StateVector
from trivet.signatures import ROBOCASA365

SIDE, CHUNK, ACTIONS = 96, 8, 12
CAMERAS = {"agentview_left": Mount.SCENE, "wrist": Mount.WRIST}
GRIPPER, MODE = 6, 11

# The dataset's own conventions, but for the smaller images. Trivet shrinks them, and packs the state.
POLICY_SIGNATURE = ROBOCASA365.replace(
    state_vectors=(StateVector(name="state", parts=("ee_pose", "base_pose")),),
    cameras=tuple(Camera(name=name, shape=(SIDE, SIDE, 3), mount=mount) for name, mount in CAMERAS.items()),
    chunk_size=CHUNK,
    execution_steps=4,
)


class Eye(nn.Module):
    """Finds points in an image, and says where each is and how clearly it shows."""

    POINTS = 32

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, outputs, size, stride in ((3, 32, 4, 4), (32, 48, 3, 2), (48, 48, 3, 1), (48, 48, 3, 1)):
            layers += [nn.Conv2d(inputs, outputs, size, stride, size % 2), nn.BatchNorm2d(outputs), nn.ReLU()]
        self.layers = nn.Sequential(*layers, nn.Conv2d(48, self.POINTS, 1))
        across = torch.linspace(-1, 1, SIDE // 8)
        self.register_buffer("places", torch.cartesian_prod(across, across))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        maps = self.layers(images.permute(0, 3, 1, 2) / 128 - 1).flatten(2)
        return torch.cat([(maps.softmax(2) @ self.places).flatten(1), maps.mean(2)], dim=1)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.eyes = nn.ModuleList(Eye() for _ in CAMERAS)
        inputs = 3 * Eye.POINTS * len(CAMERAS) + 21
        self.head = nn.Sequential(
            nn.BatchNorm1d(inputs),
            *(layer for width in (inputs, 256, 256) for layer in (nn.Linear(width, 256), nn.ReLU())),
            nn.Linear(256, CHUNK * ACTIONS),
        )

    def forward(self, images: torch.Tensor, state: torch.Tensor) -> torch.Tensor:
        """From (batch, camera, row, column, 3) and (batch, 16), to (batch, CHUNK, ACTIONS)."""
        # Products of a quaternion's parts ignore its sign. Of the base's pose, only the height is of use.
        turn = (state[:, 3:7, None] * state[:, None, 3:7]).flatten(1)
        seen = [eye(images[:, number]) for number, eye in enumerate(self.eyes)]
        return self.head(torch.cat([*seen, turn, state[:, [0, 1, 2, 7, 11]]], dim=1)).view(-1, CHUNK, ACTIONS)


class LearnedPolicy:
    def __init__(self, checkpoint: str) -> None:
        self.network = Network().eval()
        with np.load(checkpoint) as weights:
            self.network.load_state_dict({name: torch.from_numpy(values) for name, values in weights.items()})

    def predict(self, observation: Observation) -> np.ndarray:
        return self.predict_batch([observation])[0]

    @torch.no_grad()
    def predict_batch(self, observations: list[Observation]) -> np.ndarray:
        images = torch.tensor(np.array([[each.sensors[name] for name in CAMERAS] for each in observations]))
        states = torch.tensor(np.array([each.state["state"] for each in observations]), dtype=torch.float32)
        actions = self.network(images, states).clamp(-1, 1).numpy()
        # Each has two states in the demonstrations: -1 or 1, and 0 or 1.
        actions[..., GRIPPER], actions[..., MODE] = np.sign(actions[..., GRIPPER]), actions[..., MODE] > 0.5
        return actions


def make_policy(checkpoint: str) -> LearnedPolicy:
    return LearnedPolicy(checkpoint)
