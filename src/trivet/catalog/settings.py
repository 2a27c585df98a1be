"""The options that simulators declare for themselves."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from pydantic import BaseModel

from trivet.catalog.registry import all_benchmarks
from trivet.contract.benchmark import Simulator


class Setting(NamedTuple):
    simulator: str
    description: str


def settings_model(simulator: Simulator) -> type[BaseModel] | None:
    model: type[BaseModel] | None = getattr(simulator, "settings", None)
    return model


def settings_of(simulators: Iterable[Simulator]) -> dict[str, Setting]:
    return {
        name: Setting(simulator.name, field.description or "")
        for simulator in simulators
        if (model := settings_model(simulator))
        for name, field in model.model_fields.items()
    }


def all_settings() -> dict[str, Setting]:
    """Of every simulator that is installed."""
    return settings_of(simulator for benchmark in all_benchmarks().values() for simulator in benchmark.simulators)
