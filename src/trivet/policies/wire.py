"""What all the protocols share: msgpack, plain numeric arrays, a size limit and a token."""

from __future__ import annotations

import os
import re
import selectors
import socket
from collections.abc import Callable
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

from trivet.contract.errors import UsageError

MAX_MESSAGE_BYTES = 64 << 20
SIZE_LIMIT = f"{MAX_MESSAGE_BYTES >> 20} MiB"

DECODING_ERRORS = (ValueError, TypeError, LookupError, OverflowError)
"""What reading a message of the wrong form raises. msgpack's and pydantic's errors are ValueErrors."""


def unpack(message: bytes | str, decode_map: Callable[[dict[Any, Any]], Any]) -> Any:
    if isinstance(message, str):
        raise ValueError(f"it is the text {message[:80]!r}")
    try:
        return msgpack.unpackb(message, object_hook=decode_map, strict_map_key=False)
    except (msgpack.UnpackException, msgpack.ExtraData) as error:
        raise ValueError(f"it is not one msgpack value, and starts with {message[:20]!r}") from error


def array_bytes(array: NDArray[Any]) -> memoryview:
    """In C order, and without a copy if the array already is."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def plain_dtype(name: str) -> np.dtype[Any]:
    """Only numbers: an array of objects is a pickle."""
    if not isinstance(name, str) or not re.fullmatch(r"[<>|][biuf]\d+", name):
        raise ValueError(f"it holds an array of type {str(name)[:40]}, not of plain numbers")
    return np.dtype(name)


def read_array(data: bytes, dtype: str, shape: Any) -> NDArray[Any]:
    return np.frombuffer(data, plain_dtype(dtype)).reshape(shape)


def is_readable(connection: socket.socket) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(connection, selectors.EVENT_READ)
        return bool(selector.select(0))


def read_token(given: str | None = None) -> str | None:
    token = (os.environ.get("TRIVET_TOKEN", "") if given is None else given).strip()
    if not (token.isascii() and token.isprintable()):
        raise UsageError("A token (TRIVET_TOKEN) is sent in a header, so it must be one line of printable ASCII.")
    return token or None
