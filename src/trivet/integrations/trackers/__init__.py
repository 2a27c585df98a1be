"""Experiment trackers, each behind the same two methods."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol


class ScoreLog(Protocol):
    def write(self, axis: str, step: int, scalars: Mapping[str, float], videos: Mapping[str, Path]) -> None:
        """Values and MP4 files by tag. `axis` names what `step` counts, which is the same for all points of a tag."""

    def close(self) -> None: ...
