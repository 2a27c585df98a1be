"""The global random generators that a policy may draw from: Python's, NumPy's and torch's."""

from __future__ import annotations

import functools
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import numpy as np


class _SeedTorchOnImport:
    """A policy may import torch only once it is running, and its first draws must be seeded too."""

    seed = 0

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "torch" else None
        if spec is not None and spec.loader is not None:
            spec.loader.exec_module = functools.partial(self._import, spec.loader.exec_module)  # type: ignore[method-assign]
        return spec

    def _import(self, run: Callable[[ModuleType], None], torch: ModuleType) -> None:
        run(torch)
        if self in sys.meta_path:
            torch.manual_seed(self.seed)


_SEED_TORCH_ON_IMPORT = _SeedTorchOnImport()


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (the policy's code may use the global generator)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    else:
        _SEED_TORCH_ON_IMPORT.seed = seed
        if _SEED_TORCH_ON_IMPORT not in sys.meta_path:
            sys.meta_path.insert(0, _SEED_TORCH_ON_IMPORT)


def save_generators() -> Callable[[], None]:
    """A function that puts the generators back as they are now."""
    saved: list[tuple[Any, Any]] = [
        (random.setstate, random.getstate()),
        (np.random.set_state, np.random.get_state(legacy=False)),  # noqa: NPY002
    ]
    if torch := sys.modules.get("torch"):
        saved.append((torch.set_rng_state, torch.get_rng_state()))
        if torch.cuda.is_initialized():
            saved.append((torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all()))
        if torch.backends.mps.is_available():
            saved.append((torch.mps.set_rng_state, torch.mps.get_rng_state()))

    def restore() -> None:
        for set_state, state in saved:
            set_state(state)

    return restore


@contextmanager
def keeping_generators() -> Iterator[None]:
    """For Trivet's work in a user's process, whose training must go on as if nothing had been seeded."""
    torch = sys.modules.get("torch")
    restore, torch_seed = save_generators(), torch and torch.initial_seed()
    try:
        yield
    finally:
        if _SEED_TORCH_ON_IMPORT in sys.meta_path:
            sys.meta_path.remove(_SEED_TORCH_ON_IMPORT)
        if torch:
            torch.manual_seed(torch_seed)  # A GPU that has not been used yet starts from the latest seed.
        elif "torch" in sys.modules:
            sys.modules["torch"].seed()
        restore()


def generator_states() -> bytes:
    """Differs once anything has drawn from a global generator."""
    numpys = np.random.get_state(legacy=False)["state"]  # noqa: NPY002
    states = [repr((hash(random.getstate()[1]), numpys["pos"])).encode(), numpys["key"].tobytes()]
    if torch := sys.modules.get("torch"):
        tensors = [torch.get_rng_state(), *(torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else ())]
        states += [each.numpy().tobytes() for each in tensors]
    return b"".join(states)
