"""Whatever a server does, the client names the cause within a bounded wait."""

import signal
import socket
import ssl
import subprocess
import threading
import time
from contextlib import ExitStack

import numpy as np
import pytest

from tests.policies.servers import connected, port_of, refusing_port, served, serving_process, websocket_server
from trivet import Observation
from trivet.contract.errors import PolicyConnectionError, UsageError
from trivet.policies import messages
from trivet.policies.clients import link, websocket
from trivet.policies.clients.address import Address

PROTOCOLS = ["trivet", "openpi", "gr00t", "vla-eval"]
HELLO = {"protocol": 1, "signature": None, "name": "p", "files": {"p.py": "0"}, "takes_seed": True, "trained_in": None}


def preset(protocol):
    return None if protocol == "trivet" else f"{protocol}-robocasa365"


def replying(reply, **hello):
    def converse(connection):
        connection.send(messages.encode("hello", **HELLO | hello))
        for _ in connection:
            connection.send(reply)

    return converse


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


def test_a_frozen_server_cannot_block_a_large_query(tmp_path):
    (tmp_path / "p.py").write_text("make = lambda: print")
    with serving_process(f"{tmp_path}/p.py:make") as (process, address), connected(address) as policy:
        policy.reset(0)
        policy.link.timeout_seconds = 0.5
        process.send_signal(signal.SIGSTOP)
        start = time.monotonic()
        with pytest.raises(PolicyConnectionError, match="timed out"):
            policy.predict(Observation(sensors={"more than the buffers hold": np.zeros(40 << 20, np.uint8)}))
        assert time.monotonic() - start < 20


@pytest.mark.parametrize(
    "reply",
    [
        "text",
        b"",
        b"\xc1",
        b"\x01\x02",
        b"\x91" * 5000,
        b"\xdd\xff\xff\xff\xff",
        messages.encode("ready"),
        messages.encode("actions"),
        messages.encode("actions", actions={"__array__": bytes(8), "dtype": "|O", "shape": [1]}),
        messages.encode("actions", actions={"__array__": bytes(8), "dtype": "<f4", "shape": [10**12]}),
    ],
    ids=lambda reply: repr(reply[-12:]),
)
def test_an_undecodable_reply(reply):
    with (
        websocket_server(replying(reply)) as place,
        connected(f"trivet://{place}") as policy,
        pytest.raises(PolicyConnectionError, match="Cannot decode the reply"),
    ):
        policy.predict(Observation())


def test_oversized_messages_are_refused_in_both_directions(monkeypatch):
    monkeypatch.setattr(websocket, "MAX_MESSAGE_BYTES", 1000)
    monkeypatch.setattr(link, "MAX_MESSAGE_BYTES", 1000)
    with websocket_server(replying(bytes(2000))) as place:
        with connected(f"trivet://{place}") as policy, pytest.raises(PolicyConnectionError, match="limit of 64 MiB"):
            policy.predict(Observation())
        with connected(f"trivet://{place}") as policy, pytest.raises(UsageError, match="smaller images"):
            policy.predict(Observation(sensors={"top": np.zeros(1000)}))


@pytest.mark.parametrize("hello", [{"protocol": 2}, {"signature": {"a_later_field": 1}}])
def test_another_version_of_trivet(hello):
    with websocket_server(replying(b"", **hello)) as place, pytest.raises(UsageError, match="same version"):
        connected(f"trivet://{place}")


def test_tls_trusts_only_a_known_certificate(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with websocket_server(replying(messages.encode("actions", actions=[1])), ssl=context) as place:
        with pytest.raises(PolicyConnectionError, match="certificate"):
            connected(f"trivet+tls://{place}")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with connected(f"trivet+tls://{place}/behind/a/proxy") as policy:
            assert policy.predict(Observation()) == [1]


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
    ("text", "message"),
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
def test_bad_addresses(text, message):
    with pytest.raises(UsageError, match=message) as raised:
        Address.parse(text)
    assert "sesame" not in str(raised.value)


@pytest.mark.parametrize(
    ("protocol", "options", "message"),
    [
        ("openpi", {}, "sends no signature.*openpi-robocasa365, gr00t-robocasa365, vla-eval-robocasa365"),
        ("vla-eval", {"signature": "gr00t-robocasa365"}, "Use --signature vla-eval-robocasa365"),
        ("trivet", {"checkpoint": "model.pt"}, "cannot reach a running server"),
    ],
)
def test_bad_options_are_refused_before_connecting(protocol, options, message):
    with refusing_port() as place, pytest.raises(UsageError, match=message):
        connected(f"{protocol}://{place}", **options)
