"""What every client does, whatever its protocol: connect, reconnect, and notice another policy in its place."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

from numpy.typing import NDArray

from trivet.contract.errors import InvalidActionError, PolicyConnectionError, PolicyOutputError, UsageError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Observation
from trivet.policies.clients.address import Address
from trivet.policies.clients.link import Link
from trivet.policies.errors import PolicyChangedError, ServedPolicyError
from trivet.policies.imports import code_behind
from trivet.policies.policy import Inference, PolicyIdentity, PolicySource
from trivet.policies.policy_files import PolicyFiles
from trivet.policies.presets import PRESETS
from trivet.policies.signatures import ChosenSignature
from trivet.policies.wire import DECODING_ERRORS


class RemotePolicy(ABC):
    """A subclass reads replies as if they were well formed: any of `DECODING_ERRORS` becomes a connection fault."""

    arguments: ClassVar[tuple[str, ...]] = ()
    """The keywords that `--policy-arg` may give to the constructor."""
    link: Link
    signature: PolicySignature | None
    identity: PolicyIdentity

    def __init__(self, address: Address, chosen: ChosenSignature) -> None:
        self.address = address
        self.vouched_for = False
        """Whether the user has given their word, with `--policy-id`, for the weights that answer at this address."""
        self.warnings: list[str] = []
        self.last_inference: Inference | None = None
        """None unless the server tells."""
        self._chosen = chosen
        # The signature's file may hold adapters, which run here and are as much the policy as its weights.
        self._files = PolicyFiles.of_code(code_behind([chosen.module]).files)
        self.sources = self._files.sources
        self._first_description: Mapping[str, Any] | None = None
        self._process: str | None = None
        """A name that the server's process gives itself, if it does."""
        self._expects_open_link = False

    def prepare(self, source: PolicySource) -> None:
        """Take what the protocol needs to know of the run, before the first connection."""
        self.vouched_for = bool(source.id)

    def connect(self) -> None:
        self.link.close()
        with self._closing_on_failure():
            self.link.open()
            process = self._process
            description = self._greet()
            if self._first_description is None:
                self._first_description, self.link.server_went = description, False
            else:
                restarted = process != self._process if process else self.link.server_went
                self._process = process  # Until the first one returns, every further attempt is refused too.
                self._require_same_policy(self._first_description, description, restarted=restarted)

    def reset(self, seed: int) -> None:
        if not self.link.is_open:
            self.link.server_went |= self._expects_open_link
            self.connect()
        with self._closing_on_failure():
            self._begin(seed)

    def predict(self, observation: Observation) -> Any:
        with self._closing_on_failure():
            return self._query(observation)

    def require_same_as(self, other: RemotePolicy) -> None:
        """Both are connected. Raises `UsageError` unless they can share the episodes of one score."""
        if not self.vouched_for and (silent := [each for each in (self, other) if not each.identity.identified]):
            raise UsageError(
                f"{silent[0].address} does not say which weights it holds, so it cannot be shown to be the same policy "
                "as the other servers. If it is, say so with --policy-id TEXT."
            )
        if differences := self._differences_from(other):
            raise UsageError(
                f"{self.address} and {other.address} serve different policies: {'; '.join(differences)}. "
                "One score is of one policy, so serve the same one at each address."
            )

    def _differences_from(self, other: RemotePolicy) -> list[str]:
        own, theirs = self._first_description or {}, other._first_description or {}
        return [f"they differ in {key}" for key in sorted(own.keys() | theirs) if own.get(key) != theirs.get(key)]

    def close(self) -> None:
        self.link.close()

    @abstractmethod
    def _greet(self) -> Mapping[str, Any]:
        """Shake hands on the open link, and return all that the server says of its policy."""

    @abstractmethod
    def _begin(self, seed: int) -> None: ...

    @abstractmethod
    def _query(self, observation: Observation) -> Any: ...

    def _require_same_policy(self, first: Mapping[str, Any], now: Mapping[str, Any], *, restarted: bool) -> None:
        if changed := sorted(key for key in first.keys() | now if first.get(key) != now.get(key)):
            raise PolicyChangedError(
                f"{self.address} no longer serves the policy that this run began with: it differs in "
                f"{', '.join(changed)}. Serve the first one again and use --resume, or start a new run."
            )
        if restarted and not (self.identity.identified or self.vouched_for):
            raise PolicyChangedError(
                f"{self.address} went away and came back, and does not say which weights it holds. "
                "If they are the same, say so with --policy-id TEXT."
            )

    @contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        """Closing the link means that a late reply can never be taken for the answer to a later request."""
        self._expects_open_link = False
        try:
            yield
            self._expects_open_link = True
        except (InvalidActionError, PolicyOutputError, ServedPolicyError):  # The request was answered.
            self._expects_open_link = self.link.is_open
            raise
        except BaseException as error:
            self.link.close()
            if not isinstance(error, DECODING_ERRORS):
                raise
            why = f"it has no {error}" if isinstance(error, KeyError) else str(error)[:300] or type(error).__name__
            raise PolicyConnectionError(
                f"Cannot decode the reply of {self.address}: {why}. "
                f"Check that the server speaks the {self.address.protocol} protocol."
            ) from None


class ForeignPolicy(RemotePolicy):
    """A server that knows nothing of Trivet. It takes no seed, and neither declares nor identifies its policy."""

    signature: PolicySignature

    def __init__(self, address: Address, chosen: ChosenSignature) -> None:
        super().__init__(address, chosen)
        if chosen.signature is None:
            raise UsageError(
                f"{address} sends no signature, so give one with --signature: your own as path/file.py:NAME, "
                f"or a preset ({', '.join(PRESETS)})."
            )
        self.signature = chosen.signature
        if chosen.preset and chosen.preset.caveat:
            self.warnings.append(chosen.preset.caveat)
        self.identity = PolicyIdentity(
            name=str(address), served=True, files=self._files.digests, takes_seed=False, trained_in=chosen.trained_in
        )

    @property
    def state_names(self) -> list[str]:
        """The signature's state vectors if it has any, and otherwise its proprioception."""
        vectors = [vector.name for vector in self.signature.state_vectors]
        return vectors or list(self.signature.proprioception.declared())

    def _state(self, observation: Observation) -> dict[str, NDArray[Any]]:
        return {name: observation.state[name] for name in self.state_names}
