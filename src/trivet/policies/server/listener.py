"""The network side of a server. It has threads of its own, so it answers health checks while the policy works."""

from __future__ import annotations

import hmac
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from trivet.contract.errors import UsageError
from trivet.contract.values import Observation
from trivet.policies import messages
from trivet.policies.server.host import Client, PolicyHost
from trivet.policies.wire import DECODING_ERRORS, is_readable


class Listener(socketserver.ThreadingTCPServer):
    """Takes its port when it is made. Clients wait in the port's queue until `serving` begins."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, host: str, port: int, token: str | None) -> None:
        if not 0 <= port <= 65535:
            raise UsageError(f"A port is a number from 1 to 65535, or 0 for any free one, not {port}.")
        self.token = token
        self.connections: set[socket.socket] = set()
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Conversation)
        except OSError as error:
            raise UsageError(
                f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
            ) from None

    @contextmanager
    def serving(self, host: PolicyHost, hello: bytes) -> Iterator[None]:
        """Greets each client with `hello`, and passes its requests to `host`."""
        self.host, self.hello = host, hello
        threading.Thread(target=self.serve_forever, args=(0.05,), name="trivet-listener", daemon=True).start()
        try:
            yield
        finally:
            self.shutdown()
            for connection in self.connections.copy():
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)


class _Conversation(BaseHTTPRequestHandler):
    server: Listener
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 30
    """For the HTTP request. After the upgrade a client may be silent for as long as its simulator needs."""

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        with suppress(OSError, EOFError):
            self.handle_one_request()
        self.server.connections.discard(self.connection)

    def do_GET(self) -> None:
        offered = self.headers.get("Authorization", "").encode()
        if self.path == "/healthz":
            self._respond(HTTPStatus.OK, Connection="close")
        elif self.server.token and not hmac.compare_digest(offered, f"Bearer {self.server.token}".encode()):
            self._respond(HTTPStatus.UNAUTHORIZED, Connection="close")
        elif self.headers.get("Upgrade") != messages.PROTOCOL:
            self._respond(HTTPStatus.UPGRADE_REQUIRED, Connection="close", Upgrade=messages.PROTOCOL)
        else:
            self._respond(HTTPStatus.SWITCHING_PROTOCOLS, Connection="Upgrade", Upgrade=messages.PROTOCOL)
            self._converse()

    def log_message(self, *arguments: Any) -> None:
        """A health check each second would bury the policy's own output."""

    def _respond(self, status: HTTPStatus, **headers: str) -> None:
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if status is not HTTPStatus.SWITCHING_PROTOCOLS:
            self.wfile.write(f"{status.phrase}\n".encode())

    def _converse(self) -> None:
        self.connection.settimeout(None)
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
        client = Client(self._is_connected)
        try:
            self._answer_requests(client)
        finally:
            if client.policy:
                self.server.host.submit(client, None)

    def _answer_requests(self, client: Client) -> None:
        while True:
            try:
                content = _read_request(messages.read(self.rfile))
            except DECODING_ERRORS as error:
                report = f"The server cannot read the request: {error}."
                self.connection.sendall(b"".join(messages.encode("error", cause="refused", report=report)))
                return
            reply = self.server.hello if content is None else self.server.host.submit(client, content).result()
            self.connection.sendall(reply)

    def _is_connected(self) -> bool:
        """Asked of the socket, because this thread is not reading while it waits for the policy."""
        try:
            peek = socket.MSG_PEEK | getattr(socket, "MSG_DONTWAIT", 0)
            return not is_readable(self.connection) or bool(self.connection.recv(1, peek))
        except (OSError, ValueError) as error:
            return isinstance(error, BlockingIOError)


def _read_request(fields: dict[str, Any]) -> int | Observation | None:
    """A seed, a query, or None for a greeting."""
    match fields:
        case {"type": "hello"}:
            return None
        case {"type": "reset", "seed": int(seed)} if 0 <= seed < 2**32:
            return seed
        case {"type": "predict", "observation": dict(observation)}:
            return Observation(**observation)
    raise ValueError("it is not a hello, a reset with a 32-bit seed, or a query")
