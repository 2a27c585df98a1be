"""The global random generators that a policy may draw from: Python's, NumPy's and torch's."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (the policy's code may use the global generator)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def save_generators() -> Callable[[], None]:
    """A function that puts the generators back as they are now."""
    saved: list[tuple[Any, Any]] = [
        (random.setstate, random.getstate()),
        (np.random.set_state, np.random.get_state()),  # noqa: NPY002
    ]
    if torch := sys.modules.get("torch"):
        saved.append((torch.set_rng_state, torch.get_rng_state()))
        if torch.cuda.is_initialized():
            saved.append((torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all()))

    def restore() -> None:
        for set_state, state in saved:
            set_state(state)

    return restore
