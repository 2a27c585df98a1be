"""Draws a mechanism's sizes and stiffness from their spread over RoboCasa's own scenes."""

from __future__ import annotations

import functools
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trivet.kitchen.sampling.style import Style

FILE = Path(__file__).with_name("official_spreads.json")
"""For each kind of mechanism, the 10th, 50th and 90th percentiles of what `benchmarks.mechanisms` measured."""


@dataclass(frozen=True)
class Dynamics:
    """How a moving part resists. Units are SI, for an angle or a length as the joint has it."""

    mass_kg: float
    damping: float
    frictionloss: float
    armature: float = 0.0
    stiffness: float = 0.0
    preload: float = 0.0
    """How hard the spring pulls it shut when it is shut."""
    is_counterbalanced: bool = False
    """MuJoCo's joint friction is soft, and lets a flap that is left half open creep down under its weight."""


@functools.cache
def official_spreads() -> dict[str, dict[str, list[float]]]:
    return json.loads(FILE.read_text())


@functools.lru_cache(maxsize=2048)
def _quantities(style: Style, fixture: str, part: str) -> dict[str, float]:
    share, spreads = (
        style.generator(f"{fixture} mechanisms").random(),
        official_spreads()[f"{fixture}_{part}" if part else fixture],
    )
    return {quantity: float(np.interp(share, (0, 0.5, 1), spread)) for quantity, spread in spreads.items()}


class Drawn:
    """One kind of mechanism, as a style has it. Index it by quantity, as in `knob["range"]`.

    All parts of a fixture take one percentile, so that a larger door is heavier and a longer rack still clears it.
    """

    def __init__(self, style: Style, fixture: str, part: str = "") -> None:
        self._quantities = _quantities(style, fixture, part)

    def __getitem__(self, quantity: str) -> float:
        return self._quantities[quantity]

    def dynamics(self, mass_kg: float | None = None) -> Dynamics:
        """`mass_kg` is for a kind whose mass was not measured."""
        mass_kg = self["mass"] if mass_kg is None else mass_kg
        return Dynamics(
            mass_kg, self["damping"], self["frictionloss"], self["armature"], self["stiffness"], self["preload"]
        )
