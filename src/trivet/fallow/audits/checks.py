"""What an audit reports."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class AuditCheck:
    """One measurement, and the range that it must lie in."""

    subject: str
    name: str
    measured: float
    unit: str = ""
    least: float | None = None
    most: float | None = None

    @property
    def passed(self) -> bool:
        """A measurement that is not a finite number fails."""
        too_low = self.least is not None and self.measured < self.least
        too_high = self.most is not None and self.measured > self.most
        return math.isfinite(self.measured) and not (too_low or too_high)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
            "measured": float(self.measured) if math.isfinite(self.measured) else None,
            "passed": self.passed,
        }

    def __str__(self) -> str:
        limits = {"at least": self.least, "at most": self.most}
        wanted = " and ".join(f"{words} {limit:g}" for words, limit in limits.items() if limit is not None)
        return f"{self.subject}, {self.name}: {self.measured:.4g} {self.unit}".rstrip() + f"; should be {wanted}"


def near(subject: str, name: str, measured: float, unit: str, expected: float, tolerance: float) -> AuditCheck:
    return AuditCheck(subject, name, measured, unit, expected - tolerance, expected + tolerance)


def holds(subject: str, name: str, fact: object) -> AuditCheck:
    """Measured as 1 if true."""
    return AuditCheck(subject, name, float(bool(fact)), least=1)


@dataclass(frozen=True)
class AuditReport:
    checks: list[AuditCheck]
    documents: Mapping[str, Any] = field(default_factory=dict)
    """JSON data or bytes by file name, to be kept beside the receipt."""

    @property
    def failures(self) -> list[AuditCheck]:
        return [check for check in self.checks if not check.passed]
