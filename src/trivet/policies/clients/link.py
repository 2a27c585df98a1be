"""A connection on which nothing waits for longer than a set time."""

from __future__ import annotations

import socket
import time
from abc import ABC, abstractmethod

from trivet.contract.errors import PolicyConnectionError, UsageError
from trivet.policies.clients.address import Address
from trivet.policies.wire import MAX_MESSAGE_BYTES, SIZE_LIMIT

CONNECT_SECONDS = 10.0
"""How long an absent server is given to appear, unless the timeout is shorter."""
_PAUSE_SECONDS = 0.2


class Link(ABC):
    """Every method raises `PolicyConnectionError` on a fault, after which the link must be closed."""

    def __init__(self, address: Address, timeout_seconds: float) -> None:
        self.address = address
        self.timeout_seconds = timeout_seconds
        self.connect_seconds = min(timeout_seconds, CONNECT_SECONDS)
        self.server_went = False
        """Whether the server has hung up or been absent, after which another may have taken its place."""

    @property
    @abstractmethod
    def is_open(self) -> bool: ...

    @abstractmethod
    def open(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def refused(self) -> UsageError:
        return UsageError(f"{self.address} refused access. Set TRIVET_TOKEN to the server's token.")

    def _dial(self) -> socket.socket:
        deadline = time.monotonic() + self.connect_seconds
        while True:
            try:
                patience = max(deadline - time.monotonic(), _PAUSE_SECONDS)
                tcp = socket.create_connection((self.address.host, self.address.port), patience)
            except OSError as error:
                self.server_went = True
                if time.monotonic() + _PAUSE_SECONDS > deadline:
                    raise self._absent(error.strerror or str(error)) from None
                time.sleep(_PAUSE_SECONDS)
            else:
                tcp.settimeout(None)
                tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                return tcp

    def _check_size(self, size: int) -> None:
        if size > MAX_MESSAGE_BYTES:
            raise UsageError(
                f"An observation takes {size / 2**20:.0f} MiB, but a message may hold {SIZE_LIMIT}. "
                "Declare smaller images, fewer frames, or uint8."
            )

    def _absent(self, why: str) -> PolicyConnectionError:
        self.server_went = True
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
        self.server_went = True
        return PolicyConnectionError(f"The connection to {self.address} was lost: {why}. See the server's log.")
