"""The messages of the `trivet://` protocol, which docs/reference/protocols.md describes.

An array's bytes follow the msgpack map instead of lying in it. They go from the sender's array to the socket, and
from the socket into the receiver's array, without another copy.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping
from io import BufferedIOBase
from typing import Any

import msgpack
import numpy as np

from trivet.contract.arrays import as_numpy
from trivet.contract.values import Action
from trivet.policies.wire import MAX_MESSAGE_BYTES, SIZE_LIMIT, array_bytes, plain_dtype, unpack

PROTOCOL = "trivet/1"
"""What an HTTP connection is upgraded to."""

FIRST_OBSERVATION_FIELDS = ("state", "sensors", "instruction", "time", "cameras")
"""What a server takes if its greeting does not say. It would refuse a query with any other."""

_SIZES = struct.Struct("!QQ")
"""Of the map, and of all its arrays together."""

Pieces = list[bytes | memoryview]
"""A message, when written end to end. They are views of the sender's arrays."""


def encode(kind: str, **fields: Any) -> Pieces:
    """Raises `TypeError` for a value that is not numbers, text, or lists and mappings of them."""
    arrays: Pieces = []
    header = msgpack.packb({"type": kind, **fields}, default=lambda value: _encode_value(value, arrays))
    return [_SIZES.pack(len(header), sum(map(len, arrays))), header, *arrays]


def read(stream: BufferedIOBase) -> dict[str, Any]:
    """Raises `EOFError` if the stream ends, and one of `DECODING_ERRORS` for what `encode` did not write."""
    header_size, unread = _SIZES.unpack(_fill(bytearray(_SIZES.size), stream))
    if _SIZES.size + header_size + unread > MAX_MESSAGE_BYTES:
        raise ValueError(f"it claims to be larger than the limit of {SIZE_LIMIT}")

    def decode_value(fields: dict[Any, Any]) -> Any:
        nonlocal unread
        if "__array__" in fields:
            dtype, shape = plain_dtype(fields["__array__"]), list(map(int, fields["shape"][:64]))
            unread -= math.prod(shape) * dtype.itemsize
            if unread < 0:
                raise ValueError("its arrays are larger than it says")
            array = np.empty(shape, dtype)
            _fill(array_bytes(array), stream)
            return array
        if "__scalar__" in fields:
            return fields["__scalar__"][()]
        return Action(fields["__action__"], fields["kind"]) if "__action__" in fields else fields

    fields = unpack(bytes(_fill(bytearray(header_size), stream)), decode_value)
    if unread or not isinstance(fields, dict) or not isinstance(fields.get("type"), str):
        raise ValueError("it is not a map with a type, followed by its arrays")
    return fields


def _fill(buffer: bytearray | memoryview, stream: BufferedIOBase) -> bytearray | memoryview:
    if stream.readinto(buffer) < len(buffer):
        raise EOFError
    return buffer


def _encode_value(value: Any, arrays: Pieces) -> Any:
    if isinstance(value, Action):
        return {"__action__": value.values, "kind": value.kind}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.bool_ | np.number):
        return {"__scalar__": np.asarray(value)}
    if not hasattr(value, "__array__"):
        raise TypeError(f"a value of type {type(value).__name__} cannot be sent")
    array = as_numpy(value)
    if array.dtype.kind not in "biuf":
        return array.tolist()
    arrays.append(array_bytes(array))
    return {"__array__": array.dtype.str, "shape": array.shape}
