"""Reads `--over`, and gives each value its order, its folder's name and its training step."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trivet.contract.errors import UsageError
from trivet.policies.addresses import is_address
from trivet.policies.arguments import read_value
from trivet.policies.checkpoints import is_weights, training_step
from trivet.policies.lerobot.checkpoint import SCHEME
from trivet.policies.redaction import CONCEALED, concealed
from trivet.runs.storage.studies import StudyRow

MOST_VALUES = 500
_LONGEST_NAME = 60
_OTHER_FILES = ("study.json", "report.html", "report.csv", "report.md", "tracking.json", "tensorboard", "wandb")
_ADVICE = "as in --over checkpoint=a.pt,b.pt, --over 'checkpoint=ckpt/*.pt', --over seed=0,1,2 or --over policy=P,Q"


@dataclass(frozen=True)
class SweptValue:
    value: Any
    recorded: Any
    """As `study.json` has it: without secrets, and for a live policy its name."""


def read_over(over: Any) -> tuple[str, list[SweptValue]]:
    """From `KEY=A,B`, or a dict of one key. There, live policies are given as a dict by their names."""
    given: Any
    if isinstance(over, str) and "=" in over:
        key, _, given = over.partition("=")
    elif isinstance(over, Mapping) and len(over) == 1:
        ((key, given),) = over.items()
    else:
        raise UsageError(f"--over takes one keyword and its values, {_ADVICE}.")
    key = str(key).strip().replace("-", "_")
    if not key.isidentifier():
        raise UsageError(f"--over must begin with a keyword, {_ADVICE}.")
    if isinstance(given, Mapping) and key == "policy":
        return key, [SweptValue(policy, str(name)) for name, policy in given.items()]
    if isinstance(given, str):
        given = [read_value(text) for text in map(str.strip, given.split(",")) if text]
    values: dict[str, SweptValue] = {}
    for value in _expanded(given if isinstance(given, Iterable) else [given]):
        if not isinstance(value, str | int | float):
            raise UsageError(
                "Each value of `over` must be text, a path or a number. Give live policies with their names, as in "
                "over={'policy': {'old': old_model, 'new': new_model}}."
            )
        values.setdefault(_identity(value), SweptValue(value, concealed(value, key)))
        if len(values) > MOST_VALUES:
            raise UsageError(f"--over has more than {MOST_VALUES} values. Narrow it.")
    if not values:
        raise UsageError(f"--over {key} has no value. Give some, {_ADVICE}.")
    return key, list(values.values())


def natural_order(row: StudyRow) -> tuple[Any, ...]:
    """`step_9` comes before `step_10`. One without a step, such as `final`, comes after those that have one."""
    pieces = re.split(r"(\d{1,18})", str(next(iter(row.varied.values()))))
    return row.step is None, row.step or 0, [int(piece) if number % 2 else piece for number, piece in enumerate(pieces)]


def rows_for(key: str, values: Sequence[SweptValue], earlier: Sequence[StudyRow]) -> list[StudyRow]:
    """A value that the study already has keeps its row."""
    known = {_identity(row.varied[key]): row.as_planned() for row in reversed(earlier) if key in row.varied}
    taken, rows = {*_OTHER_FILES, *(row.run.lower() for row in earlier)}, []
    parts = [_parts(each.recorded) for each in values]
    shared = set.intersection(*map(set, parts)) if len(parts) > 1 else set()
    for each, own in zip(values, parts, strict=True):
        if (row := known.get(_identity(each.recorded))) is None:
            name = _unused(_name(key, own, shared), taken)
            row = StudyRow(run=name, varied={key: each.recorded}, step=_step(key, each.recorded))
            taken.add(name.lower())
        rows.append(row)
    return rows


def _expanded(given: Iterable[Any]) -> Iterator[Any]:
    for value in given:
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        place = value.removeprefix(SCHEME) if isinstance(value, str) else ""
        if not re.search(r"[*?[]", place) or is_address(value) or os.path.exists(place):  # noqa: PTH110 (any text)
            yield value
            continue
        found = glob.glob(os.path.expanduser(place), recursive=True)  # noqa: PTH111, PTH207 (it may be absolute)
        if not found:
            raise UsageError(f"Nothing matches {place} from {Path.cwd()}. Mend the pattern of --over.")
        # Of a checkpoint and a link to it, such as `last`, the first is kept.
        for path in sorted(found, key=lambda path: (Path(path).resolve() != Path(path).absolute(), path)):
            yield value.removesuffix(place) + path


def _identity(value: Any) -> str:
    place = value.removeprefix(SCHEME) if isinstance(value, str) else ""
    return os.path.realpath(place) if os.path.exists(place) else repr(value)  # noqa: PTH110


def _parts(value: Any) -> list[str]:
    parts = re.findall(r"[^\\/:]+", CONCEALED.sub("secret", str(value))) or [""]
    return [*parts[:-1], Path(parts[-1]).stem if is_weights(Path(parts[-1])) else parts[-1]]


def _name(key: str, parts: list[str], shared: set[str]) -> str:
    """From the last two parts of a path that tell it from the others."""
    numbered = [part for part in parts[-2:] if training_step(part) is not None]
    telling = [part for part in parts if part not in shared] if shared else []
    name = re.sub(r"[^\w.+-]+", "-", "-".join(telling[-2:] or numbered[-1:] or parts[-2:]), flags=re.ASCII)
    name = name[-_LONGEST_NAME:].rstrip(".")
    return name if name[:1].isalpha() else f"{key}-{name}"


def _unused(name: str, taken: set[str]) -> str:
    options = [name, *(f"{name}-{number}" for number in range(2, len(taken) + 4))]
    return next(each for each in options if each.lower() not in taken)


def _step(key: str, value: Any) -> float | None:
    if key in ("seed", "policy"):
        return None
    return training_step(value) if isinstance(value, str) else float(value)
