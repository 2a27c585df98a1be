"""The network side of a server. It has a thread of its own, so it answers health checks while the policy works."""

from __future__ import annotations

import asyncio
import hmac
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from http import HTTPStatus

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response
from websockets.protocol import State

from trivet.contract.errors import UsageError
from trivet.contract.values import Observation
from trivet.policies import messages
from trivet.policies.server.host import Client, Host
from trivet.policies.wire import DECODING_ERRORS, MAX_MESSAGE_BYTES


def open_port(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise UsageError(f"A port is a number from 1 to 65535, or 0 for any free one, not {port}.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None


@contextmanager
def listening(port: socket.socket, host: Host, hello: bytes, token: str | None) -> Iterator[None]:
    """Greets each client with `hello`, and passes its requests to `host`."""
    finished: Future[None] = Future()

    def screen(connection: ServerConnection, request: Request) -> Response | None:
        if request.path == "/healthz":
            return connection.respond(HTTPStatus.OK, "OK\n")
        offered = ",".join(request.headers.get_all("Authorization")).encode(errors="replace")
        if token and not hmac.compare_digest(offered, f"Bearer {token}".encode()):
            return connection.respond(HTTPStatus.UNAUTHORIZED, "The token is missing or wrong.\n")
        return None

    async def converse(connection: ServerConnection) -> None:
        client = Client(lambda: connection.state is State.OPEN)
        with suppress(ConnectionClosed, asyncio.CancelledError):
            await connection.send(hello)
            async for message in connection:
                try:
                    content = _read_request(message)
                except DECODING_ERRORS:
                    await connection.close(CloseCode.INVALID_DATA, "not a message of the trivet protocol")
                    return
                await connection.send(await asyncio.wrap_future(host.submit(client, content)))

    async def listen() -> None:
        server = await serve(
            converse,
            sock=port,
            process_request=screen,
            origins=[None],  # A web page may not reach a server on the loopback address through its visitor's browser.
            compression=None,
            max_size=MAX_MESSAGE_BYTES,
            max_queue=1,
            ping_timeout=None,  # A policy that holds the interpreter's lock delays pongs, through no fault of the peer.
            close_timeout=1,
        )
        await asyncio.wrap_future(finished)
        server.close()
        # A conversation that is waiting for the stopped host never ends by itself: `asyncio.run` cancels it.
        with suppress(TimeoutError):
            await asyncio.wait_for(server.wait_closed(), 1)

    thread = threading.Thread(target=lambda: asyncio.run(listen()), name="trivet-listener", daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set_result(None)
        thread.join()


def _read_request(message: bytes | str) -> int | Observation:
    fields = messages.decode(message)
    if fields["type"] == "predict":
        return messages.read_query(fields)
    if fields["type"] == "reset" and isinstance(fields["seed"], int) and 0 <= fields["seed"] < 2**32:
        return fields["seed"]
    raise ValueError(fields["type"])
