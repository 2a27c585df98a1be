"""The ways in which an episode can be perturbed, and how large each level is in every simulator."""

from __future__ import annotations

from collections.abc import Mapping
from enum import auto
from typing import Any

import numpy as np

from trivet.contract.enums import TextEnum
from trivet.contract.environment import EpisodeId

LEVELS = (1, 2, 3)


class Factor(TextEnum):
    """One thing about an episode that `--perturb` can change."""

    LIGHT = auto()
    CAMERA = auto()
    WRIST_CAMERA = auto()
    TEXTURES = auto()
    IMAGE_NOISE = auto()
    DISTRACTORS = auto()
    OBJECT_INSTANCE = auto()
    OBJECT_POSE = auto()
    ROBOT_START = auto()
    DYNAMICS = auto()
    LANGUAGE = auto()
    LATENCY = auto()


UNSEEN_BY_THE_EXPERT = frozenset(
    (Factor.LIGHT, Factor.CAMERA, Factor.WRIST_CAMERA, Factor.TEXTURES, Factor.IMAGE_NOISE, Factor.LANGUAGE)
)
"""These change only pixels or words. An expert reads neither, so it plays them just as it does the plain episode."""

_SIZES: dict[Factor, dict[str, tuple[Any, Any, Any]]] = {
    Factor.LIGHT: {"gain": (1.25, 1.6, 2.2), "tint": (0.08, 0.16, 0.3), "degrees": (20, 45, 90)},
    Factor.CAMERA: {"metres": (0.05, 0.1, 0.2), "radians": (0.05, 0.1, 0.2)},
    Factor.WRIST_CAMERA: {"metres": (0.005, 0.015, 0.03), "radians": (0.025, 0.05, 0.1)},
    Factor.TEXTURES: {
        "surfaces": (
            "the worktop",
            "the worktop, tiles, walls and floor",
            "the worktop, tiles, walls, floor and cabinets",
        )
    },
    Factor.IMAGE_NOISE: {"blur": (0.5, 1, 2), "deviation": (6, 15, 30)},
    Factor.DISTRACTORS: {"count": (2, 4, 6)},
    Factor.OBJECT_INSTANCE: {
        "source": (
            "of the same split",
            "of the other split",
            "of the other split, in a new colour, and 15% smaller unless it is a container",
        )
    },
    Factor.OBJECT_POSE: {"metres": (0.03, 0.06, 0.09), "degrees": (10, 20, 35)},
    Factor.ROBOT_START: {"metres": (0.05, 0.1, 0.2), "degrees": (5, 10, 20), "arm_radians": (0.1, 0.25, 0.5)},
    Factor.DYNAMICS: {"mass": (1.15, 1.3, 1.5), "friction": (1.1, 1.2, 1.3)},
    Factor.LANGUAGE: {"which": ("first", "second", "third")},
    Factor.LATENCY: {"milliseconds": (50, 100, 200)},
}
_IN_WORDS = {
    Factor.LIGHT: "The lights are {gain} times as bright or as dim, tinted by {tint:.0%} and turned by {degrees}°",
    Factor.CAMERA: "Each scene camera is moved by {metres} m and turned by {radians} rad",
    Factor.WRIST_CAMERA: "The wrist camera is moved by {metres} m and turned by {radians} rad",
    Factor.TEXTURES: "New patterns and colours cover {surfaces}",
    Factor.IMAGE_NOISE: "Images are blurred by {blur} in 256 pixels, with noise of {deviation} in 255 levels",
    Factor.DISTRACTORS: "{count} more objects stand near the work",
    Factor.OBJECT_INSTANCE: "Each of the task's objects is another of its kind, {source}",
    Factor.OBJECT_POSE: "Each of the task's objects is moved by {metres} m and turned by {degrees}°",
    Factor.ROBOT_START: "The arm starts {arm_radians} rad away, and a mobile base {metres} m and {degrees}° away",
    Factor.DYNAMICS: "Masses are {mass} times as large or as small, and friction {friction} times",
    Factor.LANGUAGE: "The instruction is the {which} of the task's three paraphrases",
    Factor.LATENCY: "Every action is delayed by {milliseconds} ms",
}


def size_of(factor: str, level: int) -> dict[str, Any]:
    return {name: by_level[level - 1] for name, by_level in _SIZES[Factor(factor)].items()}


def in_words(factor: str, level: int) -> str:
    """A sentence, without its full stop."""
    return _IN_WORDS[Factor(factor)].format(**size_of(factor, level))


def as_option(levels: Mapping[str, int]) -> str:
    """As `--perturb` takes them."""
    return ",".join(f"{factor}:{level}" for factor, level in levels.items())


class Perturbations:
    """Those of one episode, and a record of what was drawn for each."""

    def __init__(self, levels: Mapping[str, int], episode: EpisodeId) -> None:
        self.levels, self.episode = levels, episode
        self._drawn: dict[str, dict[str, Any]] = {}

    def __contains__(self, factor: Factor) -> bool:
        return factor in self.levels

    def __bool__(self) -> bool:
        return bool(self.levels)

    def size(self, factor: Factor) -> dict[str, Any]:
        return size_of(factor, self.levels[factor])

    def generator(self, factor: Factor, *purpose: object) -> np.random.Generator:
        """It is the same at every level, so a higher level goes further in the same direction."""
        return self.episode.generator("/".join(map(str, ("perturb", factor, *purpose))))

    def note(self, factor: Factor, drawn: dict[str, Any]) -> None:
        """`drawn` is JSON data."""
        self._drawn[factor] = drawn

    @property
    def configuration(self) -> dict[str, Any]:
        """To be added to the episode's own, and so to its `start_hash`. Empty where nothing is perturbed."""
        drawn = {name: {"level": level, **self._drawn.get(name, {})} for name, level in self.levels.items()}
        return {"perturbations": drawn} if drawn else {}
