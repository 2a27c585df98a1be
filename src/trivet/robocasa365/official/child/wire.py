"""Messages between Trivet and its child: a length, then JSON, then the bytes of each array that the JSON names."""

from __future__ import annotations

import json
import socket
import struct
from typing import Any

_LENGTH = struct.Struct(">I")
_ARRAY = "__array__"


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
    """Raises `EOFError` once the other side has gone."""

    def decode(fields: dict[str, Any]) -> Any:
        if _ARRAY not in fields:
            return fields
        import numpy as np  # Not at the top, so that a child without NumPy can still say so.

        dtype, shape, size = fields[_ARRAY]
        return np.frombuffer(_read(channel, size), dtype).reshape(shape)

    (length,) = _LENGTH.unpack(_read(channel, _LENGTH.size))
    return json.loads(_read(channel, length), object_hook=decode)


def _read(channel: socket.socket, size: int) -> bytearray:
    data = bytearray(size)
    rest = memoryview(data)
    while rest:
        received = channel.recv_into(rest)
        if not received:
            raise EOFError
        rest = rest[received:]
    return data
