"""Finds benchmarks: Trivet's own, and those that other packages offer through an entry point."""

from __future__ import annotations

import importlib
import importlib.metadata
import logging
from collections.abc import Iterator
from types import ModuleType

from trivet.contract.benchmark import Benchmark, Simulator
from trivet.contract.errors import unknown_name
from trivet.contract.spec import invalid_declaration

ENTRY_POINT_GROUP = "trivet.benchmarks"
"""Each entry point names a `Benchmark` or a sequence of them."""

SUITES = ("trivet.robocasa365.benchmarks", "trivet.fallow.benchmarks")
"""Modules with a `BENCHMARKS` tuple."""

logger = logging.getLogger("trivet")
_origins: dict[int, importlib.metadata.EntryPoint] = {}
"""By the id of each benchmark that has been found in another package."""


def all_benchmarks() -> dict[str, Benchmark]:
    """By name, Trivet's own first."""
    found = {benchmark.name: benchmark for benchmark in _built_in()}
    for entry, benchmark in _from_other_packages():
        if found.setdefault(benchmark.name, benchmark) is not benchmark:
            logger.warning("Ignoring the benchmark %r of %s: that name is taken.", benchmark.name, entry.value)
    return found


def find_benchmark(name: str) -> Benchmark:
    """Raises `UsageError`, suggesting the nearest name, if there is none."""
    # Other packages are not imported for a built-in benchmark, so they can neither slow nor break it.
    for benchmark in _built_in():
        if benchmark.name == name:
            return benchmark
    found = all_benchmarks()
    if name not in found:
        raise unknown_name("benchmark", name, found)
    return found[name]


def find_simulator(benchmark: Benchmark, name: str | None) -> Simulator:
    """The benchmark's default if `name` is None."""
    by_name = {simulator.name: simulator for simulator in benchmark.simulators}
    if name is not None and name not in by_name:
        raise unknown_name("simulator", name, by_name)
    return benchmark.simulators[0] if name is None else by_name[name]


def origin_of(benchmark: Benchmark) -> tuple[ModuleType | None, set[str]]:
    """The module that offers it, and the top-level names that were installed with that. None for Trivet's own."""
    if (entry := _origins.get(id(benchmark))) is None:
        return None, set()
    files = (entry.dist and entry.dist.files) or ()
    return importlib.import_module(entry.module), {file.parts[0].removesuffix(".py") for file in files}


def _built_in() -> Iterator[Benchmark]:
    for suite in SUITES:
        yield from importlib.import_module(suite).BENCHMARKS


def _from_other_packages() -> Iterator[tuple[importlib.metadata.EntryPoint, Benchmark]]:
    for entry in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP):
        try:
            loaded = entry.load()
        except Exception as error:  # One broken package must not hide the others.
            why = invalid_declaration(error) or error
            logger.warning("Ignoring the benchmarks of %s: %s: %s", entry.value, type(why).__name__, why)
            continue
        for benchmark in loaded if isinstance(loaded, tuple | list) else [loaded]:
            if isinstance(benchmark, Benchmark):
                _origins[id(benchmark)] = entry
                yield entry, benchmark
            else:
                logger.warning("Ignoring %s: it should be a trivet.Benchmark or a tuple of them.", entry.value)
