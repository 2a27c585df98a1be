"""Keeps an environment open from one episode to the next."""

from __future__ import annotations

import contextlib

from trivet.contract.benchmark import Simulator, SimulatorOptions
from trivet.contract.environment import Environment


class OneEnvironment:
    """Only the latest is kept, since a kitchen can take gigabytes."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._open: tuple[tuple[str, SimulatorOptions], Environment] | None = None

    def get(self, task: str, options: SimulatorOptions) -> Environment:
        if self._open is None or self._open[0] != (task, options):
            self.close()
            self._open = ((task, options), self._simulator.open(task, options))
        return self._open[1]

    def close(self) -> None:
        if self._open is not None:
            (_, environment), self._open = self._open, None
            with contextlib.suppress(Exception):  # One that has just crashed may fail to close, and hide the cause.
                environment.close()
