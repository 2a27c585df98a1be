"""Compares what a policy is shown, under each signature, with the statistics of what it was trained on.

Only the starts of episodes are compared. Later, a policy that has strayed sees odd things under any signature.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trivet.contract.conventions import ImageLayout
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Action, Observation
from trivet.policies.driver import Driver
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.jobs import Job
from trivet.runs.rollout.actors import observer

_LEAST_SPREAD = 0.01
"""In metres or radians. A value that never varied in training may still differ by rounding."""
_STRANGE = 5.0
"""In spreads."""
_TELLING = 3.0
"""A difference in surprise that is more than chance: as much as one value that is four spreads out."""
_LARGEST_PRIOR = 0.25

Deviations = dict[str, list[float]]
"""For each input that has statistics, how many spreads each of its values is from their centre."""


def has_statistics(signature: PolicySignature) -> bool:
    """A policy's own adapters change what the signature's statistics describe."""
    vectors = any(each.normalization or each.statistics for each in signature.state_vectors)
    return not signature.adapters and (vectors or any(each.normalization for each in signature.cameras))


@dataclass(frozen=True)
class MeasureDeviations(Job[list[Deviations]]):
    """At one episode's first query, for each of the signatures. The policy is not asked."""

    task: str
    index: int
    signatures_json: list[str]

    def run(self, context: JobContext) -> list[Deviations]:
        rollout = context.begin(self.task, self.index)
        observe, found = observer(rollout.environment, rollout.episode), []
        for signature in map(PolicySignature.model_validate_json, self.signatures_json):
            # Normalising would clip the very values that matter, and hide those that never varied.
            plain = signature.replace(state_vectors=[v.replace(normalization=None) for v in signature.state_vectors])
            driver = Driver(plain, context.plan.benchmark.contract)
            driver.reset()
            while isinstance(shown := driver.act(observe), Action) and rollout.verdict is None:
                rollout.replay([shown])
            found.append(dict(_deviations(signature, shown)) if isinstance(shown, Observation) else {})
        return found


def _deviations(signature: PolicySignature, shown: Observation) -> Iterator[tuple[str, list[float]]]:
    places = signature.proprioception.parts()
    for vector in signature.state_vectors:
        if statistics := vector.statistics or vector.normalization:
            length = min(statistics.length, sum(places[part][1].stop - places[part][1].start for part in vector.parts))
            centre, spread = (np.atleast_2d(each)[0, :length] for each in statistics.centre_and_spread())
            values = np.atleast_2d(shown.state[vector.name])[-1, :length]
            known = np.array(statistics.mask or (True,) * length)[:length]
            yield f'state["{vector.name}"]', (known * (values - centre) / np.maximum(spread, _LEAST_SPREAD)).tolist()
    for camera in signature.cameras:
        if camera.normalization and camera.name in shown.sensors:
            channels = np.moveaxis(shown.sensors[camera.name], -3 if camera.layout is ImageLayout.CHW else -1, 0)
            means = channels.reshape(3, -1).mean(axis=1, dtype=np.float64)
            yield f'sensors["{camera.name}"]', (np.array(camera.normalization.mask or True) * means).tolist()


def _typical(starts: Sequence[Deviations]) -> dict[str, NDArray[np.float64]]:
    names = dict.fromkeys(name for start in starts for name in start)
    return {name: np.median([np.abs(start[name]) for start in starts if name in start], axis=0) for name in names}


def surprise(starts: Sequence[Deviations]) -> float:
    """A negative log-likelihood with heavy tails, since a new scene puts some values far out under any signature."""
    return float(sum(np.log1p(sizes**2).sum() for sizes in _typical(starts).values()))


def expected_gain(relief: float) -> float:
    """In merit, for a change that lowers the surprise by `relief`."""
    return _LARGEST_PRIOR * float(np.tanh(relief / _TELLING / 2))


def strange_inputs(declared: Sequence[Deviations], reliefs: dict[str, float]) -> Iterator[str]:
    """`reliefs` are by the changes' names."""
    for name, sizes in _typical(declared).items():
        if places := np.flatnonzero(sizes > _STRANGE).tolist():
            yield (
                f"{name} starts far from its training statistics, by "
                f"up to {sizes.max():.0f} times their spread, at the indices {places}."
            )
    if (most := max(reliefs.values(), default=0.0)) > _TELLING:
        best = " or ".join(repr(name) for name, relief in reliefs.items() if relief == most)
        yield f"The inputs fit their training statistics better with {best}."
