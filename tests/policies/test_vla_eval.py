"""Against the real vla-eval server."""

from contextlib import contextmanager

import numpy as np
import pytest
import vla_eval
from vla_eval import specs
from vla_eval.benchmarks.robocasa365.benchmark import STATE_KEYS, VIDEO_KEYS
from vla_eval.model_servers.predict import PredictModelServer

from tests.policies.servers import connected, observation_for
from trivet import StateVector
from trivet.contract.errors import PolicyConnectionError, PolicyOutputError
from trivet.policies.errors import ServedPolicyError
from trivet.policies.presets import PRESETS

SIGNATURE = PRESETS["vla-eval-robocasa365"].signature
OBSERVATION = observation_for(SIGNATURE)


class Model(PredictModelServer):
    gripper = specs.GRIPPER_CLOSE_01
    fail_in = None

    def __init__(self, **options):
        super().__init__(**options)
        self.queries = []

    async def on_episode_start(self, config, ctx):
        assert self.fail_in != "start", "cannot start"
        await super().on_episode_start(config, ctx)

    def predict(self, obs, ctx):
        assert self.fail_in != "predict", "cannot predict"
        self.queries.append(obs)
        return {"actions": 100 * ctx.step + np.arange(8.0)[:, None] + np.zeros(12)}

    def get_action_spec(self):
        return {"position": specs.POSITION_DELTA, "rotation": specs.ROTATION_AA, "gripper": self.gripper}

    def get_observation_spec(self):
        return {"image": specs.IMAGE_RGB}


@contextmanager
def client_of(model, signature=SIGNATURE, **options):
    with (
        vla_eval.serve_background(model, host="127.0.0.1") as server,
        connected(server.url.replace("ws", "vla-eval"), signature, **options) as policy,
    ):
        policy.reset(0)
        yield policy


def test_the_server_plays_its_chunks_and_each_episode_starts_a_new_one(caplog):
    model = Model(chunk_size=2)
    with client_of(model, "vla-eval-robocasa365") as policy:
        assert [policy.predict(OBSERVATION)[0] for _ in range(3)] == [0, 1, 200]
        policy.reset(1)
        assert policy.predict(OBSERVATION).tolist() == [0] * 12
    expected = {
        "images": {key: OBSERVATION.sensors[key] for key in VIDEO_KEYS},
        "state": {key: OBSERVATION.state[key] for key in STATE_KEYS},
        "task_description": "close the lid",
    }
    np.testing.assert_equal(model.queries[0], expected)
    assert "declares" not in caplog.text


def test_a_whole_chunk_and_a_bare_state_vector():
    signature = SIGNATURE.replace(chunk_size=8, state_vectors=(StateVector(parts=("ee_pose",)),))
    model = Model()
    with client_of(model, signature) as policy:
        assert policy.predict(observation_for(signature)).shape == (8, 12)
    assert model.queries[0]["state"].shape == (9,)


def test_a_signature_that_expects_chunks_from_a_server_that_keeps_them():
    with (
        client_of(Model(chunk_size=2), SIGNATURE.replace(chunk_size=2)) as policy,
        pytest.raises(PolicyOutputError, match="needs chunk_size=1"),
    ):
        policy.predict(OBSERVATION)


@pytest.mark.parametrize("step", ["start", "predict"])
def test_the_models_error_is_shown_and_the_next_episode_is_in_step(step):
    model = Model(chunk_size=2)
    model.fail_in = step
    with client_of(model) as policy:
        with pytest.raises(ServedPolicyError, match=f"AssertionError: cannot {step}"):
            policy.predict(OBSERVATION)
        model.fail_in = None
        policy.reset(0)
        assert [policy.predict(OBSERVATION)[0] for _ in range(2)] == [0, 1]


def test_a_declared_gripper_that_contradicts_the_signature_is_pointed_out(caplog):
    model = Model()
    model.gripper = specs.GRIPPER_CLOSE_NEG
    with client_of(model):
        assert "declares binary_close_negative actions, but the signature has SIGNED_OPEN_LOW" in caplog.text


@pytest.mark.parametrize("protocol", ["trivet", "openpi"])
def test_another_protocol_in_the_address_gets_a_hint(protocol):
    with (
        vla_eval.serve_background(Model(), host="127.0.0.1") as server,
        pytest.raises(PolicyConnectionError, match=r"start its address with .*vla-eval://"),
    ):
        connected(server.url.replace("ws", protocol), SIGNATURE, timeout=1.0)
