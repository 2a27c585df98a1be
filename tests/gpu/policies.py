"""Policies for the toy benchmark whose arithmetic, memory and randomness are on the GPU."""

import numpy as np
import torch

DEVICE = "cuda"


def poses(observations):
    return torch.as_tensor(np.array([each.state["ee_pose"][:7] for each in observations]), device=DEVICE)


class Network(torch.nn.Module):
    """Its answers are in 64ths, which every type holds exactly, and no row depends on another."""

    def __init__(self, dtype="float32", on_host=False):
        super().__init__()
        self.gain = torch.nn.Parameter(torch.arange(20.0, 27.0, device=DEVICE))
        self.dtype, self.on_host = getattr(torch, dtype), on_host

    def predict(self, observation):
        return self.predict_batch([observation])[0]

    def predict_batch(self, observations):
        actions = (torch.round(32 * torch.sin(self.gain * poses(observations))) / 64).to(self.dtype)
        return actions.detach().float().cpu().numpy() if self.on_host else actions


def network(**arguments):
    return Network(**arguments).eval()


class Sampling:
    def predict(self, observation):
        return torch.rand(7, device=DEVICE) - 0.5


class Forgetful:
    """It has no `reset`, so each episode would begin with the last one's momentum."""

    def __init__(self):
        self.momentum = torch.zeros(7, device=DEVICE)

    def predict(self, observation):
        self.momentum.add_(poses([observation])[0], alpha=0.01)
        return torch.sin(self.momentum)


class Greedy(Network):
    """Each row takes three tenths of the card's free memory."""

    def __init__(self):
        super().__init__()
        self.row_bytes = int(0.3 * torch.cuda.mem_get_info()[0])
        self.eval()

    def predict_batch(self, observations):
        torch.cuda.empty_cache()
        torch.empty((len(observations), self.row_bytes), dtype=torch.uint8, device=DEVICE)
        return super().predict_batch(observations)
