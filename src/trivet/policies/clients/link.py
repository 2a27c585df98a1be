"""A connection on which nothing waits for longer than a set time."""

from __future__ import annotations

from abc import ABC, abstractmethod

from trivet.contract.errors import PolicyConnectionError, UsageError
from trivet.policies.clients.address import Address
from trivet.policies.wire import MAX_MESSAGE_BYTES, SIZE_LIMIT

CONNECT_SECONDS = 10.0
"""How long an absent server is given to appear, unless the timeout is shorter."""


class Link(ABC):
    """Every method raises `PolicyConnectionError` on a fault, after which the link must be closed."""

    def __init__(self, address: Address, timeout_seconds: float) -> None:
        self.address = address
        self.timeout_seconds = timeout_seconds
        self.connect_seconds = min(timeout_seconds, CONNECT_SECONDS)

    @property
    @abstractmethod
    def is_open(self) -> bool: ...

    @abstractmethod
    def open(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def request(self, message: bytes) -> bytes | str:
        """Send a message and wait for the next one."""

    def _check_size(self, message: bytes) -> None:
        if len(message) > MAX_MESSAGE_BYTES:
            raise UsageError(
                f"An observation takes {len(message) / 2**20:.0f} MiB, but a message may hold {SIZE_LIMIT}. "
                "Declare smaller images, fewer frames, or uint8."
            )

    def _absent(self, why: str) -> PolicyConnectionError:
        return PolicyConnectionError(
            f"Cannot connect to {self.address} after trying for {self.connect_seconds:g} s: {why}. "
            "Check that the server is running, and its protocol, host and port."
        )

    def _slow(self) -> PolicyConnectionError:
        return PolicyConnectionError(
            f"{self.address} timed out: no reply within {self.timeout_seconds:g} s. "
            "If the policy needs longer, raise --policy-timeout."
        )

    def _lost(self, why: str) -> PolicyConnectionError:
        return PolicyConnectionError(f"The connection to {self.address} was lost: {why}. See the server's log.")
