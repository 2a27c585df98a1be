"""Finds benchmarks and their simulators: Trivet's own, then those that other packages offer through entry points."""

from __future__ import annotations

import dataclasses
import importlib
import importlib.metadata
import logging
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from trivet.contract.benchmark import Benchmark, Simulator
from trivet.contract.errors import unknown_name
from trivet.contract.spec import invalid_declaration

BENCHMARK_GROUP = "trivet.benchmarks"
"""Each entry point names a `Benchmark` or a sequence of them."""
SIMULATOR_GROUP = "trivet.simulators"
"""Each entry point names a `Simulator`, and is itself named after the benchmark whose tasks that can run."""

SUITES = ("trivet.robocasa365.benchmarks", "trivet.fallow.benchmarks")
"""Modules with a `BENCHMARKS` tuple."""

_SIMULATOR_MEMBERS = ("name", "scene_version", "renderers", "film_cameras", "has_expert", "prepare", "stages", "open")
logger = logging.getLogger("trivet")
_origins: dict[int, importlib.metadata.EntryPoint] = {}
"""Of each benchmark and simulator that has been found in another package."""


def all_benchmarks() -> dict[str, Benchmark]:
    """By name, Trivet's own first."""
    found = {benchmark.name: benchmark for benchmark in _built_in()}
    for entry, benchmark in _from_other_packages():
        if found.setdefault(benchmark.name, benchmark) is not benchmark:
            logger.warning("Ignoring the benchmark %r of %s: that name is taken.", benchmark.name, entry.value)
    return _with_added_simulators(found)


def find_benchmark(name: str) -> Benchmark:
    """Imports no other package's benchmarks unless it must."""
    benchmarks = {benchmark.name: benchmark for benchmark in _built_in()}
    if name in benchmarks and not importlib.metadata.entry_points(group=SIMULATOR_GROUP):
        return benchmarks[name]
    benchmarks = all_benchmarks()
    if name not in benchmarks:
        raise unknown_name("benchmark", name, benchmarks)
    return benchmarks[name]


def find_simulator(benchmark: Benchmark, name: str | None) -> Simulator:
    """The benchmark's default if `name` is None."""
    by_name = {simulator.name: simulator for simulator in benchmark.simulators}
    if name is not None and name not in by_name:
        raise unknown_name(f"simulator for {benchmark.name}", name, by_name)
    return benchmark.simulators[0] if name is None else by_name[name]


def origin_of(offered: Benchmark | Simulator) -> tuple[ModuleType | None, set[str]]:
    """The module that offers it, and the top-level names that were installed with that. None for Trivet's own."""
    if (entry := _origins.get(_key(offered))) is None:
        return None, set()
    files = (entry.dist and entry.dist.files) or ()
    return importlib.import_module(entry.module), {file.parts[0].removesuffix(".py") for file in files}


def _key(offered: Benchmark | Simulator) -> int:
    """A benchmark is copied to give it a simulator, and the copy has the very same tasks."""
    return id(offered.tasks if isinstance(offered, Benchmark) else offered)


def _built_in() -> Iterator[Benchmark]:
    for suite in SUITES:
        yield from importlib.import_module(suite).BENCHMARKS


def _from_other_packages() -> Iterator[tuple[importlib.metadata.EntryPoint, Benchmark]]:
    for entry, loaded in _loaded(BENCHMARK_GROUP):
        for benchmark in loaded if isinstance(loaded, tuple | list) else [loaded]:
            if isinstance(benchmark, Benchmark):
                _origins[_key(benchmark)] = entry
                yield entry, benchmark
            else:
                logger.warning("Ignoring %s: it should be a trivet.Benchmark or a tuple of them.", entry.value)


def _with_added_simulators(benchmarks: dict[str, Benchmark]) -> dict[str, Benchmark]:
    """A simulator for one benchmark also runs those that are parts of it."""
    for entry, simulator in _loaded(SIMULATOR_GROUP):
        whole = benchmarks.get(entry.name)
        if lacking := [name for name in _SIMULATOR_MEMBERS if not hasattr(simulator, name)]:
            logger.warning("Ignoring %s: a trivet.Simulator has `%s`.", entry.value, lacking[0])
        elif whole is None:
            logger.warning("Ignoring %s: its entry point is named %r, which is no benchmark.", entry.value, entry.name)
        elif simulator.name in [each.name for each in whole.simulators]:
            logger.warning("Ignoring %s: %s has a simulator named %r.", entry.value, whole.name, simulator.name)
        else:
            _origins[_key(simulator)] = entry
            for name, part in benchmarks.items():
                if part.contract is whole.contract and all(task in whole.tasks for task in part.tasks):
                    benchmarks[name] = dataclasses.replace(part, simulators=(*part.simulators, simulator))
    return benchmarks


def _loaded(group: str) -> Iterator[tuple[importlib.metadata.EntryPoint, Any]]:
    for entry in importlib.metadata.entry_points(group=group):
        try:
            yield entry, entry.load()
        except Exception as error:  # One broken package must not hide the others.
            why = invalid_declaration(error) or error
            logger.warning("Ignoring the %s of %s: %s: %s", group.split(".")[1], entry.value, type(why).__name__, why)
