import io
import time
import zipfile

import numpy as np
import pytest

from tests.policies.gr00t_server import ACTIONS, CAMERAS, STATE, Gr00tServer, RldxServer, zeromq_server
from tests.policies.servers import connected, observation_for, port_of
from trivet import StateHistory
from trivet.contract.errors import IncompatiblePolicyError, PolicyConnectionError, PolicyOutputError, UsageError
from trivet.policies.clients import zeromq
from trivet.policies.errors import PolicyChangedError, ServedPolicyError
from trivet.policies.presets import PRESETS

PRESET = "gr00t-robocasa365"
SIGNATURE = PRESETS[PRESET].signature
OBSERVATION = observation_for(SIGNATURE)


@pytest.mark.parametrize(
    ("version", "flat"), [("1.5", True), ("1.6", False), ("1.6", True), ("1.7", False), ("1.7", True)]
)
def test_each_dialect_gets_its_own_form_and_the_actions_come_in_robocasas_order(version, flat):
    server = Gr00tServer(version, flat=flat)
    with zeromq_server(server) as address, connected(address, PRESET) as policy:
        policy.reset(0)
        for _ in range(2):
            assert policy.predict(OBSERVATION).tolist() == [list(range(12))] * 16
    seen = server.queries[-1]
    assert ("video" not in seen["sent"], f"video.{CAMERAS[0]}" in seen["sent"]) == (flat, flat)
    assert (seen["instruction"], server.resets) == ("close the lid", version != "1.5")
    for key in CAMERAS:
        np.testing.assert_array_equal(seen[key][0, 0], OBSERVATION.sensors[f"video.{key}"])
    for key in STATE:
        np.testing.assert_allclose(seen[key][0, 0], OBSERVATION.state[f"state.{key}"], rtol=1e-6)


def test_nvidias_camera_names_and_a_longer_horizon():
    names = ["res256_image_side_0", "res256_image_side_1", "res256_image_wrist_0"]
    server = Gr00tServer("1.6", video=names, horizon=50)
    with zeromq_server(server) as address, connected(address, PRESET) as policy:
        assert policy.predict(OBSERVATION).shape == (50, 12)
        assert policy.signature.execution_steps == 16
    for name, camera in zip(names, CAMERAS, strict=True):
        np.testing.assert_array_equal(server.queries[0][name][0, 0], OBSERVATION.sensors[f"video.{camera}"])


def test_a_signature_of_ones_own_with_history_and_an_order_of_actions():
    camera = SIGNATURE.cameras[0].replace(name="front", shape=(2, 8, 8, 3), history_stride=5)
    signature = SIGNATURE.replace(cameras=(camera,))
    server = Gr00tServer("1.7", video=["front"], video_steps=[-5, 0])
    with zeromq_server(server) as address, connected(address, signature, action_keys=",".join(ACTIONS)) as policy:
        assert policy.predict(observation_for(signature))[0].tolist() == [6, 0, 1, 2, 3, 4, 5, 7, 8, 9, 10, 11]


@pytest.mark.parametrize(
    ("signature", "steps"),
    [(PRESET, 10), ("rldx-robocasa365", 8), (SIGNATURE.replace(chunk_size=1, execution_steps=1), 1)],
)
def test_history_and_chunk_length_come_from_the_servers_config(signature, steps):
    server = Gr00tServer("1.6", video_steps=[-10, -5, 0], state_steps=[-1, 0], horizon=10)
    with zeromq_server(server) as address, connected(address, signature, **PRESETS[PRESET].arguments) as policy:
        taken = policy.signature
    assert {(camera.shape, camera.history_stride) for camera in taken.cameras} == {((3, 256, 256, 3), 5)}
    assert (taken.state_history, taken.chunk_size, taken.execution_steps) == (StateHistory(steps=2), 10, steps)


@pytest.mark.parametrize("steps", [[-7, -1, 0], [-2, -1], [0, 1], [0, 0]], ids=str)
def test_a_history_that_cannot_be_declared_is_refused(steps):
    server = Gr00tServer("1.6", video_steps=steps)
    with zeromq_server(server) as address, pytest.raises(IncompatiblePolicyError, match="evenly spaced and end at 0"):
        connected(address, PRESET)


