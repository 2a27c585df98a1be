"""The link of the GR00T protocol."""

from __future__ import annotations

import zmq
from zmq.utils.monitor import recv_monitor_message

from trivet.policies.clients.address import Address
from trivet.policies.clients.link import Link
from trivet.policies.wire import MAX_MESSAGE_BYTES, SIZE_LIMIT


class ZeroMQLink(Link):
    """ZeroMQ hides a peer's coming and going, so a monitor reports them: a restart mid-episode must be a fault."""

    def __init__(self, address: Address, timeout_seconds: float) -> None:
        super().__init__(address, timeout_seconds)
        self._context: zmq.Context[zmq.Socket[bytes]] | None = None

    @property
    def is_open(self) -> bool:
        return self._context is not None and not self._monitor.poll(0)

    def open(self) -> None:
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.REQ)
        self._socket.setsockopt(zmq.MAXMSGSIZE, MAX_MESSAGE_BYTES)
        self._socket.setsockopt(zmq.IPV6, ":" in self.address.host)
        self._monitor = self._socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED)
        try:
            self._socket.connect(f"tcp://{self.address.host_and_port}")
        except zmq.ZMQError as error:
            raise self._absent(error.strerror) from None
        if not self._monitor.poll(round(1000 * self.connect_seconds)):
            raise self._absent("no ZeroMQ server answers")
        if recv_monitor_message(self._monitor)["event"] != zmq.EVENT_HANDSHAKE_SUCCEEDED:
            raise self._lost("what listens there is not a ZeroMQ REP server")

    def close(self) -> None:
        if self._context is not None:
            self._socket.disable_monitor()
            self._monitor.close(linger=0)
            self._socket.close(linger=0)
            self._context.term()
            self._context = None

    def request(self, message: bytes) -> bytes:
        self._check_size(len(message))
        if not self.is_open:
            raise self._lost("the server is gone")
        try:
            self._socket.send(message, zmq.NOBLOCK, copy=False)
        except zmq.ZMQError as error:
            raise self._lost(error.strerror) from None
        poller = zmq.Poller()
        poller.register(self._socket, zmq.POLLIN)
        poller.register(self._monitor, zmq.POLLIN)
        ready = dict(poller.poll(round(1000 * self.timeout_seconds)))
        if self._socket in ready:
            return b"".join(self._socket.recv_multipart())
        if ready:
            raise self._lost(f"the server is gone, or its reply was larger than the limit of {SIZE_LIMIT}")
        raise self._slow()
