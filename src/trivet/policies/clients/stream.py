"""The link of the trivet protocol: an HTTP connection, upgraded to a plain stream of messages."""

from __future__ import annotations

import http.client
import io
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from trivet.contract.errors import PolicyConnectionError, UsageError
from trivet.policies import messages
from trivet.policies.clients.address import Address
from trivet.policies.clients.link import Link
from trivet.policies.wire import is_readable


class _TimedSocket(io.RawIOBase):
    """One deadline covers a whole exchange, however slowly its bytes trickle."""

    def __init__(self, tcp: socket.socket) -> None:
        self.tcp, self.deadline = tcp, 0.0

    def readable(self) -> bool:
        return True

    writable = readable

    def readinto(self, buffer: Any) -> int:
        return self._limited().recv_into(buffer)

    def write(self, data: Any) -> int:
        return self._limited().send(data)

    def _limited(self) -> socket.socket:
        if (seconds := self.deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self.tcp.settimeout(seconds)
        return self.tcp


class StreamLink(Link):
    def __init__(self, address: Address, timeout_seconds: float, token: str | None) -> None:
        super().__init__(address, timeout_seconds)
        self._token = token
        self._socket: _TimedSocket | None = None

    @property
    def is_open(self) -> bool:
        # The server speaks only when asked, so between requests anything to read is its hanging up.
        return self._socket is not None and not is_readable(self._socket.tcp)

    def open(self) -> None:
        self._socket = timed = _TimedSocket(self._dial())
        self._reader, self._writer = io.BufferedReader(timed), io.BufferedWriter(timed)
        with self._exchange():
            if self.address.tls:
                timed.tcp.settimeout(self.timeout_seconds)
                timed.tcp = ssl.create_default_context().wrap_socket(timed.tcp, server_hostname=self.address.host)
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
                "If it is another kind of server, start its address with openpi://, gr00t:// or vla-eval://."
            )

    def close(self) -> None:
        if self._socket is not None:
            self._socket.tcp.close()
            self._socket.close()
            self._socket = None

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

    @contextmanager
    def _exchange(self) -> Iterator[None]:
        if self._socket is None:
            raise self._lost("it was closed after an earlier fault")
        self._socket.deadline = time.monotonic() + self.timeout_seconds
        try:
            yield
        except TimeoutError:
            raise self._slow() from None
        except (EOFError, ConnectionError):
            raise self._lost("the server is gone") from None
        except (OSError, http.client.HTTPException) as error:
            raise self._lost(str(error)) from None
