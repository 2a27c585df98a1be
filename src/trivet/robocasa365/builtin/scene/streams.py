"""The random streams that a scene is drawn from. What is drawn from one does not shift the others."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from trivet.contract.environment import EpisodeId


@dataclass(frozen=True)
class SceneStreams:
    layout: np.random.Generator
    style: np.random.Generator
    objects: np.random.Generator
    """All that the task chooses: its fixtures, how far they are open, its objects and their places."""
    clutter: np.random.Generator
    """Distractors, ornaments and the appliances that the task does not use."""
    robot: np.random.Generator

    @classmethod
    def of(cls, episode: EpisodeId, attempt: int) -> SceneStreams:
        """Each attempt at a kitchen has its own, so it does not matter how far the last one got."""
        return cls(*(episode.generator(f"scene/{attempt}/{field.name}") for field in fields(cls)))
