"""A network with the size and shape of a vision-language-action model, and random weights. It needs a GPU."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from trivet import Observation
from trivet.signatures import ROBOCASA365

CHUNK, PATCH, SIDE, DENOISING_STEPS = 16, 14, 224, 10


def _transformer(width: int, layers: int, hidden: int) -> nn.Module:
    layer = nn.TransformerEncoderLayer(width, 16, hidden, 0.0, "gelu", batch_first=True, norm_first=True)
    return nn.TransformerEncoder(layer, layers, nn.LayerNorm(width), enable_nested_tensor=False)


class LargeModel(nn.Module):
    """An encoder for each of three images, a backbone over their 768 tokens, and ten passes of an action head."""

    signature = ROBOCASA365.replace(
        cameras=tuple(camera.replace(shape=(SIDE, SIDE, 3)) for camera in ROBOCASA365.cameras),
        chunk_size=CHUNK,
        execution_steps=CHUNK,
    )

    def __init__(self) -> None:
        super().__init__()
        with torch.device("cuda"):
            self.patches, self.vision = nn.Conv2d(3, 1152, PATCH, PATCH), _transformer(1152, 27, 4304)
            self.backbone = nn.Sequential(nn.Linear(1152, 2048), _transformer(2048, 18, 24576), nn.Linear(2048, 1024))
            self.head = nn.Sequential(_transformer(1024, 18, 6144), nn.Linear(1024, 12))
            self.embed = nn.Linear(12, 1024)
        self.to(torch.bfloat16).eval()

    def predict(self, observation: Observation) -> torch.Tensor:
        return self.predict_batch([observation])[0]

    @torch.inference_mode()
    def predict_batch(self, observations: Sequence[Observation]) -> torch.Tensor:
        images = torch.as_tensor(np.array([list(each.sensors.values()) for each in observations]), device="cuda")
        patches = self.patches(images.flatten(0, 1).permute(0, 3, 1, 2).bfloat16() / 255)
        tokens = self.vision(patches.flatten(2).transpose(1, 2)).reshape(len(observations), -1, 1152)
        context = self.backbone(tokens).mean(dim=1, keepdim=True)
        actions = context.new_zeros(len(observations), CHUNK, 12)
        for _ in range(DENOISING_STEPS):
            actions = actions + self.head(self.embed(actions) + context) / DENOISING_STEPS
        # It moves the hand alone, and gently, so that every episode runs to its horizon.
        return 0.1 * torch.tanh(actions) * (torch.arange(12, device="cuda") < 3)
