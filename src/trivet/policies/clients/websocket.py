"""The link of the openpi and vla-eval protocols."""

from __future__ import annotations

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from http import HTTPStatus

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode
from websockets.protocol import State
from websockets.sync.client import ClientConnection, connect

from trivet.contract.errors import PolicyConnectionError
from trivet.policies.clients.address import Address
from trivet.policies.clients.link import Link
from trivet.policies.wire import MAX_MESSAGE_BYTES, SIZE_LIMIT


class WebSocketLink(Link):
    def __init__(self, address: Address, timeout_seconds: float, authorization: str | None) -> None:
        super().__init__(address, timeout_seconds)
        self._headers = {"Authorization": authorization} if authorization else {}
        self._connection: ClientConnection | None = None
        self._closing = ExitStack()

    @property
    def is_open(self) -> bool:
        return self._connection is not None and self._connection.state is State.OPEN

    def open(self) -> None:
        # Given a socket, the library follows no redirect and uses no proxy: only the user's address is reached.
        tcp = self._closing.enter_context(self._dial())
        try:
            opening = connect(
                f"{'wss' if self.address.tls else 'ws'}://{self.address.host_and_port}{self.address.path}",
                sock=tcp,
                additional_headers=self._headers,
                compression=None,
                max_size=MAX_MESSAGE_BYTES,
                # A server that is busy with its model answers neither handshakes nor pings until it is done.
                open_timeout=self.timeout_seconds,
                ping_interval=None,
                close_timeout=0.5,
            )
            self._connection = self._closing.enter_context(opening)
        except TimeoutError:
            raise self._slow() from None
        except (OSError, ValueError, WebSocketException) as error:
            status = error.response.status_code if isinstance(error, InvalidStatus) else None
            if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                raise self.refused() from None
            raise PolicyConnectionError(
                f"{self.address} did not open a WebSocket: {error}. Check its protocol and port."
            ) from None

    def close(self) -> None:
        if self._connection is not None:
            with self._watchdog(self._connection, 1.0):
                self._connection.close()
        self._connection = None
        self._closing.close()

    def request(self, message: bytes) -> bytes | str:
        deadline = time.monotonic() + self.timeout_seconds
        self.send(message)
        with self._faults() as connection:
            return connection.recv(max(deadline - time.monotonic(), 0.0))

    def send(self, message: bytes) -> None:
        self._check_size(len(message))
        with self._faults() as connection, self._watchdog(connection, self.timeout_seconds):
            connection.send(message)

    def greeting(self) -> bytes | str:
        """The message with which a server opens the conversation."""
        with self._faults() as connection, suppress(TimeoutError):
            return connection.recv(self.timeout_seconds)
        raise PolicyConnectionError(
            f"{self.address} timed out: no greeting within {self.timeout_seconds:g} s. "
            "If it is a vla-eval server, which waits to be greeted, start its address with vla-eval://."
        )

    @contextmanager
    def _faults(self) -> Iterator[ClientConnection]:
        if self._connection is None:
            raise self._lost("it was closed after an earlier fault")
        start = time.monotonic()
        try:
            yield self._connection
        except TimeoutError:
            raise self._slow() from None
        except ConnectionClosed as error:
            if error.sent and error.sent.code == CloseCode.MESSAGE_TOO_BIG and not error.rcvd_then_sent:
                raise self._lost(f"its reply was larger than the limit of {SIZE_LIMIT}") from None
            if time.monotonic() - start >= self.timeout_seconds:
                raise self._slow() from None
            raise self._lost(
                f"the server closed it with {error.rcvd}" if error.rcvd else "the server is gone"
            ) from None

    @staticmethod
    @contextmanager
    def _watchdog(connection: ClientConnection, seconds: float) -> Iterator[None]:
        """The library's writes have no timeout, and block for ever once a frozen server's buffers are full."""

        def cut() -> None:
            with suppress(OSError):
                connection.socket.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(seconds, cut)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
