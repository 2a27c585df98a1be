"""Messages between Trivet and any child process: a header, JSON, and then the bytes of each array that the JSON names.

A message holds what JSON can, and `bytes` and NumPy arrays of numbers. Nothing is unpickled.
"""

from __future__ import annotations

import json
import math
import operator
import struct
from typing import IO, Any

_HEADER = struct.Struct(">BI")
"""A zero, which no text begins with, and the length of the JSON."""
_ARRAY, _BYTES = "__array__", "__bytes__"
_BLOCK_BYTES = 2**20
_MOST_TEXT_BYTES = 2**16


class GarbledMessageError(Exception):
    """What arrived is not a message."""


class LastWordsError(GarbledMessageError):
    """Text arrived in place of a message, as when `faulthandler` reports a crash. The error's own text is that text."""


def send(stream: IO[bytes], message: Any) -> None:
    """Raises `TypeError`, having sent nothing, for a value that a message cannot hold."""
    buffers = []

    def encode(value: Any) -> Any:
        if isinstance(value, bytes):
            buffers.append(value)
            return {_BYTES: len(value)}
        if getattr(getattr(value, "dtype", None), "kind", "?") not in "biuf":
            raise TypeError(f"a {type(value).__name__} cannot be sent. Use numbers, text, lists, dicts and arrays")
        if value.ndim == 0:
            return value.item()
        buffers.append(value.tobytes())
        return {_ARRAY: [value.dtype.str, value.shape, value.nbytes]}

    text = json.dumps(message, default=encode).encode()
    stream.writelines([_HEADER.pack(0, len(text)), text, *buffers])
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """Raises `EOFError` once the other side has gone, and `GarbledMessageError`."""

    def decode(fields: dict[str, Any]) -> Any:
        if _BYTES in fields:
            return bytes(_read(stream, fields[_BYTES]))
        if _ARRAY not in fields:
            return fields
        import numpy as np  # Not at the top, so that a child without NumPy can still say so.

        dtype, shape, size = fields[_ARRAY]
        dtype, count = np.dtype(dtype), math.prod(map(operator.index, shape))
        if dtype.kind not in "biuf" or count < 0 or size != count * dtype.itemsize:
            raise ValueError("an array's type, shape and size do not agree")
        return np.frombuffer(_read(stream, size), dtype).reshape(shape)

    header = _read(stream, _HEADER.size)
    zero, length = _HEADER.unpack(header)
    if zero:
        raise LastWordsError((header + stream.read(_MOST_TEXT_BYTES)).decode(errors="replace"))
    try:
        return json.loads(_read(stream, length), object_hook=decode)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError, SyntaxError) as error:
        raise GarbledMessageError(str(error)[:200]) from None


def _read(stream: IO[bytes], size: int) -> bytearray:
    """Takes memory only as the bytes arrive, whatever size a message claims."""
    data = bytearray()
    while len(data) < size:
        block = stream.read(min(size - len(data), _BLOCK_BYTES))
        if not block:
            raise EOFError
        data += block
    return data
