import http.client
import random
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.policies.servers import connected, frame, port_of, served, serving_process
from tests.runs.support import heed_ctrl_c
from trivet import Action, Observation
from trivet.contract.errors import InvalidActionError, PolicyOutputError, UsageError
from trivet.policies import messages
from trivet.policies.errors import PolicyChangedError, ServedPolicyError
from trivet.policies.loading import wrap_policy
from trivet.policies.presets import PRESETS
from trivet.policies.server import host

NOTHING = Observation()


class Counter:
    signature = PRESETS["openpi-robocasa365"].signature
    made = 0

    def __init__(self, step=1):
        Counter.made += 1
        self.step = step

    def reset(self, seed):
        self.count = seed

    def predict(self, observation):
        self.count += self.step
        return self.count


def draw(observation):
    return [random.random(), np.random.random()]  # noqa: NPY002


def health(address):
    connection = http.client.HTTPConnection("127.0.0.1", port_of(address), timeout=10)
    try:
        connection.request("GET", "/healthz")
        return connection.getresponse().status
    finally:
        connection.close()


def test_the_handshake_brings_the_signature_and_the_identity():
    with served(Counter, policy_id="step 40000", policy_args={"step": 2}) as address, connected(address) as policy:
        assert policy.signature == Counter.signature
        assert (policy.identity.name, policy.identity.served, policy.identity.takes_seed) == ("step 40000", True, True)
        assert wrap_policy(Counter()).identity.files.items() < policy.identity.files.items()


def test_an_observation_arrives_as_it_would_in_process():
    seen = []
    image = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)
    sent = Observation(
        state={"ee_pose": np.float32([0.1, np.nan])},
        sensors={"flipped": image[::-1], "depth": np.full((2, 2), np.inf)},
        instruction="öffne die Tür",
        time=0.35,
        cameras={"flipped": {"world_from_camera": np.eye(4), "captured_at": 0.1}},
    )
    with served(lambda observation: seen.append(observation)) as address, connected(address) as policy:
        policy.reset(0)
        policy.predict(sent)
    np.testing.assert_equal(vars(seen[0]), vars(sent) | {"episode": "0"})
    assert seen[0].state["ee_pose"].dtype == np.float32
    assert seen[0].sensors["flipped"].flags.writeable


def test_each_client_has_its_own_instance_and_a_departed_clients_is_used_again():
    Counter.made = 0
    with served(Counter) as address, connected(address) as first:
        with connected(address) as second:
            first.reset(10)
            second.reset(20)
            assert [policy.predict(NOTHING) for policy in (first, second, first)] == [11, 21, 12]
        with connected(address) as third:
            third.reset(30)
            assert [third.predict(NOTHING), first.predict(NOTHING)] == [31, 13]
    assert Counter.made == 2


def test_interleaved_clients_draw_the_numbers_that_each_would_alone():
    alone, expected = wrap_policy(draw), []
    for seed in (1, 2):
        alone.reset(seed)
        expected.append([alone.predict(NOTHING) for _ in range(3)])
    with served(draw) as address, connected(address) as first, connected(address) as second:
        first.reset(1)
        second.reset(2)
        rounds = [(first.predict(NOTHING), second.predict(NOTHING)) for _ in range(3)]
    assert [list(draws) for draws in zip(*rounds, strict=True)] == expected


@pytest.mark.parametrize("how", [{"policy": Counter()}, {"policy": Counter, "shared": True}])
def test_one_instance_with_a_memory_never_serves_two_episodes_at_once(how):
    with served(**how) as address, connected(address) as first, connected(address) as second:
        first.reset(10)
        second.reset(20)
        assert second.predict(NOTHING) == 21
        with pytest.raises(UsageError, match="--workers 1"):
            first.predict(NOTHING)


class Batched:
    predict = print

    def predict_batch(self, observations):
        return np.array([[observation.time, len(observations)] for observation in observations])


def test_a_batch_gathers_the_clients_queries_and_each_gets_its_own_answer(monkeypatch):
    monkeypatch.setattr(host, "BATCH_WAIT_SECONDS", 30.0)
    with served(Batched, batch=8) as address, connected(address) as a, connected(address) as b, connected(address) as c:
        for policy in (a, b, c):
            policy.reset(0)
        with ThreadPoolExecutor() as pool:
            replies = pool.map(lambda policy, time: policy.predict(Observation(time=time)), (a, b, c), (1, 2, 3))
        assert np.array(list(replies)).tolist() == [[1, 3], [2, 3], [3, 3]]
        monkeypatch.setattr(host, "BATCH_WAIT_SECONDS", 0.01)
        assert a.predict(Observation(time=4)).tolist() == [4, 1]


def test_a_batch_with_too_few_results_is_an_error(monkeypatch):
    monkeypatch.setattr(Batched, "predict_batch", lambda self, observations: [])
    with served(Batched, batch=2) as address, connected(address) as policy:
        policy.reset(0)
        with pytest.raises(PolicyOutputError, match="one result for each of its 2 observations, but returned 0"):
            policy.predict(NOTHING)


def test_the_policys_exception_reaches_the_client_with_its_traceback_and_the_server_lives_on():
    def divide(observation):
        return 1 / observation.time

    with served(divide) as address, connected(address) as policy:
        policy.reset(0)
        with pytest.raises(ServedPolicyError, match=r"(?s)in divide.*1 / observation.time.*ZeroDivisionError"):
            policy.predict(NOTHING)
        assert policy.predict(Observation(time=2.0)) == 0.5


