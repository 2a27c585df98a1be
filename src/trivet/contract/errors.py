"""Every error that Trivet raises on purpose. Each message names the cause and the fix."""

from __future__ import annotations

import difflib
import shlex
import sys
from collections.abc import Iterable


class TrivetError(Exception):
    """An expected failure, shown to the user without a traceback."""

    exit_status = 1


class UsageError(TrivetError):
    """The request cannot be met as given. Nothing was simulated or written."""

    exit_status = 2


class IncompatiblePolicyError(UsageError):
    """A policy's signature cannot be joined to a benchmark."""


class PolicyOutputError(TrivetError):
    """A policy returned something of the wrong shape or type. The episode has no outcome."""


class PolicyConnectionError(TrivetError):
    """A policy's server was absent, slow or undecodable. The episode has no outcome, and may be retried."""


class InvalidActionError(TrivetError, ValueError):
    """A well-shaped action holds invalid values. In a run, the episode is a policy failure."""


class SimulatorError(TrivetError):
    """A simulator could not start an episode, or crashed in one. The episode has no outcome, and may be retried."""


def unknown_name(kind: str, name: str, choices: Iterable[str]) -> UsageError:
    """The error for a name that is not among `choices`, suggesting the nearest one."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(name[:200].lower(), by_lower_case, n=1, cutoff=0.5)
    advice = f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
    if not nearest or len(by_lower_case) <= 12:
        advice += f" Choose from: {', '.join(by_lower_case.values())}."
    return UsageError(f"Unknown {kind} {name!r}.{advice}")


def missing_extra(feature: str, extra: str) -> UsageError:
    """The error for a feature whose optional dependencies are not installed."""
    return UsageError(f"{feature} needs the {extra!r} extra. Run: {install_command(f'trivet[{extra}]')}")


def install_command(requirement: str) -> str:
    """pip finds Trivet itself already there, however it was installed, and adds only what is missing."""
    return shlex.join([sys.executable, "-m", "pip", "install", requirement])
