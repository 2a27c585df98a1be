"""The registry of physical constants. None was measured, so the inventory lists each as an estimate."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    subject: str
    """The object or substance, as a calibration record names it."""
    quantity: str
    value: float
    unit: str
    meaning: str


_REGISTRY: dict[tuple[str, str], Estimate] = {}


def estimate(subject: str, quantity: str, value: float, unit: str, meaning: str) -> float:
    """Register a constant where it is defined, and return its value."""
    entry = Estimate(subject, quantity, float(value), unit, meaning)
    if _REGISTRY.setdefault((subject, quantity), entry) != entry:
        raise ValueError(f"{subject} already has another estimate of {quantity}.")
    return entry.value


def registered_estimates() -> list[Estimate]:
    """The constants of every module imported so far, by subject and quantity."""
    return [_REGISTRY[key] for key in sorted(_REGISTRY)]


AMBIENT_C = estimate("room", "temperature", 22, "degC", "Of the air, the furniture and the robot's arm")
