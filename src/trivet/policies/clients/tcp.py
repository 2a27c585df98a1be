"""A link that is a plain stream of bytes."""

from __future__ import annotations

import http.client
import io
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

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


class TcpLink(Link):
    """A subclass uses `_reader` and `_writer` only within `_exchange`."""

    def __init__(self, address: Address, timeout_seconds: float) -> None:
        super().__init__(address, timeout_seconds)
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

    def close(self) -> None:
        if self._socket is not None:
            self._socket.tcp.close()
            self._socket.close()
            self._socket = None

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
