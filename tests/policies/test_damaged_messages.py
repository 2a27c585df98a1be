"""Messages that decode, but hold the wrong things, at both ends of Trivet's own protocol."""

import socket
from contextlib import suppress

import numpy as np

from tests.fuzzing import damaged, generators
from tests.policies.servers import EXAMPLE, connected, observation_for, port_of, scripted_server, served
from trivet import Observation
from trivet.contract.errors import TrivetError
from trivet.policies import messages
from trivet.policies.errors import ServedPolicyError

UPGRADE = b"GET / HTTP/1.1\r\nHost: test\r\nConnection: Upgrade\r\nUpgrade: trivet/1\r\n\r\n"
UPGRADED = b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: trivet/1\r\n\r\n"


def encoded(fields):
    return b"".join(messages.encode(fields.get("type", "none"), **{k: v for k, v in fields.items() if k != "type"}))


def converse(address, *requests):
    """The replies, for as long as the server gives any."""
    replies = []
    with socket.create_connection(("127.0.0.1", port_of(address)), 30) as tcp, tcp.makefile("rb") as stream:
        tcp.sendall(UPGRADE)
        while stream.readline().strip():
            pass
        with suppress(EOFError, ConnectionError):
            for request in requests:
                tcp.sendall(encoded(request))
                replies.append(messages.read(stream))
    return replies


def test_the_server_outlives_fuzzed_requests():
    with served(EXAMPLE) as address, connected(address) as bystander:
        observation = observation_for(bystander.signature)
        requests = [{"type": "reset", "seed": 1}, {"type": "predict", "observation": vars(observation)}]
        expected = converse(address, *requests)[1]["actions"]
        for generator in generators(40):
            converse(address, *(damaged(each, generator) if generator.random() < 0.6 else each for each in requests))
        bystander.reset(1)
        np.testing.assert_array_equal(bystander.predict(observation), expected)


def test_the_client_explains_fuzzed_replies():
    with served(EXAMPLE) as address:
        (hello,) = converse(address, {"type": "hello"})
    answers = [{"type": "actions", "actions": [0.0], "warnings": ["a"]}, {"type": "error", "cause": "", "report": ""}]
    refused = 0
    for generator in generators(60):
        replies = [hello, {"type": "ready"}, generator.choice(answers)]
        spoilt = generator.choice([0, 0, 2])
        replies[spoilt] = damaged(replies[spoilt], generator)
        with scripted_server(UPGRADED, *map(encoded, replies)) as place:
            try:
                with connected(f"trivet://{place}", timeout=1) as client:
                    client.reset(0)
                    client.predict(Observation())
            except (TrivetError, ServedPolicyError):
                refused += 1
    assert refused > 20
