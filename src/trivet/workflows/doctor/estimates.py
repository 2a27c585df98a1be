"""How good each signature seems, from episodes of which each has played only some.

These estimates steer the search. The verdict never rests on them, so a poor fit costs episodes and accuses nobody.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

NOISE = 0.25
"""The standard deviation of one signature's merit, between episodes that are equally hard."""
_DIFFICULTY = 0.15
"""That of the episodes' own difficulty, which all signatures share."""
_EFFECT = 0.25
"""That of a change's effect, before it has played."""
_KINSHIP = 0.5
"""The correlation between the effects of two changes of one family."""
_HANDICAP = 0.15
"""Taken off a flip of one camera. That can cure much of a flip of all, which is the more common fault."""
_TOUCHING_M, _FAR_M = 0.01, 1.0


@dataclass(frozen=True)
class Attempt:
    """As much of an episode as the search weighs."""

    progress: float
    succeeded: bool
    nearest_m: float | None = None
    actions_hash: str | None = None

    @property
    def merit(self) -> float:
        """From 0 to 1. Half is progress, and half is how near the hand came, where each halving counts alike."""
        if self.succeeded or self.nearest_m is None:
            return self.progress
        distance_m = min(max(self.nearest_m, _TOUCHING_M), _FAR_M)
        return (self.progress + math.log(_FAR_M / distance_m) / math.log(_FAR_M / _TOUCHING_M)) / 2


@dataclass(frozen=True)
class Prior:
    """What is known of a signature before it has played."""

    family: str
    gain: float = 0.0
    only_camera: str | None = None


def other_flips(priors: Sequence[Prior], number: int) -> list[int]:
    """For a flip of one camera, those of the same camera."""
    camera = priors[number].only_camera
    return [other for other, each in enumerate(priors) if camera and each.only_camera == camera and other != number]


@dataclass(frozen=True)
class Estimates:
    """The posterior of the signatures' effects, where merit = effect + the episode's difficulty + noise."""

    means: NDArray[np.float64]
    covariance: NDArray[np.float64]

    @classmethod
    def of(cls, merits: Sequence[Mapping[int, float]], priors: Sequence[Prior]) -> Estimates:
        """`merits` are each signature's by episode. The first is the declaration, which has played."""
        episodes = 1 + max(max(each, default=0) for each in merits)
        played, values = np.zeros((2, len(merits), episodes))
        for row, each in enumerate(merits):
            played[row, list(each)], values[row, list(each)] = 1.0, list(each.values())
        values = played * (values - values[0].sum() / played[0].sum())
        # This much of what the signatures scored on an episode is put down to the episode.
        shared = played * _DIFFICULTY**2 / (NOISE**2 + played.sum(axis=0) * _DIFFICULTY**2)
        families = np.array([each.family for each in priors])
        kinship = _KINSHIP * (families[:, None] == families) + (1 - _KINSHIP) * np.eye(len(priors))
        before = np.linalg.inv(_EFFECT**2 * kinship)
        covariance = np.linalg.inv(before + (np.diag(played.sum(axis=1)) - shared @ played.T) / NOISE**2)
        evidence = (values.sum(axis=1) - shared @ values.sum(axis=0)) / NOISE**2
        means = covariance @ (evidence + before @ [each.gain for each in priors])
        discounts = np.zeros(len(priors))
        for number in range(len(priors)):
            if others := other_flips(priors, number):
                # A network may do better for losing a camera that misleads it. Then any flip helps, and none is a cure.
                discounts[number] = _HANDICAP + max(0.0, means[others].mean() - means[0])
        return cls(means - discounts, covariance)

    def gains_over(self, other: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each signature's, and their standard deviations."""
        variances = np.diag(self.covariance) + self.covariance[other, other] - 2 * self.covariance[other]
        return self.means - self.means[other], np.sqrt(np.maximum(variances, 0.0))
