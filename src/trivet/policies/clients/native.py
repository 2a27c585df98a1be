"""The client of `trivet serve`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from trivet.contract.errors import InvalidActionError, PolicyOutputError, UsageError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Observation
from trivet.policies.clients.address import Address
from trivet.policies.clients.remote import RemotePolicy
from trivet.policies.clients.stream import StreamLink
from trivet.policies.errors import ServedPolicyError
from trivet.policies.messages import FIRST_OBSERVATION_FIELDS
from trivet.policies.policy import Inference, PolicyIdentity, PolicySource
from trivet.policies.signatures import ChosenSignature

_ERRORS = {"invalid_action": InvalidActionError, "output": PolicyOutputError, "refused": UsageError}


class TrivetPolicy(RemotePolicy):
    link: StreamLink
    _batch = 1

    def __init__(self, address: Address, chosen: ChosenSignature, timeout_seconds: float, token: str | None) -> None:
        super().__init__(address, chosen)
        # Kept apart from the server's own files, which may have the same names.
        self.sources = {f"signature/{name}": path for name, path in self.sources.items()}
        self.link = StreamLink(address, timeout_seconds, token)

    def prepare(self, source: PolicySource) -> None:
        super().prepare(source)
        self._batch = source.batch

    def _greet(self) -> Mapping[str, Any]:
        hello = self._request("hello", "hello")
        if self._batch > 1 and hello.get("loads_a_copy_for_each_client"):
            raise UsageError(
                f"{self.address} would load a copy of the policy for each of the {self._batch} episodes in flight. "
                f"Start it with --batch {self._batch} too, or use --workers here if you want those copies."
            )
        try:
            sent = None if hello["signature"] is None else PolicySignature.model_validate(hello["signature"])
        except ValidationError as error:
            field = ".".join(map(str, error.errors()[0]["loc"]))
            raise UsageError(
                f"Cannot read {field!r} in the signature of {self.address}. "
                "Install the same version of Trivet at both ends."
            ) from None
        self.signature = self._chosen.signature or sent
        self.identity = PolicyIdentity(
            name=hello["name"],
            served=True,
            identified=hello.get("identified", False),
            files={**hello["files"], **{f"signature/{name}": digest for name, digest in self._files.digests.items()}},
            weights=hello.get("weights"),
            libraries=hello.get("libraries", {}),
            takes_seed=hello["takes_seed"],
            trained_in=self._chosen.trained_in or hello["trained_in"],
        )
        self._process = hello.get("process")
        self._fields = set(hello.get("observation_fields", FIRST_OBSERVATION_FIELDS))
        loaded = self.identity.model_dump(include={"name", "weights", "libraries"})
        return {**loaded, "signature": sent, "batching": hello["takes_seed"], **hello["files"]}

    def _differences_from(self, other: RemotePolicy) -> list[str]:
        """The same files may lie in other places on another machine."""
        differences = other.identity.changes_since(self.identity) or self.identity.changes_since(other.identity)
        return differences + ["their signatures differ"] * (self.signature != other.signature)

    def _begin(self, seed: int) -> None:
        self._request("reset", "ready", seed=int(seed))

    def _query(self, observation: Observation) -> Any:
        fields = {name: value for name, value in vars(observation).items() if name in self._fields}
        reply = self._request("predict", "actions", observation=fields)
        self.warnings = [str(warning) for warning in reply.get("warnings", [])[:10]]
        if "seconds" in reply:
            seconds, batch = float(reply["seconds"]), int(reply["batch"])
            self.last_inference = Inference(seconds, batch) if 0 <= seconds < 1e9 and batch > 0 else None
        return reply["actions"]

    def _request(self, kind: str, expected: str, **content: Any) -> dict[str, Any]:
        fields = self.link.request(kind, **content)
        if fields["type"] == "error":
            raise self._error_in(fields)
        if fields["type"] != expected:
            raise ValueError(f"its type is {fields['type']!r}, not {expected!r}")
        return fields

    def _error_in(self, reply: dict[str, Any]) -> BaseException:
        known, report = _ERRORS.get(reply["cause"]), str(reply["report"])
        return known(report) if known else ServedPolicyError(str(self.address), report)