def test_what_a_policy_returns_or_refuses_keeps_its_meaning():
    def answer(observation):
        if observation.instruction == "invalid":
            raise InvalidActionError("out of reach")
        return {"action": Action(np.float32([np.nan]), "joint"), "object": object()}[observation.instruction]

    with served(answer) as address, connected(address) as policy:
        policy.reset(0)
        action = policy.predict(Observation(instruction="action"))
        assert (np.isnan(action.values).tolist(), action.kind) == ([True], "joint")
        with pytest.raises(InvalidActionError, match="out of reach"):
            policy.predict(Observation(instruction="invalid"))
        with pytest.raises(PolicyOutputError, match="type object cannot be sent"):
            policy.predict(Observation(instruction="object"))


def test_the_health_check_answers_while_the_policy_is_busy():
    busy, release = threading.Event(), threading.Event()

    def wait(observation):
        busy.set()
        return release.wait(10)

    with served(wait) as address, connected(address) as policy, ThreadPoolExecutor() as pool:
        policy.reset(0)
        reply = pool.submit(policy.predict, NOTHING)
        busy.wait(10)
        assert health(address) == 200
        release.set()
        assert reply.result() is True


def test_a_token_guards_the_policy_but_not_the_health_check(monkeypatch):
    with served(draw, token="sesame") as address:
        assert health(address) == 200
        for wrong in ("", "sesam"):
            monkeypatch.setenv("TRIVET_TOKEN", wrong)
            with pytest.raises(UsageError, match="TRIVET_TOKEN"):
                connected(address)
        monkeypatch.setenv("TRIVET_TOKEN", "sesame\n")
        with connected(address) as policy:
            assert "sesame" not in policy.identity.model_dump_json()


@pytest.mark.parametrize(
    ("message", "why"),
    [
        (frame(b"\xc1"), "not one msgpack value"),
        (b"".join(messages.encode("reset", seed=-1)), "32-bit seed"),
        (b"".join(messages.encode("predict", observation={"poses": 1})), "poses"),
        (frame(b"", array_bytes=1 << 40), "limit of 64 MiB"),
    ],
    ids=["garbage", "seed", "observation", "size"],
)
def test_a_bad_or_oversized_request_ends_only_its_own_connection(message, why):
    with served(Counter) as address, connected(address) as policy:
        with socket.create_connection(("127.0.0.1", port_of(address)), 10) as stranger:
            stranger.sendall(b"GET / HTTP/1.1\r\nUpgrade: trivet/1\r\n\r\n" + message)
            with stranger.makefile("rb") as replies:
                assert why.encode() in replies.read()
        policy.reset(1)
        assert policy.predict(NOTHING) == 2


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ({"policy_id": "later"}, "<factory, arguments and id>, name"),
        ({"policy_args": {"step": 2}}, "<factory, arguments and id>"),
        ({"signature": "gr00t-robocasa365"}, "signature"),
    ],
)
def test_a_restarted_server_is_accepted_only_with_the_same_policy(change, difference):
    with served(Counter) as address:
        policy = connected(address).thing
    with served(Counter, port=port_of(address)):
        policy.reset(5)
        assert policy.predict(NOTHING) == 6
    with served(Counter, port=port_of(address), **change):
        for _ in range(2):
            with pytest.raises(PolicyChangedError, match=f"differs in {difference}"):
                policy.reset(5)


def test_a_restart_with_other_weights_in_the_same_file_is_noticed(tmp_path):
    weights = tmp_path / "model.pt"
    options = {"policy": lambda checkpoint: draw, "policy_args": {"checkpoint": str(weights)}}
    weights.write_text("old")
    with served(**options) as address:
        policy = connected(address).thing
    weights.write_text("new")
    with served(**options, port=port_of(address)), pytest.raises(PolicyChangedError, match=r"model\.pt"):
        policy.reset(0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policy": "expert"}, "Only a policy of your own"),
        ({"policy": draw, "port": 70000}, "65535"),
        ({"policy": draw, "batch": 0}, "at least 1"),
        ({"policy": type("Both", (Batched, Counter), {}), "batch": 2}, r"reset\(self, episode\)"),
        ({"policy": draw, "token": "two\nlines"}, "printable ASCII"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(UsageError, match=message), served(**options):
        pass


def test_the_command_serves_refuses_a_taken_port_and_stops_cleanly_mid_query(tmp_path):
    (tmp_path / "p.py").write_text(
        "import time\nmake = lambda seconds: lambda observation: (print('busy', flush=True), time.sleep(seconds))"
    )
    interruptible = {"preexec_fn": heed_ctrl_c, "stderr": subprocess.PIPE}
    with serving_process(f"{tmp_path}/p.py:make", "--policy-arg", "seconds=60", **interruptible) as (process, address):
        assert address.startswith("trivet://127.0.0.1:")
        command = [sys.executable, "-m", "trivet", "serve", "p.py:make", "--port", str(port_of(address))]
        second = subprocess.run(command, capture_output=True, text=True)
        assert (second.returncode, "Choose another --port" in second.stderr) == (2, True)
        with connected(address) as policy, ThreadPoolExecutor() as pool:
            policy.reset(0)
            reply = pool.submit(policy.predict, NOTHING)
            assert process.stdout.readline() == "busy\n"
            process.send_signal(signal.SIGINT)
            assert (process.wait(10), process.stderr.read()) == (0, "")
            assert "was lost" in str(reply.exception())
