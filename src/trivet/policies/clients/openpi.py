"""The client of openpi's WebSocket server."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import Any

import msgpack
import numpy as np

from trivet.contract.errors import PolicyOutputError
from trivet.contract.values import Observation
from trivet.policies.clients.address import Address
from trivet.policies.clients.remote import ForeignPolicy
from trivet.policies.clients.websocket import WebSocketLink
from trivet.policies.errors import ServedPolicyError
from trivet.policies.policy import PolicySource
from trivet.policies.signatures import ChosenSignature
from trivet.policies.wire import array_bytes, read_array, unpack


def encode(value: Any) -> bytes:
    message: bytes = msgpack.packb(value, default=_encode_array)
    return message


def decode(message: bytes) -> Any:
    return unpack(message, _decode_array)


def _encode_array(array: np.ndarray) -> dict[bytes, Any]:
    return {b"__ndarray__": True, b"data": array_bytes(array), b"dtype": array.dtype.str, b"shape": array.shape}


def _decode_array(fields: dict[Any, Any]) -> Any:
    if b"__ndarray__" in fields:
        return read_array(fields[b"data"], fields[b"dtype"], fields[b"shape"])
    return fields[b"data"] if b"__npgeneric__" in fields else fields


class OpenPiPolicy(ForeignPolicy):
    """Sends each camera and state vector under its name in the signature, and the instruction as `prompt`."""

    link: WebSocketLink

    def __init__(self, address: Address, chosen: ChosenSignature, timeout_seconds: float, token: str | None) -> None:
        super().__init__(address, chosen)
        self.link = WebSocketLink(address, timeout_seconds, token and f"Api-Key {token}")

    def prepare(self, source: PolicySource) -> None:
        """A preset serves checkpoints of any horizon, so it insists only on the actions that will run."""
        super().prepare(source)
        if self._chosen.preset:
            steps = max(source.execution_steps or self.signature.execution_steps, 1)
            self.signature = self.signature.replace(chunk_size=steps, execution_steps=steps)

    def _greet(self) -> Mapping[str, Any]:
        metadata = unpack(self.link.greeting(), dict)
        if not isinstance(metadata, dict):
            raise ValueError("its first message is not openpi's metadata")
        return {"metadata": hashlib.sha256(msgpack.packb(metadata)).digest()}

    def _begin(self, seed: int) -> None:
        """The protocol has no episodes."""

    def _query(self, observation: Observation) -> Any:
        query: dict[str, Any] = {**observation.sensors, **self._state(observation)}
        if observation.instruction is not None:
            query["prompt"] = observation.instruction
        reply = self.link.request(encode(query))
        if isinstance(reply, str):  # A traceback, after which the server hangs up.
            self.link.close()
            raise ServedPolicyError(str(self.address), reply)
        return self._first_rows(decode(reply)["actions"])

    def _first_rows(self, actions: Any) -> Any:
        rows = self.signature.chunk_size
        # A signature of one's own that has no chunk_size may have forgotten it, and the driver warns of that.
        if not isinstance(actions, np.ndarray) or actions.ndim < 2 or (rows == 1 and not self._chosen.preset):
            return actions
        if self._chosen.preset and 0 < actions.shape[-2] < rows:
            raise PolicyOutputError(
                f"{self.address} returned {actions.shape[-2]} actions, but {rows} are to run before the next query. "
                f"Give --execution-steps {actions.shape[-2]}, or fewer."
            )
        return actions[..., :rows, :]
