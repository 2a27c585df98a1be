"""Servers on loopback, for the clients to meet."""

import socket
import socketserver
import struct
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from trivet import Observation
from trivet.policies.loading import load_policy
from trivet.policies.policy import PolicySource
from trivet.policies.server import ServerOptions, open_server
from trivet.runs.planning.plan import make_plan
from trivet.runs.rollout.actors import PolicyActor, make_driver
from trivet.runs.rollout.episode import Rollout, play

EXAMPLE = f"{Path(__file__).parents[2]}/examples/my_policy.py:make_policy"


def connected(address, signature=None, timeout=10.0, policy_id=None, **arguments):
    source = PolicySource(
        reference=address, signature=signature, timeout_seconds=timeout, arguments=arguments, id=policy_id
    )
    return closing(load_policy(source))


def played(name, policy, max_steps):
    """The first episode of a benchmark, without the cost of a run folder."""
    plan = make_plan(name, policy="zero")
    task = plan.tasks[0].name
    rollout = Rollout(plan.open(task), plan.episode(task, 0), max_steps)
    return play(rollout, PolicyActor(make_driver(plan, policy)), policy)


def observation_for(signature):
    """Distinct values under each of the signature's names."""
    generator = np.random.default_rng(0)
    state = {
        name: generator.random(spec.expected_length()) for name, spec in signature.proprioception.declared().items()
    }
    parts = signature.proprioception.parts()
    for vector in signature.state_vectors:
        state[vector.name] = np.concatenate([state[parts[name][0]][parts[name][1]] for name in vector.parts])
    sensors = {camera.name: generator.integers(0, 256, camera.shape, np.uint8) for camera in signature.cameras}
    return Observation(state=state, sensors=sensors, instruction="close the lid")


@contextmanager
def served(policy, **options):
    """Trivet's server, on threads of this process."""
    with open_server(policy, ServerOptions(**options)) as server:
        thread = threading.Thread(target=server.host.run, daemon=True)
        thread.start()
        try:
            yield server.address
        finally:
            server.host.stop()
            thread.join()


@contextmanager
def serving_process(*arguments, command=(sys.executable, "-m", "trivet"), **options):
    """`trivet serve` as a user starts it. Yields the process and its address."""
    with subprocess.Popen(
        [*command, "serve", "--port", "0", *map(str, arguments)], stdout=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


@contextmanager
def websocket_server(handler, port=0, **options):
    """Yields `host:port`."""

    def converse(connection):
        with suppress(ConnectionClosed):
            handler(connection)

    with serve(converse, "127.0.0.1", port, compression=None, max_size=None, **options) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.socket.getsockname()[1]}"


def frame(header, array_bytes=0):
    """The start of a trivet message, with whatever header and claim of size."""
    return struct.pack("!QQ", len(header), array_bytes) + header


@contextmanager
def scripted_server(*replies, tls=None):
    """Answers whatever arrives with each reply in turn, and then says nothing. Yields `host:port`."""

    class Script(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), tls.wrap_socket(self.request, server_side=True) if tls else self.request as peer:
                for reply in replies:
                    peer.recv(4096)
                    peer.sendall(reply)
                while peer.recv(4096):
                    pass

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Script) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@contextmanager
def refusing_port():
    """A port of ours on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def port_of(address):
    return int(address.rpartition(":")[2])
