"""Messages between Trivet and its child: a length, then JSON, then the bytes of each array that the JSON names."""

from __future__ import annotations

import json
import math
import operator
import socket
import struct
from typing import Any

_LENGTH = struct.Struct(">I")
_ARRAY = "__array__"
_BLOCK_BYTES = 2**20


class GarbledMessageError(Exception):
    """What arrived is not a message."""


def send(channel: socket.socket, message: Any) -> None:
    buffers = []

    def encode(value: Any) -> Any:
        """`value` is a NumPy array or scalar."""
        if value.ndim == 0:
            return value.item()
        buffers.append(value.tobytes())
        return {_ARRAY: [value.dtype.str, value.shape, value.nbytes]}

    text = json.dumps(message, default=encode).encode()
    for part in (_LENGTH.pack(len(text)) + text, *buffers):
        channel.sendall(part)


def receive(channel: socket.socket) -> Any:
    """Raises `EOFError` once the other side has gone, and `GarbledMessageError`."""

    def decode(fields: dict[str, Any]) -> Any:
        if _ARRAY not in fields:
            return fields
        import numpy as np  # Not at the top, so that a child without NumPy can still say so.

        dtype, shape, size = fields[_ARRAY]
        dtype, count = np.dtype(dtype), math.prod(map(operator.index, shape))
        if dtype.kind not in "biuf" or count < 0 or size != count * dtype.itemsize:
            raise ValueError("an array's type, shape and size do not agree")
        return np.frombuffer(_read(channel, size), dtype).reshape(shape)

    (length,) = _LENGTH.unpack(_read(channel, _LENGTH.size))
    try:
        return json.loads(_read(channel, length), object_hook=decode)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError, SyntaxError) as error:
        raise GarbledMessageError(str(error)[:200]) from None


def _read(channel: socket.socket, size: int) -> bytearray:
    """Takes memory only as the bytes arrive, whatever size a message claims."""
    data = bytearray()
    while len(data) < size:
        block = channel.recv(min(size - len(data), _BLOCK_BYTES))
        if not block:
            raise EOFError
        data += block
    return data
