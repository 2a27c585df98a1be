"""What a policy remembers of one episode never decides another."""

import importlib

import numpy as np
import pytest

from tests.needs import TORCH
from tests.policies.servers import connected, served
from tests.runs.support import run
from tests.toy.install import POLICIES
from trivet.contract.environment import EpisodeId
from trivet.contract.errors import TrivetError, UsageError
from trivet.policies.errors import PolicyMemoryError
from trivet.runs.planning.plan import make_plan

REMEMBERING = POLICIES.with_name("remembering.py")
FORGETTING_NOTHING = ["Queueing", "ClearingTooLittle", "in_a_closure", "in_a_global", "InAnArray", "InAnIterator"]
HARMLESS = ["Clearing", "ClearingAtTimeZero", "Counting", "Caching", "LoadingLazily", "Random"]
REACH = {"tasks": "Reach", "count": 6}


def live(name):
    return getattr(importlib.import_module("tests.toy.remembering"), name)()


def final_hashes(folder):
    return [episode.final_hash for episode in folder.episodes()]


@pytest.fixture
def right(tmp_path):
    """The episodes of a queue that is cleared as it should be."""
    folder = run(tmp_path / "right", policy=f"{REMEMBERING}:Clearing", **REACH)
    assert folder.receipt.successes == 6
    return final_hashes(folder)


@pytest.mark.parametrize("name", FORGETTING_NOTHING)
def test_what_one_episode_leaves_is_cleared_before_the_next(tmp_path, right, name):
    folder = run(tmp_path / "run", policy=f"{REMEMBERING}:{name}", **REACH)
    assert final_hashes(folder) == right
    assert "put its variables back" in folder.receipt.warnings[0]


def test_two_workers_and_a_server_give_the_episodes_of_one(tmp_path, right):
    queueing = f"{REMEMBERING}:Queueing"
    assert final_hashes(run(tmp_path / "two", policy=queueing, workers=2, in_workers=True, **REACH)) == right
    with served(queueing) as address:
        folder = run(tmp_path / "served", policy=address, **REACH)
    assert final_hashes(folder) == right
    assert "`queue`" in folder.receipt.warnings[0]


def test_the_callers_own_object_is_refused_and_not_rewound(tmp_path):
    policy = live("Queueing")
    with pytest.raises(PolicyMemoryError, match=r"left in `queue`\. Clear that in a `reset` method"):
        run(tmp_path, policy=policy, **REACH)
    assert policy.queue


@pytest.mark.parametrize("name", HARMLESS)
def test_a_counter_a_cache_or_mere_randomness_is_no_memory(tmp_path, name):
    receipt = run(tmp_path, policy=live(name), **REACH).receipt
    assert receipt.successes == 6
    assert not [warning for warning in receipt.warnings if "variables" in warning]


def test_a_counter_counts_only_the_queries_of_episodes(tmp_path):
    policy = live("Counting")
    folder = run(tmp_path, policy=policy, **REACH)
    assert policy.calls == len(policy.seen) == sum(episode.steps for episode in folder.episodes())


def take_turns(address, steps=4):
    """Each of two clients' actions, as they play an episode each, step about."""
    plan = make_plan("toy")
    with connected(address) as first, connected(address) as second:
        episodes = {client: plan.open("Reach") for client in (first, second)}
        for index, (client, environment) in enumerate(episodes.items()):
            environment.reset(EpisodeId(task="Reach", split="test", seed=0, index=index))
            client.reset(index)
        actions = []
        for _ in range(steps):
            for client, environment in episodes.items():
                actions.append(client.predict(environment.observe(["top"])))
                environment.step(plan.benchmark.contract.hold(None))
    return np.array(actions)


@pytest.mark.parametrize(
    ("name", "options", "advice"),
    [
        ("ClearingAtTimeZero", {"shared": True}, "without --shared"),
        ("Queueing", {"shared": True}, "without --shared"),
        ("InAnIterator", {"shared": True}, "without --shared"),
        ("in_a_global", {}, "not in a global"),
    ],
)
def test_episodes_that_overlap_in_one_memory_are_refused(name, options, advice):
    with served(f"{REMEMBERING}:{name}", **options) as address, pytest.raises(UsageError, match=advice):
        take_turns(address)


@pytest.mark.parametrize("name", ["Counting", "Caching", "LoadingLazily"])
def test_a_counter_or_a_cache_may_be_shared(name):
    with served(f"{REMEMBERING}:{name}") as own, served(f"{REMEMBERING}:{name}", shared=True) as shared:
        np.testing.assert_array_equal(take_turns(shared), take_turns(own))


def test_a_random_policy_may_be_shared():
    with served(f"{REMEMBERING}:Random", shared=True) as address:
        assert take_turns(address, steps=20).shape == (40, 7)


def test_a_batch_is_refused_a_memory():
    policy = live("Queueing")
    policy.predict_batch = lambda observations: [policy.predict(each) for each in observations]
    with served(policy, batch=2) as address, pytest.raises(TrivetError, match="memory by episode"):
        take_turns(address)


@TORCH
def test_a_recurrent_networks_hidden_state_is_a_memory(tmp_path):
    import torch

    class Recurrent(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.cell = torch.nn.GRUCell(9, 7)
            self.register_buffer("hidden", torch.zeros(7))

        @torch.inference_mode()
        def predict(self, observation):
            self.hidden = self.cell(torch.tensor(observation.state["ee_pose"]), self.hidden)
            return self.hidden.numpy()

    with pytest.raises(PolicyMemoryError, match="`hidden`"):
        run(tmp_path, policy=Recurrent().eval(), **REACH)
