"""The messages of the `trivet://` protocol. docs/serving.md describes their order."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import msgpack
import numpy as np

from trivet.contract.values import Action, Observation
from trivet.policies.wire import array_bytes, read_array, unpack

PROTOCOL_VERSION = 1


def encode(kind: str, **fields: Any) -> bytes:
    """Raises `TypeError` for a value that is not numbers, text, or lists and mappings of them."""
    message: bytes = msgpack.packb({"type": kind, **fields}, default=_encode_value)
    return message


def decode(message: bytes | str) -> dict[str, Any]:
    """Raises one of `DECODING_ERRORS` for anything that `encode` did not write."""
    fields = unpack(message, _decode_value)
    if not isinstance(fields, dict) or not isinstance(fields.get("type"), str):
        raise ValueError("it has no type")
    return fields


def encode_query(observation: Observation) -> bytes:
    return encode("predict", observation=vars(observation))


def read_query(fields: Mapping[str, Any]) -> Observation:
    return Observation(**fields["observation"])


def _encode_value(value: Any) -> Any:
    if isinstance(value, Action):
        return {"__action__": value.values, "kind": value.kind}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.bool_ | np.number):
        return {"__scalar__": np.asarray(value)}
    if hasattr(value, "detach"):  # A torch tensor, perhaps on a GPU or in a type that NumPy lacks.
        value = value.detach().cpu()
        value = value.float() if "bfloat16" in str(value.dtype) else value
    if not hasattr(value, "__array__"):
        raise TypeError(f"a value of type {type(value).__name__} cannot be sent")
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        return array.tolist()
    return {"__array__": array_bytes(array), "dtype": array.dtype.str, "shape": array.shape}


def _decode_value(fields: dict[Any, Any]) -> Any:
    if "__array__" in fields:
        return read_array(fields["__array__"], fields["dtype"], fields["shape"])
    if "__scalar__" in fields:
        return fields["__scalar__"][()]
    if "__action__" in fields:
        return Action(fields["__action__"], fields["kind"])
    return fields
