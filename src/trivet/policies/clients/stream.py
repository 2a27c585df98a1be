"""The link of the trivet protocol: an HTTP connection, upgraded to a plain stream of messages."""

from __future__ import annotations

import http.client
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from trivet.contract.errors import PolicyConnectionError, UsageError
from trivet.policies import messages
from trivet.policies.clients.address import Address
from trivet.policies.clients.tcp import TcpLink


class StreamLink(TcpLink):
    def __init__(self, address: Address, timeout_seconds: float, token: str | None) -> None:
        super().__init__(address, timeout_seconds)
        self._token = token

    def open(self) -> None:
        super().open()
        with self._exchange():
            status, offered = self._ask_for_upgrade()
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise self.refused()
        if offered.startswith("trivet/") and offered != messages.PROTOCOL:
            raise UsageError(
                f"{self.address} speaks {offered}, not {messages.PROTOCOL}. "
                "Install the same version of Trivet at both ends."
            )
        if status != HTTPStatus.SWITCHING_PROTOCOLS:
            raise PolicyConnectionError(
                f"{self.address} does not speak the trivet protocol (HTTP status {status}). "
                "If it is another kind of server, start its address with openpi://, gr00t://, vla-eval:// or manifold://."
            )

    def request(self, kind: str, **fields: Any) -> dict[str, Any]:
        pieces = messages.encode(kind, **fields)
        self._check_size(sum(map(len, pieces)))
        with self._exchange():
            self._writer.writelines(pieces)
            self._writer.flush()
            return messages.read(self._reader)

    def _ask_for_upgrade(self) -> tuple[int, str]:
        """The response's status and its `Upgrade` header."""
        lines = [f"GET {quote(self.address.path) or '/'} HTTP/1.1", f"Host: {self.address.host_and_port}"]
        lines += ["Connection: Upgrade", f"Upgrade: {messages.PROTOCOL}"]
        lines += [f"Authorization: Bearer {self._token}"] * bool(self._token)
        self._writer.write("\r\n".join([*lines, "", ""]).encode())
        self._writer.flush()
        if not self._reader.peek():
            raise EOFError
        if not self._reader.peek().startswith(b"H"):
            raise ValueError("it is not HTTP")
        status = int(self._reader.readline(1000).split()[1])
        return status, http.client.parse_headers(self._reader).get("Upgrade", "")
