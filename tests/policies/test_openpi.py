import socket
from contextlib import closing

import numpy as np
import pytest

from tests.policies.openpi_server import CHUNK, OpenPiServer
from tests.policies.servers import connected, observation_for, port_of, websocket_server
from trivet.contract.errors import PolicyConnectionError
from trivet.policies.errors import PolicyChangedError, ServedPolicyError

PRESET = "openpi-robocasa365"


def test_a_query_has_the_checkpoints_keys(monkeypatch):
    monkeypatch.setenv("TRIVET_TOKEN", "sesame")
    server = OpenPiServer()
    with websocket_server(server) as place, connected(f"openpi://{place}", PRESET) as policy:
        policy.reset(0)
        observation = observation_for(policy.signature)
        np.testing.assert_array_equal(policy.predict(observation), CHUNK)
    expected = {"observation/state": observation.state["observation/state"], "prompt": "close the lid"}
    np.testing.assert_equal(server.queries, [observation.sensors | expected])
    assert server.headers["Authorization"] == "Api-Key sesame"
    assert (policy.identity.takes_seed, policy.identity.trained_in) == (False, "robocasa")


def test_the_servers_traceback_is_shown_and_the_next_episode_connects_again():
    with websocket_server(OpenPiServer(failures=1)) as place, connected(f"openpi://{place}", PRESET) as policy:
        observation = observation_for(policy.signature)
        with pytest.raises(ServedPolicyError, match="KeyError: 'observation/depth'"):
            policy.predict(observation)
        policy.reset(0)
        assert policy.predict(observation).shape == (50, 12)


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
            assert policy.predict(observation_for(policy.signature)).shape == (50, 12)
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
