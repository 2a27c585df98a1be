"""Trains `policy.py` on the CPU to copy the actions in datasets from `trivet export lerobot`."""

from pathlib import Path
from typing import Annotated

import av
import numpy as np
import pandas as pd
import torch
import typer
from PIL import Image
from policy import CAMERAS, CHUNK, SIDE, LearnedPolicy, Network

BATCH = 64


def read_dataset(root: Path) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """For each frame: the images, the state, and the next `CHUNK` actions, the last of an episode being repeated."""
    for needed in ("data", *(f"videos/observation.images.{name}" for name in CAMERAS)):
        if not (root / needed).is_dir():
            raise typer.BadParameter(f"{root} has no {needed}. Make it with `trivet export lerobot`.")
    table = pd.read_parquet(sorted(root.glob("data/*/*.parquet")))
    last_rows = table.groupby("episode_index")["index"].transform("max").to_numpy()
    following = np.minimum(np.arange(len(table))[:, None] + np.arange(CHUNK), last_rows[:, None])
    images = np.empty((len(table), len(CAMERAS), SIDE, SIDE, 3), np.uint8)
    for camera, name in enumerate(CAMERAS):
        row = 0
        for path in sorted(root.glob(f"videos/observation.images.{name}/*/*.mp4")):
            with av.open(path) as video:
                for frame in video.decode(video=0):
                    # As Trivet will shrink what the policy sees.
                    images[row, camera] = frame.to_image().resize((SIDE, SIDE), Image.Resampling.BILINEAR)
                    row += 1
    arrays = images, np.stack(table["observation.state"]), np.stack(table["action"])[following]
    return tuple(map(torch.from_numpy, arrays))


def recoloured(images: torch.Tensor) -> torch.Tensor:
    """Kitchens and kettles come in more colours than a few hundred episodes show."""
    return images[..., torch.randperm(3)] * torch.empty(len(images), 1, 1, 1, 3).uniform_(0.8, 1.2)


def train(
    datasets: list[Path],
    checkpoint: Path,
    steps: Annotated[int, typer.Option(min=10, help="Of 64 frames each.")] = 5000,
    start_from: Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="Earlier weights.")] = None,
) -> None:
    """Learn from all of the DATASETS, and write the weights to CHECKPOINT."""
    if not checkpoint.parent.is_dir():
        raise typer.BadParameter(f"There is no folder {checkpoint.parent} to write to.")
    torch.manual_seed(0)
    images, states, actions = (torch.cat(parts) for parts in zip(*map(read_dataset, datasets), strict=True))
    network = LearnedPolicy(str(start_from)).network.train() if start_from else Network()
    network = network.to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 1e-3 if start_from else 3e-3, total_steps=steps, pct_start=0.15
    )
    losses = []
    for step in range(1, steps + 1):
        rows = torch.randint(len(images), (BATCH,))
        loss = (network(recoloured(images[rows]), states[rows]) - actions[rows]).abs().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if step % (steps // 10) == 0:
            print(f"Step {step}: mean error {np.mean(losses[-(steps // 10) :]):.4f}", flush=True)
    with checkpoint.open("wb") as file:
        np.savez(file, **{name: values.numpy() for name, values in network.state_dict().items()})


if __name__ == "__main__":
    typer.run(train)
