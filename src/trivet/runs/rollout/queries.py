"""What a policy was asked in one episode, and what it replied."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.text import printable_line
from trivet.contract.values import Observation
from trivet.policies.driver import Chunk
from trivet.runs.rollout.pictures import contact_sheet, newest_frame
from trivet.runs.storage.folder import Series, encode_series
from trivet.runs.storage.records import InputMoment

_MOST_SAMPLES = 8
_MOST_SENSORS, _MOST_STATES, _MOST_VALUES, _LONGEST_INSTRUCTION = 6, 12, 20, 500
_BEST_COMPRESSION = 8
"""Replies that are more than this many times too large are not compressed to see whether they would fit."""


@dataclass(frozen=True)
class _Sample:
    """A copy, since a policy may write into what it is given."""

    step: int
    instruction: Any
    state: dict[str, NDArray[Any]]
    frames: dict[str, NDArray[Any]]
    shapes: dict[str, tuple[int, ...]]

    @classmethod
    def of(cls, step: int, observation: Observation) -> _Sample:
        arrays = list(observation.state.items())[:_MOST_STATES]
        state = {name: values.copy() for name, values in arrays if isinstance(values, np.ndarray)}
        sensors = dict(list(observation.sensors.items())[:_MOST_SENSORS])
        frames = {name: frame.copy("K") for name in sensors if (frame := newest_frame(sensors[name])) is not None}
        return cls(step, observation.instruction, state, frames, {name: sensors[name].shape for name in frames})

    def described(self) -> InputMoment:
        return InputMoment(
            step=self.step,
            instruction=self.instruction and printable_line(str(self.instruction))[:_LONGEST_INSTRUCTION],
            state={str(name): first_values(values) for name, values in self.state.items()},
            sensors={
                str(name): f"{self.shapes[name]} {frame.dtype}, {frame.min():.3g} to {frame.max():.3g}"
                for name, frame in self.frames.items()
            },
        )


class QueryLog:
    def __init__(self) -> None:
        self.steps: list[int] = []
        self.chunks: dict[int, Chunk] = {}
        """By the step of the query."""
        self._samples: list[_Sample] = []
        """Evenly spaced over the queries so far."""
        self._spacing = 1
        self._latest: _Sample | None = None

    def asked(self, step: int, observation: Observation) -> None:
        self._latest = _Sample.of(step, observation)
        if len(self._samples) == _MOST_SAMPLES:
            self._samples, self._spacing = self._samples[::2], 2 * self._spacing
        if len(self.steps) % self._spacing == 0:
            self._samples.append(self._latest)
        self.steps.append(step)

    def answered(self, chunk: Chunk | None) -> None:
        if chunk is not None and chunk.raw.size:
            self.chunks[self.steps[-1]] = chunk

    def recorded(self, after: bytes, record_bytes: int = 0) -> tuple[bytes, tuple[InputMoment, ...]]:
        """Adds its arrays to an episode's `.npz`. It at most doubles that and the record, unless one query would."""
        if self._latest is None:
            return after, ()
        first, middle = self._samples[0], self._samples[len(self._samples) // 2]
        samples = list({each.step: each for each in (first, middle, self._latest)}.values())
        pictures, moments = _pictures(samples), tuple(each.described() for each in samples)
        room = len(after) + record_bytes - 2 * sum(len(each.to_bytes()) for each in moments)  # Twice, for indenting.
        if sum(each.size for each in pictures.values()) > 2 / 3 * room:
            pictures, moments = _pictures([first]), moments[:1]
        start = encode_series({"query_steps": np.array(self.steps, np.uint32), **pictures}, after)
        room -= len(start) - len(after)
        for replies in _ever_smaller(self.chunks):
            is_the_least = len(replies.get("reply_steps", ())) <= 1
            if is_the_least or sum(each.nbytes for each in replies.values()) <= _BEST_COMPRESSION * room:
                whole = encode_series(replies, start)
                if is_the_least or len(whole) - len(start) <= room:
                    break
        return whole, moments


def recorded_chunks(series: Series) -> dict[int, NDArray[Any]]:
    """By step, each reply that was kept, after the user's own adapters."""
    if "replies" not in series:
        return {}
    steps, replies = series["reply_steps"].tolist(), series.get("adapted_replies", series["replies"])
    return {step: replies[row][~np.isnan(replies[row]).all(axis=1)] for row, step in enumerate(steps)}


def _pictures(samples: Sequence[_Sample]) -> Series:
    rows = [list(each.frames.values()) for each in samples]
    return {"input_pictures": np.frombuffer(contact_sheet(rows), np.uint8)} if any(rows) else {}


def _ever_smaller(chunks: Mapping[int, Chunk]) -> Iterator[Series]:
    """All of the replies; then at half precision; then every second one, every fourth, and so on."""
    if not chunks:
        yield {}
        return
    arrays = {"replies": _stacked([each.raw for each in chunks.values()])}
    if any(each.adapted is not None for each in chunks.values()):
        arrays["adapted_replies"] = _stacked([each.adapted for each in chunks.values()])
    steps = np.array(list(chunks), np.uint32)
    yield {"reply_steps": steps, **arrays}
    with np.errstate(over="ignore"):
        halves = {name: values.astype(np.float16) for name, values in arrays.items()}
    for power in range(len(steps).bit_length() + 1):
        yield {"reply_steps": steps[:: 2**power], **{name: values[:: 2**power] for name, values in halves.items()}}


def _stacked(tables: Sequence[NDArray[np.float32] | None]) -> NDArray[np.float32]:
    """Padded with NaN to the largest."""
    shape = np.max([table.shape for table in tables if table is not None], axis=0)
    stack = np.full((len(tables), *shape), np.nan, np.float32)
    for layer, table in zip(stack, tables, strict=True):
        if table is not None:
            layer[: table.shape[0], : table.shape[1]] = table
    return stack


def first_values(values: NDArray[Any]) -> str:
    """With its shape and type."""
    numbers = values.ravel()[: _MOST_VALUES * (values.dtype.kind in "biuf")].tolist()
    shown = " ".join(f"{value:.3g}" for value in numbers)
    return f"{values.shape} {values.dtype}: {shown}" + " ..." * (values.size > len(numbers))
