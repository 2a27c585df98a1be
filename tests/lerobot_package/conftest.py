"""Tiny checkpoints that the real `lerobot-train` makes from an export of the toy benchmark."""

import sys

import pytest
import torch
from lerobot.scripts import lerobot_train

import trivet
from tests.toy.install import toy_installed
from trivet import Camera, CameraOrientation, Frame, GripperFormat, RotationFormat
from trivet.integrations.lerobot.export import export_lerobot

PLUGIN = [
    "--env.discover_packages_path=trivet.integrations.lerobot.plugin",
    "--env.type=trivet",
    "--env.benchmark=toy",
    "--eval.batch_size=1",
    "--eval.n_episodes=1",
]
SMALL = {
    "act": "dim_model=32 dim_feedforward=32 n_encoder_layers=1 use_vae=false chunk_size=6 n_action_steps=4",
    "diffusion": "down_dims=[16] horizon=4 n_action_steps=2 num_inference_steps=2 drop_n_last_frames=1",
}
torch.set_num_threads(1)


def call(main, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["lerobot", *map(str, arguments)])
        main()


def train(kind, dataset, out, *more):
    settings = [f"type={kind}", "device=cpu", "push_to_hub=false", "pretrained_backbone_weights=null"]
    call(
        lerobot_train.main,
        *(f"--policy.{each}" for each in [*settings, *SMALL[kind].split()]),
        *("--dataset.repo_id=local/toy", f"--dataset.root={dataset}", f"--output_dir={out}"),
        *("--steps=2", "--batch_size=2", "--num_workers=0", "--trackio.enable=false", *more),
    )
    return out


@pytest.fixture(scope="session", autouse=True)
def _toy():
    with toy_installed():
        yield


@pytest.fixture(scope="session")
def dataset(_toy, tmp_path_factory):
    """In conventions that are not the benchmark's, so that nothing fits by accident."""
    from trivet_toy import CONTRACT

    folder, own = tmp_path_factory.mktemp("export"), CONTRACT.signature
    signature = own.replace(
        action_space=own.action_space.replace(
            rotation=RotationFormat.EULER_XYZ, gripper=GripperFormat.UNSIGNED, frame=Frame.TOOL
        ),
        cameras=[Camera(name="front", source="top", shape=(48, 64, 3), orientation=CameraOrientation.ROTATED_180)],
    )
    run = trivet.evaluate("toy", folder / "run", workers=1, videos="none", progress=False)
    export_lerobot([run.path], folder / "dataset", signature=signature, workers=1)
    return folder / "dataset"


@pytest.fixture(scope="session")
def act(dataset, tmp_path_factory):
    return train(
        "act", dataset, tmp_path_factory.mktemp("act") / "out", *PLUGIN, "--env.task=Reach", "--env_eval_freq=2"
    )


@pytest.fixture(scope="session")
def diffusion(dataset, tmp_path_factory):
    return train("diffusion", dataset, tmp_path_factory.mktemp("diffusion") / "out")
