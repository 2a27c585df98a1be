"""Whatever a server does, the client names the cause within a bounded wait."""

import signal
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack

import numpy as np
import pytest

from tests.policies.servers import (
    connected,
    frame,
    observation_for,
    port_of,
    refusing_port,
    scripted_server,
    served,
    websocket_server,
)
from trivet import Observation
from trivet.contract.errors import PolicyConnectionError, UsageError
from trivet.policies import messages
from trivet.policies.clients import websocket
from trivet.policies.clients.address import Address

PROTOCOLS = ["trivet", "openpi", "gr00t", "vla-eval"]
UPGRADED = b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: trivet/1\r\n\r\n"


def preset(protocol):
    return None if protocol == "trivet" else f"{protocol}-robocasa365"


def message(kind, **fields):
    return b"".join(messages.encode(kind, **fields))


def hello(signature=None):
    return message("hello", signature=signature, name="p", files={}, takes_seed=True, trained_in=None)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_absent_server(protocol):
    with refusing_port() as place, pytest.raises(PolicyConnectionError, match=f"Cannot connect to {protocol}://"):
        connected(f"{protocol}://{place}", preset(protocol), timeout=0.2)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_port_that_accepts_and_says_nothing(protocol):
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(PolicyConnectionError, match=r"0\.2 s"):
        connected(f"{protocol}://127.0.0.1:{mute.getsockname()[1]}", preset(protocol), timeout=0.2)


@pytest.mark.parametrize("protocol", PROTOCOLS[1:])
def test_the_wrong_protocol_for_a_trivet_server(protocol):
    with served(print, shared=True) as address, pytest.raises(PolicyConnectionError, match=r"protocol|ZeroMQ"):
        connected(address.replace("trivet", protocol), preset(protocol), timeout=0.5)


def test_a_server_that_starts_late_is_waited_for():
    with refusing_port() as place:
        pass
    with ExitStack() as stack:
        starter = threading.Timer(0.3, lambda: stack.enter_context(served(print, port=port_of(place))))
        starter.start()
        with connected(f"trivet://{place}") as policy:
            assert policy.identity.name == "builtins:print"
        starter.join()


def test_a_late_reply_is_never_taken_for_the_next_one():
    release = threading.Event()

    def slow_at_first(observation):
        release.wait(10)
        return observation.time

    with served(slow_at_first) as address, connected(address) as policy:
        policy.reset(0)
        policy.link.timeout_seconds = 0.2
        with pytest.raises(PolicyConnectionError, match="--policy-timeout"):
            policy.predict(Observation(time=1.0))
        policy.link.timeout_seconds = 10.0
        release.set()
        policy.reset(0)
        assert policy.predict(Observation(time=2.0)) == 2.0


