"""Reads `--perturb`, and refuses a factor that a simulator cannot apply."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from trivet.contract.benchmark import Simulator
from trivet.contract.errors import UsageError, unknown_name
from trivet.contract.perturbations import LEVELS, Factor


def read_perturbations(given: Any) -> dict[str, int]:
    """From `light:2,camera:1`, a list of such, or a dict of levels. Level 0 is no perturbation, and is left out."""
    levels: dict[Factor, int] = {}
    for name, level in given.items() if isinstance(given, Mapping) else map(_name_and_level, listed(given)):
        factor = read_factor(name)
        if str(level) not in ("0", *map(str, LEVELS)):
            raise UsageError(f"--perturb needs a level from 0 to 3 for each factor, as in {factor}:2.")
        if levels.setdefault(factor, int(level)) != int(level):
            raise UsageError(f"--perturb gives {factor} two levels. Keep one, or use `trivet robustness` for several.")
    return {factor.value: levels[factor] for factor in Factor if levels.get(factor)}


def read_factor(name: Any) -> Factor:
    plain = str(name).lower().replace("-", "_")
    if plain not in list(Factor):
        raise unknown_name("factor", str(name), map(str, Factor))
    return Factor(plain)


def listed(given: Any) -> list[str]:
    """The words of a text, or of several, between commas or spaces."""
    text = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    return re.sub(r"\s*[:=]\s*", ":", text).replace(",", " ").split()


def tasks_with(factor: str, simulator: Simulator, tasks: Sequence[str]) -> list[str]:
    """Those that the factor can change. Actions are delayed on their way to a simulator, so latency suits any."""
    factors_of = getattr(simulator, "factors", lambda task: ())
    return [task for task in tasks if factor == Factor.LATENCY or factor in factors_of(task)]


def require_factor(factor: str, simulator: Simulator, tasks: Sequence[str]) -> None:
    """A task that it left as it was would pass for one on which the policy is robust."""
    changed = tasks_with(factor, simulator, tasks)
    if not changed:
        offered = [each for each in Factor if tasks_with(each, simulator, tasks)]
        raise UsageError(
            f"The {simulator.name} simulator has no factor {factor} for {_some(tasks)}. It has: {', '.join(offered)}."
        )
    if lacking := [task for task in tasks if task not in changed]:
        raise UsageError(
            f"The {simulator.name} simulator has no factor {factor} for {_some(lacking)}. "
            f"Give --tasks {','.join(changed)}"
        )


def _name_and_level(word: str) -> tuple[str, str]:
    name, _, level = word.partition(":")
    return name, level


def _some(tasks: Sequence[str]) -> str:
    return ", ".join(tasks[:4]) + f" and {len(tasks) - 4} more" * (len(tasks) > 4)
