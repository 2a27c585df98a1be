"""The network of examples/learned, by a cheaper recipe: ten kitchens, and a second loss on where the lever is."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch

from benchmarks.doctor_networks.training import demonstrations, fit, tensor, weights_of
from examples.learned.policy import CAMERAS, POLICY_SIGNATURE, LearnedPolicy, Network
from trivet import Normalization, PolicySignature

BENCHMARK = "robocasa365"
SCENES = {"tasks": "TurnOnElectricKettle", "split": "target"}
MAX_STEPS = 120


def train(folder: Path) -> None:
    frames = list(demonstrations(BENCHMARK, POLICY_SIGNATURE, stride=3, count=320, **SCENES))
    images = tensor([[each.observation.sensors[name] for name in CAMERAS] for each in frames])
    states = tensor([each.observation.state["state"] for each in frames])
    actions, targets_m = tensor([each.actions for each in frames]), tensor([each.target_m for each in frames])

    torch.manual_seed(0)
    network, locator = Network().to(memory_format=torch.channels_last), torch.nn.Linear(256, 3)
    features = {}
    network.head[-1].register_forward_pre_hook(lambda _, inputs: features.update(last=inputs[0]))

    def loss_of(rows: torch.Tensor) -> torch.Tensor:
        lit = images[rows] * torch.empty(len(rows), 1, 1, 1, 3).uniform_(0.8, 1.2)
        imitation = (network(lit, states[rows]) - actions[rows]).abs().mean()
        return imitation + 0.5 * (locator(features["last"]) - targets_m[rows]).abs().mean()

    fit(torch.nn.ModuleList([network, locator]), loss_of, len(frames), steps=5000)
    np.savez(folder / "statistics.npz", mean=states.mean(0), std=states.std(0))
    np.savez(folder / "weights.npz", **weights_of(network))


def load(folder: Path) -> tuple[LearnedPolicy, PolicySignature]:
    """It normalises by itself, so its signature only notes the statistics, as that of a LeRobot checkpoint does."""
    with np.load(folder / "statistics.npz") as saved:
        statistics = Normalization(mean=saved["mean"].tolist(), std=saved["std"].tolist())
    vectors = [each.replace(statistics=statistics) for each in POLICY_SIGNATURE.state_vectors]
    return LearnedPolicy(str(folder / "weights.npz")), POLICY_SIGNATURE.replace(state_vectors=vectors)
