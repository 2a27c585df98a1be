import numpy as np
import pytest
from pydantic import ValidationError

from tests.policies.servers import connected, played, served
from tests.workflows.tabletop import SIGNATURE, Mover
from trivet import Adapter, Normalization, Observation, PolicySignature, Prompt, TemporalEnsemble
from trivet.catalog import registry
from trivet.policies import messages
from trivet.policies.loading import wrap_policy
from trivet.policies.server import listener
from trivet.workflows.doctor.examination import diagnose

BY_NAME = SIGNATURE.replace(prompt=Prompt.TASK_NAME)


@pytest.fixture(autouse=True)
def tabletop(monkeypatch):
    monkeypatch.setattr(registry, "SUITES", ("tests.workflows.tabletop",))


class Rebuilding(Adapter):
    def observation(self, observation):
        return Observation(observation.state, observation.sensors, observation.instruction)


class Listening:
    def __init__(self, signature):
        self.signature, self.heard = signature, set()

    def predict(self, observation):
        self.heard.add((observation.instruction, observation.task))
        return np.zeros(12)


@pytest.mark.parametrize(
    ("signature", "instruction"),
    [
        (None, "Move the block."),
        (SIGNATURE, "Move the block."),
        (SIGNATURE.replace(instruction=False), None),
        (BY_NAME, "Move"),
        (BY_NAME.replace(adapters=[Rebuilding]), "Move"),
    ],
)
def test_the_policy_gets_its_prompt_and_the_tasks_name_in_process_and_served(signature, instruction):
    local, remote = Listening(signature), Listening(signature)
    played("tabletop", wrap_policy(local, None), 2)
    with served(remote) as address, connected(address) as client:
        played("tabletop", client, 2)
    assert local.heard == remote.heard == {(instruction, "Move")}


def test_a_server_from_before_the_tasks_name_is_not_sent_it(monkeypatch):
    encode = messages.encode

    def earlier_encode(kind, observation_fields=None, **fields):
        return encode(kind, **fields)

    def earlier_observation(state, sensors, instruction, time, cameras):
        return Observation(state, sensors, instruction, time, cameras)

    monkeypatch.setattr(messages, "encode", earlier_encode)
    monkeypatch.setattr(listener, "Observation", earlier_observation)
    policy = Listening(BY_NAME)
    with served(policy) as address, connected(address) as client:
        played("tabletop", client, 2)
    assert policy.heard == {("Move", None)}


def test_a_prompt_needs_an_instruction():
    with pytest.raises(ValidationError, match="needs instruction=True"):
        BY_NAME.replace(instruction=False)


def test_later_fields_are_written_only_where_they_are_used():
    statistics = Normalization(low=[0] * 12, high=[1] * 12)
    written = SIGNATURE.replace(action_normalization=statistics).model_dump(mode="json")
    assert list(written)[-1] == "adapters"
    assert list(written["action_normalization"]) == ["mean", "std", "low", "high", "mask"]
    used = BY_NAME.replace(ensemble=TemporalEnsemble(), action_normalization=statistics.replace(clip=True, epsilon=0.1))
    assert PolicySignature.model_validate_json(used.model_dump_json()) == used


@pytest.mark.parametrize(
    ("declared", "understood", "cure"),
    [
        (SIGNATURE, "Move", "task's name as the instruction"),
        (BY_NAME, "Move the block.", "sentence as the instruction"),
    ],
)
def test_the_doctor_finds_the_prompt_that_the_policy_understands(declared, understood, cure):
    class Literal(Mover):
        def predict(self, observation):
            return super().predict(observation) * (observation.instruction == understood)

    assert diagnose("tabletop", policy=Literal(), signature=declared, count=8).cure.name == cure
