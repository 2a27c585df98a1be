"""GR00T's three msgpack dialects."""

from __future__ import annotations

import io
import json
import tokenize
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import msgpack
import numpy as np
from numpy.lib import format as npy

from trivet.policies.wire import array_bytes, read_array, unpack


class Dialect(Enum):
    N1_5 = auto()
    """Arrays are .npy files. A query is a flat map, and so is its reply. There is no `reset`."""
    N1_6 = auto()
    """Arrays are .npy files. A query is `observation` and `options`, and its reply is [actions, info]."""
    N1_7 = auto()
    """As N1.6, with msgpack-numpy's arrays."""


@dataclass(frozen=True)
class ModalityConfig:
    keys: tuple[str, ...]
    """Without N1.5's prefix, such as `video.`."""
    steps: tuple[int, ...]
    """The time of each row, in control steps from now."""


def encode(value: Any, dialect: Dialect) -> bytes:
    message: bytes = msgpack.packb(value, default=_as_msgpack_numpy if dialect is Dialect.N1_7 else _as_npy)
    return message


def decode(message: bytes | str) -> Any:
    """Reads the arrays of any dialect."""
    return unpack(message, _decode_array)


def read_modalities(config: Mapping[str, Any]) -> tuple[Dialect, dict[str, ModalityConfig]]:
    """Reads the reply to `get_modality_config`, whose form also shows the dialect."""
    sample = config["action"]
    if "__ModalityConfig__" in sample:
        dialect = Dialect.N1_7
    else:
        dialect = Dialect.N1_5 if isinstance(sample["as_json"], str) else Dialect.N1_6
    modalities = {}
    for name in ("video", "state", "action", "language"):
        fields = config[name]["as_json"] if name in config else {"modality_keys": [], "delta_indices": []}
        fields = json.loads(fields) if isinstance(fields, str) else fields
        keys = tuple(str(key).removeprefix(f"{name}.") for key in fields["modality_keys"])
        modalities[name] = ModalityConfig(keys, tuple(map(int, fields["delta_indices"])))
    return dialect, modalities


def _as_npy(array: np.ndarray) -> dict[str, Any]:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return {"__ndarray_class__": True, "as_npy": file.getbuffer()}


def _as_msgpack_numpy(array: np.ndarray) -> dict[bytes, Any]:
    return {b"nd": True, b"type": array.dtype.str, b"kind": b"", b"shape": array.shape, b"data": array_bytes(array)}


def _decode_array(fields: dict[Any, Any]) -> Any:
    if "__ndarray_class__" in fields:
        return _read_npy(fields["as_npy"])
    if b"nd" in fields:
        return read_array(fields[b"data"], fields[b"type"], fields[b"shape"] if fields[b"nd"] else ())
    return fields


def _read_npy(content: bytes) -> np.ndarray:
    """Not `np.load`, which would allocate whatever size the header claims before finding the data short."""
    file = io.BytesIO(content)
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    try:
        shape, fortran_order, dtype = read_header(file)
    except (SyntaxError, tokenize.TokenError):
        raise ValueError("an array's .npy header is damaged") from None
    array = read_array(file.read(), dtype.str, shape[::-1] if fortran_order else shape)
    return array.T if fortran_order else array
