"""The client of a `manifold.serve` script."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import PurePosixPath
from typing import Any

from trivet.contract.errors import IncompatiblePolicyError, PolicyConnectionError, UsageError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Observation
from trivet.policies.clients import manifold_codec
from trivet.policies.clients.address import Address
from trivet.policies.clients.manifold_codec import LENGTH, PROTOCOL_VERSION
from trivet.policies.clients.remote import RemotePolicy
from trivet.policies.clients.tcp import TcpLink
from trivet.policies.errors import ServedPolicyError
from trivet.policies.policy import PolicyIdentity, PolicySource
from trivet.policies.signatures import ChosenSignature
from trivet.policies.wire import DECODING_ERRORS, MAX_MESSAGE_BYTES, SIZE_LIMIT

_WHERE_TO_LOOK = "Manifold sends no reason: read the output of the process that calls manifold.serve."
_CONTROL_MODES = ("_ee_absolute", "_ee_delta", "_joint_absolute", "_joint_delta", "_whole_body")
"""The name of each of Manifold's embodiments ends in one of these."""


class ManifoldLink(TcpLink):
    def open(self) -> None:
        super().open()
        self._sequence = 0

    def send(self, kind: str, payload: Mapping[str, Any]) -> None:
        with self._exchange():
            self._write(kind, payload)

    def request(self, kind: str, payload: Mapping[str, Any], expected: str) -> Any:
        """The reply's payload, or None if the server hangs up, which is its only way to report an error."""
        with self._exchange():
            try:
                self._write(kind, payload)
                (size,) = LENGTH.unpack(self._read(LENGTH.size))
                if size > MAX_MESSAGE_BYTES:
                    raise ValueError(f"it claims to be larger than the limit of {SIZE_LIMIT}")
                reply = manifold_codec.decode(self._read(size))
            except (EOFError, ConnectionError):
                self.close()
                return None
        if reply["type"] != expected:
            raise ValueError(f"its type is {reply['type']!r}, not {expected!r}")
        return dict(reply["payload"])

    def gone(self) -> PolicyConnectionError:
        return self._lost("the server is gone")

    def _write(self, kind: str, payload: Mapping[str, Any]) -> None:
        frame = manifold_codec.encode(kind, payload, self._sequence)
        self._check_size(len(frame))
        self._sequence += 1
        self._writer.writelines([LENGTH.pack(len(frame)), frame])
        self._writer.flush()

    def _read(self, size: int) -> bytes:
        if len(data := self._reader.read(size)) < size:
            raise EOFError
        return data


class ManifoldPolicy(RemotePolicy):
    """Plays the benchmark's part. The server converts to the policy's own signature, and keeps the chunk.

    So the signature here is the benchmark's own form, unless the user gives another to be described in its place.
    """

    link: ManifoldLink
    signature: PolicySignature

    def __init__(self, address: Address, chosen: ChosenSignature, timeout_seconds: float, token: str | None) -> None:
        super().__init__(address, chosen)
        self.link = ManifoldLink(address, timeout_seconds)
        self._about: Mapping[str, Any] | None = None
        """The server's signature, script and version. Older servers do not tell."""

    def prepare(self, source: PolicySource) -> None:
        super().prepare(source)
        if (benchmark := source.benchmark) is None:
            raise UsageError(f"{self.address} must be told of a benchmark. Give it to `trivet run`, check or doctor.")
        signature = self._chosen.signature or benchmark.signature
        if problems := list(manifold_codec.inexpressible(signature)):
            lead = f"{self.address} converts for itself, and Manifold has no words for this part of the signature:"
            fix = ["Leave out --signature, or remove these from it."] * (self._chosen.signature is not None)
            raise IncompatiblePolicyError("\n  ".join([lead, *problems, *fix]))
        if (source.execution_steps or 1) > 1:
            raise UsageError(
                f"{self.address} keeps each chunk, so --execution-steps cannot reach it. "
                "Set execution_steps in its script's signature."
            )
        self.signature = manifold_codec.in_manifolds_form(signature)
        self._benchmark = manifold_codec.describe(benchmark.name, benchmark.embodiment, self.signature)

    def _greet(self) -> Mapping[str, Any]:
        # An older server hangs up on this question, so it has a connection of its own.
        self._about = self._ask_about(self.link)
        self.link.close()
        self.link.open()
        if self._say_hello(self.link) is None:
            raise self._refusal()
        about, files = self._about or {}, {}
        if script := about.get("script"):
            name = f"server/{PurePosixPath(script['path']).name}"
            files[name] = hashlib.sha256(str(script["text"]).encode()).hexdigest()
        self.identity = PolicyIdentity(
            name=str(self.address),
            served=True,
            files={**self._files.digests, **files},
            libraries={"manifold": str(about["sdk_version"])} if about.get("sdk_version") else {},
            takes_seed=False,
            trained_in=self._chosen.trained_in,
        )
        return {"signature": about.get("signature"), "SDK version": about.get("sdk_version"), **files}

    def _begin(self, seed: int) -> None:
        self.link.send("reset", {})

    def _query(self, observation: Observation) -> Any:
        payload = manifold_codec.observation_payload(observation, self.signature)
        if (reply := self.link.request("observation", payload, "action")) is not None:
            return reply["action"]
        if not self._still_answers():
            raise self.link.gone()
        raise ServedPolicyError(
            str(self.address),
            f"The server hung up but still runs, as when `predict` or `reset` raises. {_WHERE_TO_LOOK}",
        )

    def _ask_about(self, link: ManifoldLink) -> Any:
        return link.request("get_signature", {}, "signature")

    def _say_hello(self, link: ManifoldLink) -> Any:
        return link.request("hello", {"protocol_version": PROTOCOL_VERSION, "benchmark": self._benchmark}, "ready")

    def _still_answers(self) -> bool:
        """At once, and so too soon for another server to have taken its place."""
        with closing(ManifoldLink(self.address, self.link.connect_seconds)) as link:
            link.connect_seconds = 0
            try:
                link.open()
                # A greeting makes an instance of the policy, which the other question spares.
                return (self._ask_about(link) if self._about else self._say_hello(link)) is not None
            except (PolicyConnectionError, *DECODING_ERRORS):
                return False

    def _refusal(self) -> Exception:
        if self._first_description is not None and self._about is None:
            return self.link.gone()  # It accepted this greeting before. A tunnel to a dead server also hangs up.
        lines = [f"{self.address} hung up when it was offered {self._benchmark['name']}. {_WHERE_TO_LOOK}"]
        if not (embodiment := self._benchmark["embodiment"]["name"]).endswith(_CONTROL_MODES):
            lines.append(f"Manifold has no embodiment named {embodiment!r}. Use `trivet serve` for this benchmark.")
        elif self._about is None:
            lines.append("Its signature may not fit, its SDK may be too old, or it may not be a Manifold server.")
        elif found := self._differences(self._about):
            lines += ["Its signature differs in these ways, of which its adapters may bridge some:", *found]
            lines.append(
                "Give manifold.serve a `pipeline`, or let Trivet convert: docs/reference/serving.md has the steps."
            )
        return IncompatiblePolicyError("\n  ".join(lines))

    def _differences(self, about: Mapping[str, Any]) -> list[str]:
        with suppress(AttributeError, *DECODING_ERRORS):  # Another version may write its signature in another form.
            return list(manifold_codec.differences(about["signature"], self._benchmark))
        return []
