"""Accounts of conserved quantities."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

LEDGER_TOLERANCE = 1e-9
"""The largest relative error that a ledger may show."""


class Ledger:
    """What a system started with, and all that has crossed its boundary since."""

    def __init__(self, opening: float, accounts: Iterable[str]) -> None:
        self.opening = opening
        self.gains = dict.fromkeys(accounts, 0.0)

    def gain(self, account: str, amount: float) -> None:
        """Record what came in by one route. A loss is negative."""
        self.gains[account] += amount

    def relative_error(self, stored: float) -> float:
        """How far `stored`, which the caller sums from its own state, is from what the accounts leave."""
        turnover = abs(self.opening) + sum(map(abs, self.gains.values()))
        error = abs(self.opening + sum(self.gains.values()) - stored)
        return error / turnover if turnover else error

    def state(self, stored: float) -> dict[str, Any]:
        return {
            "opening": self.opening,
            "gains": dict(self.gains),
            "stored": stored,
            "relative_error": self.relative_error(stored),
        }
