"""The client of a vla-eval model server."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator, Mapping
from typing import Any

import msgpack
import numpy as np

from trivet.about import VERSION
from trivet.contract.action_spaces import ActionSpace, EEActionSpace
from trivet.contract.conventions import RotationFormat
from trivet.contract.errors import PolicyOutputError, UsageError
from trivet.contract.values import Observation
from trivet.policies.clients.address import Address
from trivet.policies.clients.remote import ForeignPolicy
from trivet.policies.clients.websocket import WebSocketLink
from trivet.policies.errors import ServedPolicyError
from trivet.policies.signatures import ChosenSignature
from trivet.policies.wire import array_bytes, read_array, unpack

PROTOCOL_VERSION = 1

_ROTATIONS = {
    "axis_angle": RotationFormat.AXIS_ANGLE,
    "euler_xyz": RotationFormat.EULER_XYZ,
    "quaternion_xyzw": RotationFormat.QUATERNION,
    # Row by row, whereas ROTATION_6D goes column by column.
    "rot6d_interleaved": None,
}


def encode(kind: str, payload: Mapping[str, Any], sequence: int) -> bytes:
    """Images travel as plain arrays, which the server reads without the cost of PNG."""
    envelope = {"type": kind, "payload": payload, "seq": sequence, "timestamp": time.time()}
    message: bytes = msgpack.packb(envelope, default=_encode_array)
    return message


def decode(message: bytes | str) -> Any:
    return unpack(message, _decode_array)


def _encode_array(array: np.ndarray) -> dict[str, Any]:
    return {"__ndarray__": True, "data": array_bytes(array), "dtype": array.dtype.str, "shape": array.shape}


def _decode_array(fields: dict[Any, Any]) -> Any:
    return read_array(fields["data"], fields["dtype"], fields["shape"]) if "__ndarray__" in fields else fields


def _disagreements(action_spec: Mapping[str, Any], space: ActionSpace) -> Iterator[str]:
    """Where the formats that a server declares, which are only labels, contradict the signature's."""
    formats = {action_spec[part]["format"] for part in action_spec}
    payload = getattr(space, "payload", None) or space
    for arm in getattr(payload, "groups", (payload,)):
        if not isinstance(arm, EEActionSpace):
            continue
        contradicted = {"absolute_xyz" if arm.delta else "delta_xyz": f"delta={arm.delta}"}
        contradicted |= {label: arm.rotation.name for label, same in _ROTATIONS.items() if same is not arm.rotation}
        if arm.gripper:
            closed, opened = arm.gripper.closed_and_open
            opposite = ["binary_close_negative"] if closed > opened else ["binary_close_positive", "binary_close_01"]
            contradicted |= dict.fromkeys(opposite, arm.gripper.name)
        for label in sorted(formats & contradicted.keys()):
            yield f"{label} actions, but the signature has {contradicted[label]}"


class VlaEvalPolicy(ForeignPolicy):
    """Sends `images` and `state` as maps by the signature's names. A lone vector named `state` is sent bare."""

    link: WebSocketLink

    def __init__(self, address: Address, chosen: ChosenSignature, timeout_seconds: float, token: str | None) -> None:
        super().__init__(address, chosen)
        self.link = WebSocketLink(address, timeout_seconds, token and f"Bearer {token}")
        self._sequence = 0
        self._queries = 0
        """In the server's current episode."""

    def _greet(self) -> Mapping[str, Any]:
        self._sequence = self._queries = 0
        versions = {"harness_version": f"trivet {VERSION}", "protocol_version": PROTOCOL_VERSION}
        hello = self._request("hello", versions, "hello")
        if hello["protocol_version"] != PROTOCOL_VERSION:
            raise UsageError(
                f"{self.address} speaks protocol {hello['protocol_version']}, and Trivet only {PROTOCOL_VERSION}. "
                "Serve the model with vla-eval 0.8, or with `trivet serve`."
            )
        if self._first_description is None:
            for disagreement in _disagreements(hello.get("action_spec") or {}, self.signature.action_space):
                logging.getLogger("trivet").warning("%s declares %s. Check --signature.", self.address, disagreement)
        described = ("model_server", "observation_params", "action_spec", "observation_spec")
        return {key: repr(hello.get(key)) for key in described}

    def _begin(self, seed: int) -> None:
        """The next episode is announced with its first query, which brings the instruction."""
        if self._queries:
            self.link.send(self._next("episode_end", {}))
        self._queries = 0

    def _query(self, observation: Observation) -> Any:
        instruction = observation.instruction or ""
        if not self._queries:
            self.link.send(self._next("episode_start", {"task": {"name": instruction}}))
        self._queries += 1
        state = self._state(observation)
        query = {
            "images": dict(observation.sensors),
            "state": state["state"] if list(state) == ["state"] else state,
            "task_description": instruction,
        }
        reply = self._request("observation", query, "action")
        actions = reply["action"] if "actions" not in reply and "action" in reply else reply["actions"]
        if self.signature.chunk_size > 1 and np.ndim(actions) == 1:
            raise PolicyOutputError(
                f"{self.address} keeps each chunk and sends one action a query, "
                f"so its signature needs chunk_size=1, not {self.signature.chunk_size}."
            )
        return actions

    def _next(self, kind: str, payload: Mapping[str, Any]) -> bytes:
        self._sequence += 1
        return encode(kind, payload, self._sequence)

    def _request(self, kind: str, payload: Mapping[str, Any], expected: str) -> Any:
        reply = decode(self.link.request(self._next(kind, payload)))
        if reply["type"] == "error":
            if reply["seq"] != self._sequence:  # The episode's start failed, and this query's answer is still to come.
                self.link.close()
            report = f"(The server's log has the traceback.)\n{reply['payload']['error']}"
            raise ServedPolicyError(str(self.address), report)
        if (reply["type"], reply["seq"]) != (expected, self._sequence):
            raise ValueError(f"it is {reply['type']} {reply['seq']}, not {expected} {self._sequence}")
        return reply["payload"]
