"""A network that shares nothing with the kettle's: Fallow's fixed arm, a grasp, poses as actions, and sampled replies.

Trivet normalises its state and its images.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from torch import nn

from benchmarks.doctor_networks.training import demonstrations, fit, tensor, weights_of
from trivet import Camera, ImageLayout, Mount, Normalization, Observation, PolicySignature, StateVector
from trivet.signatures import FALLOW

BENCHMARK = "fallow-lid"
SCENES: dict[str, str] = {}
MAX_STEPS = 260

CHUNK, UNIT_M, ORIGIN_M = 32, 0.1, (-1.15, 1.55, 1.05)
CAMERAS = {"fixed": Mount.SCENE, "wrist": Mount.WRIST}
UNNORMALISED = FALLOW.replace(
    state_vectors=[StateVector(parts=("ee_pose", "gripper_open"))],
    cameras=[
        Camera(name=name, mount=mount, shape=(3, 48, 64), layout=ImageLayout.CHW, dtype="float32")
        for name, mount in CAMERAS.items()
    ],
    instruction=False,
    chunk_size=CHUNK,
    execution_steps=24,
)


class Network(nn.Module):
    """Gives a chunk's positions, quaternions and openings, and the log of their spreads."""

    def __init__(self) -> None:
        super().__init__()
        self.eyes = nn.ModuleList(
            nn.Sequential(
                *(nn.Conv2d(3, 16, 4, 4), nn.GELU(), nn.Conv2d(16, 32, 3, 2, 1), nn.GELU(), nn.Flatten()),
                *(nn.Linear(32 * 6 * 8, 64), nn.LayerNorm(64)),
            )
            for _ in CAMERAS
        )
        self.body = nn.Linear(8, 64)
        self.head = nn.Sequential(
            nn.GELU(), nn.Linear(192, 256), nn.GELU(), nn.Linear(256, 256), nn.GELU(), nn.Linear(256, CHUNK * 16)
        )

    def forward(self, images: torch.Tensor, state: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        seen = [eye(images[:, number]) for number, eye in enumerate(self.eyes)]
        centres, log_spreads = self.head(torch.cat([*seen, self.body(state)], dim=1)).view(-1, CHUNK, 2, 8).unbind(2)
        return centres, log_spreads.clamp(-8, 2)


class LidPolicy:
    def __init__(self, checkpoint: Path) -> None:
        self.network = Network().eval()
        with np.load(checkpoint) as weights:
            self.network.load_state_dict({name: torch.from_numpy(values) for name, values in weights.items()})

    def reset(self, seed: int) -> None:
        self.generator = np.random.default_rng(seed)

    @torch.no_grad()
    def predict(self, observation: Observation) -> np.ndarray:
        images, state = tensor([[observation.sensors[name] for name in CAMERAS]]), tensor([observation.state["state"]])
        centres, log_spreads = (each[0].double().numpy() for each in self.network(images, state))
        # One draw for the whole chunk keeps it smooth.
        rows = centres + np.exp(log_spreads) * self.generator.normal(size=8)
        quaternions = rows[:, 3:7] / np.linalg.norm(rows[:, 3:7], axis=1, keepdims=True)
        return np.c_[ORIGIN_M + UNIT_M * rows[:, :3], quaternions, rows[:, 7] > 0.5]


def train(folder: Path) -> None:
    frames = list(demonstrations(BENCHMARK, UNNORMALISED, stride=5, count=80))
    images = tensor([[each.observation.sensors[name] for name in CAMERAS] for each in frames])
    states, actions = tensor([each.observation.state["state"] for each in frames]), tensor([f.actions for f in frames])
    actions[..., :3] = (actions[..., :3] - torch.tensor(ORIGIN_M)) / UNIT_M
    actions[..., 3:7] *= actions[..., 3:4].sign()
    colour_std, colour_mean = torch.std_mean(images, dim=(0, 3, 4), keepdim=True)
    std, mean = states.std(0) + 0.01, states.mean(0)
    images, states = (images - colour_mean) / colour_std, (states - mean) / std

    torch.manual_seed(0)
    network = Network()

    def loss_of(rows: torch.Tensor) -> torch.Tensor:
        # Without this noise, it is lost as soon as the hand leaves the expert's path.
        centres, log_spreads = network(images[rows], states[rows] + 0.05 * torch.randn(len(rows), 8))
        errors = (centres - actions[rows]).abs()
        return errors.mean() + 0.01 * (errors.detach() / log_spreads.exp() + log_spreads).mean()

    fit(network, loss_of, len(frames), steps=400)
    colours = {"colour_mean": colour_mean.view(-1, 3), "colour_std": colour_std.view(-1, 3)}
    np.savez(folder / "statistics.npz", mean=mean, std=std, **colours)
    np.savez(folder / "weights.npz", **weights_of(network))


def load(folder: Path) -> tuple[LidPolicy, PolicySignature]:
    with np.load(folder / "statistics.npz") as file:
        saved = {name: values.tolist() for name, values in file.items()}
    state = Normalization(mean=saved["mean"], std=saved["std"])
    colours = zip(UNNORMALISED.cameras, saved["colour_mean"], saved["colour_std"], strict=True)
    return LidPolicy(folder / "weights.npz"), UNNORMALISED.replace(
        state_vectors=[each.replace(normalization=state) for each in UNNORMALISED.state_vectors],
        cameras=[camera.replace(normalization=Normalization(mean=mean, std=std)) for camera, mean, std in colours],
    )
