import socket
from contextlib import closing

import numpy as np
import pytest

from tests.adapters.support import driving, only, robocasa_observation
from tests.policies.openpi_server import CHUNK, OpenPiServer
from tests.policies.servers import connected, observation_for, port_of, websocket_server
from trivet.contract.errors import PolicyConnectionError, PolicyOutputError
from trivet.policies.errors import PolicyChangedError, ServedPolicyError
from trivet.policies.loading import load_policy
from trivet.runs.planning.plan import make_plan

PRESET = "openpi-robocasa365"


def test_a_query_has_the_checkpoints_keys(monkeypatch):
    monkeypatch.setenv("TRIVET_TOKEN", "sesame")
    server = OpenPiServer()
    with websocket_server(server) as place, connected(f"openpi://{place}", PRESET) as policy:
        policy.reset(0)
        observation = observation_for(policy.signature)
        np.testing.assert_array_equal(policy.predict(observation), CHUNK[:5])
    expected = {"observation/state": observation.state["observation/state"], "prompt": "close the lid"}
    np.testing.assert_equal(server.queries, [observation.sensors | expected])
    assert server.headers["Authorization"] == "Api-Key sesame"
    assert (policy.identity.takes_seed, policy.identity.trained_in) == (False, "robocasa")


def actions_from(chunk, execution_steps, count):
    observe = only(robocasa_observation(np.random.default_rng(0)))
    with websocket_server(OpenPiServer(chunk=chunk)) as place:
        plan = make_plan("robocasa365", policy=f"openpi://{place}", signature=PRESET, execution_steps=execution_steps)
        with closing(load_policy(plan.policy_source)) as policy:
            driver = driving(policy, execution_steps=execution_steps)
            return [driver.act(observe).values for _ in range(count)]


@pytest.mark.parametrize(("rows", "execution_steps"), [(5, None), (10, None), (64, None), (10, 10), (64, 60), (3, 1)])
def test_the_preset_takes_any_chunk_that_is_long_enough(rows, execution_steps):
    chunk, steps = np.random.default_rng(0).uniform(-1, 1, (rows, 12)), execution_steps or 5
    np.testing.assert_array_equal(actions_from(chunk, execution_steps, steps + 1), [*chunk[:steps], chunk[0]])


@pytest.mark.parametrize(("rows", "execution_steps"), [(4, None), (10, 11)])
def test_a_chunk_that_is_too_short_is_refused_with_the_fix(rows, execution_steps):
    with pytest.raises(PolicyOutputError, match=f"Give --execution-steps {rows}"):
        actions_from(CHUNK[:rows], execution_steps, 1)


def test_the_servers_traceback_is_shown_and_the_next_episode_connects_again():
    with websocket_server(OpenPiServer(failures=1)) as place, connected(f"openpi://{place}", PRESET) as policy:
        observation = observation_for(policy.signature)
        with pytest.raises(ServedPolicyError, match="KeyError: 'observation/depth'"):
            policy.predict(observation)
        policy.reset(0)
        assert policy.predict(observation).shape == (5, 12)


@pytest.mark.parametrize("policy_id", [None, "v1"])
def test_a_restarted_server_is_taken_for_the_same_only_on_the_users_word(policy_id):
    with websocket_server(OpenPiServer()) as place:
        policy = connected(f"openpi://{place}", PRESET, policy_id=policy_id).thing
        policy.link._connection.socket.shutdown(socket.SHUT_RDWR)  # As when the server's process is killed.
        with pytest.raises(PolicyConnectionError):
            policy.predict(observation_for(policy.signature))
    with websocket_server(OpenPiServer(), port_of(place)), closing(policy):
        if policy_id:
            policy.reset(0)
            assert policy.predict(observation_for(policy.signature)).shape == (5, 12)
        else:
            with pytest.raises(PolicyChangedError, match="say so with --policy-id"):
                policy.reset(0)


def test_other_metadata_after_a_restart_stops_the_run():
    with websocket_server(OpenPiServer({"step": 1})) as place, connected(f"openpi://{place}", PRESET) as policy:
        pass
    with (
        websocket_server(OpenPiServer({"step": 2}), port_of(place)),
        pytest.raises(PolicyChangedError, match="metadata"),
    ):
        policy.reset(0)
