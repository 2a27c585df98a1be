"""Reads the statistics files of LeRobot, openpi and GR00T.

All are JSON, in which an entry maps `mean`, `std` and the like to lists. They differ in where the entries lie, and in
what each maker's code does with them.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.errors import UsageError, unknown_name

LARGEST_FILE = 32 << 20
_DEEPEST_ENTRY = 6
_PAIRS = {"mean_std": ("mean", "std"), "min_max": ("min", "max"), "q01_q99": ("q01", "q99"), "q10_q90": ("q10", "q90")}
_EPSILONS = {"lerobot": 1e-8, "openpi": 1e-6, "gr00t": 0.0}
"""What each maker adds to a spread before dividing by it."""

Entry = Mapping[str, Any]


def read_statistics(path: Path, key: str, kind: str | None, maker: str | None, columns: slice) -> dict[str, Any]:
    """The fields of the `Normalization` that does with this entry what its maker does."""
    name, entry = _find(path, key)
    place = f"{name!r} in {path}"
    kind = _choose_kind(entry, kind, place)
    first, second = (_numbers(entry[each], f"The {each} of {place}") for each in _PAIRS[kind])
    if first.shape != second.shape:
        raise UsageError(f"The {' and '.join(_PAIRS[kind])} of {place} have shapes {first.shape} and {second.shape}.")
    width = first.shape[-1]
    if not first[..., columns].size or (columns.stop or 0) > width:
        raise UsageError(f"{place} has {width} values, so columns={columns} does not fit it.")
    first, second = first[..., columns], second[..., columns]

    maker = maker or _maker_of(name, entry)
    if maker not in _EPSILONS:
        raise unknown_name("maker", str(maker), _EPSILONS)
    fields: dict[str, Any] = {"epsilon": _EPSILONS[maker]}
    if isinstance(mask := entry.get("mask"), list):
        fields["mask"] = mask[columns]
    if kind == "mean_std":
        varies = np.atleast_2d(second).any(axis=0)
        if maker == "gr00t" and not varies.all():  # It leaves a constant value as it is.
            fields.setdefault("mask", varies.tolist())
        return fields | {"mean": first.tolist(), "std": second.tolist()}
    if maker == "gr00t":
        fields["clip"], second = True, np.where(np.isclose(second, first), first, second)
    if maker == "lerobot":  # It adds its epsilon only to a range that is empty in float32.
        with np.errstate(over="ignore"):
            single = first.astype(np.float32)
            empty = single == second.astype(np.float32)
        first = np.where(empty, single, first)
        second = np.where(empty, first + fields.pop("epsilon"), second)
    return fields | {"low": first.tolist(), "high": second.tolist()}


def _find(path: Path, key: str) -> tuple[str, Entry]:
    """The entry whose name, such as `norm_stats/actions`, is `key` or ends with it."""
    entries = dict(_entries(_load(path), ()))
    if not entries:
        raise UsageError(
            f"{path} holds no statistics. Give LeRobot's meta/stats.json, openpi's norm_stats.json, or GR00T's "
            "stats.json, relative_stats.json or statistics.json."
        )
    found = [key] if key in entries else [name for name in entries if name.endswith(f"/{key}")]
    if len(found) > 1:
        raise UsageError(f"{path} has several entries named {key!r}. Choose from: {', '.join(found[:20])}.")
    if found:
        return found[0], entries[found[0]]
    if parts := [name for name in entries if f"/{key}/" in f"/{name}"]:
        raise UsageError(
            f"{key!r} in {path} is made of parts. Give a list of them, in the policy's order: {', '.join(parts[:20])}."
        )
    raise UsageError(f"{path}: {unknown_name('key', key, (name.removeprefix('norm_stats/') for name in entries))}")


def _load(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise UsageError(f"{path} is over {LARGEST_FILE >> 20} MiB, which no statistics file is. Check the path.")
        return json.loads(content)
    except OSError as error:
        raise UsageError(f"Cannot read the statistics file {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not JSON: {error}. Give the statistics file as it was saved.") from None


def _entries(data: Any, names: tuple[str, ...]) -> Iterator[tuple[str, Entry]]:
    if not isinstance(data, dict) or len(names) > _DEEPEST_ENTRY:
        return
    if names and any(not isinstance(data.get(each), dict | None) for pair in _PAIRS.values() for each in pair):
        yield "/".join(names), data
    else:
        for name, inner in data.items():
            yield from _entries(inner, (*names, name))


def _choose_kind(entry: Entry, kind: str | None, place: str) -> str:
    # openpi writes null for quantiles that it lacks.
    held = [name for name, pair in _PAIRS.items() if all(entry.get(each) is not None for each in pair)]
    if not held:
        raise UsageError(f"{place} has no whole pair of statistics, such as mean and std. Compute them again.")
    if kind in held or (kind is None and len(held) == 1):
        return kind or held[0]
    problem = "does not say which kind the model was trained with" if kind is None else f"has no kind {kind!r}"
    choices = " or ".join(f'kind="{name}"' for name in held)
    raise UsageError(f"{place} {problem}. Give {choices}, as the model's training configuration says.")


def _numbers(values: Any, subject: str) -> NDArray[np.float64]:
    """One row, or one for each step of a chunk."""
    try:
        array = np.atleast_1d(values)
    except ValueError:
        raise UsageError(f"{subject} has rows of unequal lengths. Compute the statistics again.") from None
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise UsageError(f"{subject} is not all finite numbers: {values!r:.80}. Compute the statistics again.")
    if array.shape[1:] == (1, 1):  # LeRobot's for an image's channels.
        array = array.ravel()
    if array.ndim > 2 or not array.size:
        raise UsageError(f"{subject} has shape {array.shape}. Expected a list of numbers, or one for each step.")
    return array.astype(np.float64)


def _maker_of(name: str, entry: Entry) -> str:
    if name.startswith("norm_stats/"):
        return "openpi"
    # LeRobot has written a count for longer than it has quantiles. GR00T writes quantiles and no count.
    return "gr00t" if "q01" in entry and "count" not in entry else "lerobot"