def test_a_frozen_websocket_server_cannot_block_a_large_query():
    program = """
from websockets.sync.server import serve
with serve(lambda connection: (connection.send(b"\\x80"), connection.recv()), "127.0.0.1", 0) as server:
    print(server.socket.getsockname()[1], flush=True)
    server.serve_forever()
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as process, ExitStack() as stack:
        stack.callback(process.kill)
        policy = stack.enter_context(
            connected(f"openpi://127.0.0.1:{int(process.stdout.readline())}", preset("openpi"))
        )
        policy.link.timeout_seconds = 0.5
        process.send_signal(signal.SIGSTOP)
        observation = observation_for(policy.signature)
        observation.sensors["more than the socket's buffers hold"] = np.zeros(40 << 20, np.uint8)
        with pytest.raises(PolicyConnectionError, match="timed out"):
            policy.predict(observation)


@pytest.mark.parametrize(
    "reply",
    [
        b"<html>Bad gateway</html>",
        frame(b""),
        frame(b"\x01\x02"),
        frame(b"\x91" * 5000),
        frame(b"\xdd\xff\xff\xff\xff"),
        frame(b"", array_bytes=64 << 20),
        message("ready"),
        message("actions"),
        message("actions", actions={"__array__": "|O", "shape": [0]}),
        message("actions", actions={"__array__": "<f4", "shape": [10**12]}),
    ],
    ids=lambda reply: reply[-6:].hex(),
)
def test_an_undecodable_or_oversized_reply(reply):
    with (
        scripted_server(UPGRADED, hello(), reply) as place,
        connected(f"trivet://{place}") as policy,
        pytest.raises(PolicyConnectionError, match="Cannot decode the reply"),
    ):
        policy.predict(Observation())


def test_a_reply_that_stops_half_way():
    with scripted_server(UPGRADED, hello()[:-1]) as place, pytest.raises(PolicyConnectionError, match="timed out"):
        connected(f"trivet://{place}", timeout=0.2)


@pytest.mark.parametrize("reply", [b"\xff" + bytes(9), b"HTTP\r\n", b"HTTP/1.1 426 Upgrade Required\r\n\r\n"])
def test_another_kind_of_server_at_a_trivet_address(reply):
    with scripted_server(reply) as place, pytest.raises(PolicyConnectionError, match="trivet protocol"):
        connected(f"trivet://{place}")


def test_an_oversized_observation_is_refused_before_it_is_sent():
    with served(print) as address, connected(address) as policy, pytest.raises(UsageError, match="smaller images"):
        policy.predict(Observation(sensors={"top": np.zeros(64 << 20, np.uint8)}))


@pytest.mark.parametrize(("reply", "why"), [(b"\xc1", "Cannot decode"), (bytes(2000), "limit of"), (None, "was lost")])
def test_a_websocket_server_that_sends_garbage_or_too_much_or_hangs_up(reply, why, monkeypatch):
    def converse(connection):
        connection.send(b"\x80")
        connection.recv()
        if reply:
            connection.send(reply)
            connection.recv()

    monkeypatch.setattr(websocket, "MAX_MESSAGE_BYTES", 1000)
    with (
        websocket_server(converse) as place,
        connected(f"openpi://{place}", preset("openpi")) as policy,
        pytest.raises(PolicyConnectionError, match=why),
    ):
        policy.predict(observation_for(policy.signature))


@pytest.mark.parametrize("replies", [[UPGRADED.replace(b"trivet/1", b"trivet/2")], [UPGRADED, hello({"later": 1})]])
def test_another_version_of_trivet(replies):
    with scripted_server(*replies) as place, pytest.raises(UsageError, match="same version"):
        connected(f"trivet://{place}")


def test_tls_trusts_only_a_known_certificate(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with (
        scripted_server(UPGRADED, hello(), tls=context) as native,
        websocket_server(lambda connection: (connection.send(b"\x80"), connection.recv()), ssl=context) as openpi,
    ):
        for protocol, place in ("trivet", native), ("openpi", openpi):
            address = f"{protocol}+tls://{place}/behind/a/proxy"
            monkeypatch.delenv("SSL_CERT_FILE", raising=False)
            with pytest.raises(PolicyConnectionError, match="certificate"):
                connected(address, preset(protocol))
            monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
            with connected(address, preset(protocol)) as policy:
                assert policy.link.is_open


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("gr00t://localhost", "gr00t://localhost:5555"),
        ("OpenPI://LocalHost:9 ", "openpi://localhost:9"),
        ("vla-eval://[::1]", "vla-eval://[::1]:8000"),
        ("openpi+tls://localhost/pi", "openpi+tls://localhost:443/pi"),
    ],
)
def test_addresses(text, meaning):
    assert str(Address.parse(text)) == meaning


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("ws://localhost:8000", "trivet://, openpi://, gr00t://, vla-eval://"),
        ("gr00t+tls://localhost", "not gr00t"),
        ("trivet://:8000", "names no host"),
        ("trivet://localhost:port", "HOST:PORT"),
        ("trivet://localhost:99999", "HOST:PORT"),
        ("trivet://a..b", "HOST:PORT"),
        ("trivet://me:sesame@localhost", "TRIVET_TOKEN"),
    ],
)
def test_bad_addresses(text, why):
    with pytest.raises(UsageError, match=why) as raised:
        Address.parse(text)
    assert "sesame" not in str(raised.value)


@pytest.mark.parametrize(
    ("protocol", "options", "why"),
    [
        ("openpi", {}, "sends no signature.*openpi-robocasa365, gr00t-robocasa365, vla-eval-robocasa365"),
        ("vla-eval", {"signature": "gr00t-robocasa365"}, "Use --signature vla-eval-robocasa365"),
        ("trivet", {"checkpoint": "model.pt"}, "cannot reach a running server"),
    ],
)
def test_bad_options_are_refused_before_connecting(protocol, options, why):
    with refusing_port() as place, pytest.raises(UsageError, match=why):
        connected(f"{protocol}://{place}", **options)
