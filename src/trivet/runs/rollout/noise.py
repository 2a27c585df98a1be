"""Noise on an expert's arm, so that its demonstrations show how to get back on course."""

from __future__ import annotations

import numpy as np

from trivet.adapters.layout import ActionLayout
from trivet.contract.action_spaces import EEActionSpace
from trivet.contract.benchmark import Contract
from trivet.contract.values import Action

_FULL_SCALE = 0.05
"""In metres or radians, for an action that has no units of its own. A RoboCasa365 action of 1 asks for 0.05 m."""


def with_noise(action: Action, deviation: float, contract: Contract, generator: np.random.Generator) -> Action:
    """Gaussian, on the arm alone. An absolute pose keeps its rotation."""
    embodiment = next(each for each in contract.embodiments if action.kind in (each.name, None))
    layout, limits = ActionLayout.of(embodiment.action), embodiment.action_range
    if layout.arm is None:
        return action
    span = layout.spans["arm"]
    if isinstance(layout.arm, EEActionSpace) and not layout.arm.delta:
        span = slice(span.start, span.start + 3)
    values = np.array(action.values, np.float64)
    unit = 1.0 if limits and limits.scale else _FULL_SCALE
    values[span] += generator.normal(0, deviation * unit, span.stop - span.start)
    return Action(values.clip(limits.low, limits.high) if limits else values, action.kind)
