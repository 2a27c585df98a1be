"""Plans and makes the average of what overlapping chunks say for each step."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from trivet.adapters.actions import LARGEST_VALUE
from trivet.adapters.findings import Findings
from trivet.adapters.layout import ActionLayout
from trivet.adapters.rotations import decode, encode
from trivet.contract.action_spaces import EEActionSpace
from trivet.contract.conventions import DeltaOrigin
from trivet.contract.signature import PolicySignature

Rows = NDArray[np.float64]


class Ensembler:
    """Works on the policy's own values, once their normalisation is undone. A chunk comes every `execution_steps`."""

    def __init__(self, signature: PolicySignature, findings: Findings) -> None:
        assert signature.ensemble is not None
        self._coefficient, self._period = signature.ensemble.coefficient, signature.execution_steps
        layout = ActionLayout.of(signature.action_space)
        self._arm = layout.arm if isinstance(layout.arm, EEActionSpace) else None
        self._rotation = slice(layout.spans["arm"].start + 3, layout.spans["arm"].stop) if self._arm else slice(0)
        self._chunks: list[Rows] = []
        """What is left of each, the oldest first."""
        _refuse_the_impossible(signature, layout, findings)
        findings.convert(
            "action.ensemble",
            f"each action is the mean of up to {math.ceil(signature.chunk_size / self._period)} overlapping chunks, "
            f"weighted by exp({-self._coefficient:g} i), where i is 0 for the oldest",
            lossy=True,
        )

    def reset(self) -> None:
        self._chunks = []

    def __call__(self, chunk: Rows) -> list[Rows]:
        """Take a new chunk, and give the actions that run until the next."""
        chunks = [*self._chunks, chunk]
        self._chunks = [each[self._period :] for each in chunks if len(each) > self._period]
        return [
            self._mean(np.array([each[step] for each in chunks if len(each) > step])) for step in range(self._period)
        ]

    def _mean(self, rows: Rows) -> Rows:
        # An invalid row goes on as it is, to be refused: a small weight must not hide it.
        chosen: Rows = rows[np.argmin((np.abs(rows) < LARGEST_VALUE).all(axis=1))]
        if len(rows) == 1 or not (np.abs(chosen) < LARGEST_VALUE).all():
            return chosen
        exponents = -self._coefficient * np.arange(len(rows))
        weights = np.exp(exponents - exponents.max())
        weights /= weights.sum()
        mean: Rows = weights @ rows
        if (arm := self._arm) is None:
            return mean
        # The plain mean serves for 6D values and small deltas. The others have two far-apart names for one rotation.
        if arm.rotation.width == 4:
            mean[self._rotation] = _mean_quaternion(rows[:, self._rotation], weights)
        elif arm.rotation.width == 3 and not arm.delta:
            unit = arm.scale.rotation if arm.scale else 1.0
            turns = np.array([decode(each, arm.rotation) for each in (unit * rows[:, self._rotation]).tolist()])
            x, y, z, w = _mean_quaternion(turns, weights)
            mean[self._rotation] = np.array(encode((x, y, z, w), arm.rotation)) / unit
        return mean


def _mean_quaternion(quaternions: Rows, weights: Rows) -> Rows:
    """Its length is their mean length, so that disagreement never makes it invalid, and wrong lengths still do."""
    signs = np.where(quaternions @ quaternions[weights.argmax()] < 0, -1.0, 1.0)
    mean: Rows = (weights * signs) @ quaternions
    length = np.linalg.norm(mean)
    return mean * float(weights @ np.linalg.norm(quaternions, axis=1) / length) if length else mean


def _refuse_the_impossible(signature: PolicySignature, layout: ActionLayout, findings: Findings) -> None:
    if signature.execution_steps == signature.chunk_size:
        findings.refuse(
            "action.ensemble",
            f"no chunks overlap, since execution_steps and chunk_size are both {signature.chunk_size}.",
            "declare the policy's chunk_size with fewer execution_steps (ACT takes 1), or remove ensemble.",
        )
    if layout.arm and layout.arm.delta and layout.arm.delta_origin is DeltaOrigin.CHUNK_START:
        findings.refuse(
            "action.ensemble",
            "each chunk is relative to the pose at its own query, so a mean of their values names no target.",
            "remove ensemble, or make the chunks absolute with an Adapter.",
        )
    if layout.repeats or not layout.spans:
        findings.refuse(
            "action.ensemble",
            "rotations need a mean of their own, which is made only for one declared arm.",
            "remove ensemble, and average in the policy or with an Adapter.",
        )