def test_one_clients_new_episode_leaves_anothers_memory_in_an_rldx_server():
    server, preset = RldxServer(), "rldx-robocasa365"
    with zeromq_server(server) as address, connected(address, preset) as first, connected(address, preset) as second:
        observation = observation_for(first.signature)
        for policy, queries in (first, 3), (second, 2), (second, 1):
            policy.reset(0)
            for _ in range(queries):
                policy.predict(observation)
    assert list(server.memories.values()) == [3, 1]


def test_every_mismatch_with_the_servers_config_is_named_at_once():
    server = Gr00tServer("1.6", state=["joint_position"], video_steps=[-1, 0], horizon=8)
    with zeromq_server(server) as address, pytest.raises(IncompatiblePolicyError) as raised:
        connected(address, SIGNATURE.replace(cameras=PRESETS["rldx-robocasa365"].signature.cameras))
    for expected in ("state.joint_position", "at steps [-1, 0]", "action_keys=", "chunk_size=8"):
        assert expected in str(raised.value)


def zip_file():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("archive/data.pkl", b"never read", compress_type=zipfile.ZIP_STORED)
    return file.getvalue()


@pytest.mark.parametrize("reply", [zip_file(), b"ERROR"], ids=["torch.save", "ERROR"])
def test_the_pickle_dialect_is_refused_with_the_way_round_it(reply):
    with zeromq_server(lambda message: reply) as address, pytest.raises(UsageError, match=r"pickle.*robocasa365_groot"):
        connected(address, PRESET)


def test_the_token(monkeypatch):
    with zeromq_server(Gr00tServer("1.5", token="sesame")) as address:
        with pytest.raises(UsageError, match="TRIVET_TOKEN"):
            connected(address, PRESET)
        monkeypatch.setenv("TRIVET_TOKEN", "sesame")
        with connected(address, PRESET) as policy:
            assert policy.predict(OBSERVATION).shape == (16, 12)


@pytest.mark.parametrize(
    ("act", "error", "message"),
    [
        (lambda observation: 1 / 0, ServedPolicyError, "ZeroDivisionError"),
        (lambda observation: {}, PolicyConnectionError, "it has no 'end_effector_position'"),
        (lambda observation: dict.fromkeys(ACTIONS, np.zeros(3)), PolicyOutputError, r"\(1, 16, width\)"),
    ],
)
def test_a_bad_answer(act, error, message):
    server = Gr00tServer("1.7")
    server.act = act
    with zeromq_server(server) as address, connected(address, PRESET) as policy, pytest.raises(error, match=message):
        policy.predict(OBSERVATION)


@pytest.mark.parametrize(
    ("fault", "timeout", "message"),
    [
        (lambda: time.sleep(0.6) or b"late", 0.3, "timed out"),
        (lambda: b"\xc1", 60, "Cannot decode"),
        (lambda: bytes(200_000), 60, "limit of 64 MiB"),
    ],
)
def test_the_episode_after_a_fault_works(fault, timeout, message, monkeypatch):
    monkeypatch.setattr(zeromq, "MAX_MESSAGE_BYTES", 100_000)
    server, faults = Gr00tServer("1.6"), []
    with (
        zeromq_server(lambda request: faults.pop()() if faults else server(request)) as address,
        connected(address, PRESET, policy_id="v1") as policy,
    ):
        faults.append(fault)
        policy.link.timeout_seconds = timeout
        with pytest.raises(PolicyConnectionError, match=message):
            policy.predict(OBSERVATION)
        policy.link.timeout_seconds = 60
        policy.reset(0)
        assert policy.predict(OBSERVATION).shape == (16, 12)


def test_a_death_mid_query_is_noticed_at_once_and_so_is_another_model_in_its_place():
    server = Gr00tServer("1.6")
    with zeromq_server(lambda request: None if b"get_action" in request else server(request)) as address:
        policy = connected(address, PRESET, timeout=60).thing
        with pytest.raises(PolicyConnectionError, match="the server is gone"):
            policy.predict(OBSERVATION)
    with zeromq_server(Gr00tServer("1.7"), port_of(address)), pytest.raises(PolicyChangedError, match="dialect"):
        policy.reset(0)
