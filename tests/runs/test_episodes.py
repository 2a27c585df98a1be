import dataclasses

import numpy as np
import pytest

from tests.runs.support import FAULTY, SEEING, episode_files, run
from trivet import Action, Embodiment, JointActionSpace, Proprioception
from trivet.contract.environment import Outcome, Verdict
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.deadlines import call_within
from trivet.runs.planning.plan import make_plan
from trivet.runs.rollout.actors import make_actor, make_driver
from trivet.runs.rollout.episode import Rollout, play
from trivet.runs.rollout.recording import record, recorded_actions
from trivet.runs.storage.folder import decode_series


def played(max_steps=40, **options):
    plan = make_plan("toy", **options)
    policy = JobContext(plan, call_within).policy
    environment = plan.open("Carry")
    actor = make_actor(plan, policy and make_driver(plan, policy))
    return play(Rollout(environment, plan.episode("Carry", 0), max_steps), actor, policy), environment


def test_the_expert_succeeds_and_is_marked_privileged(tmp_path):
    folder = run(tmp_path)
    assert (folder.receipt.status, folder.receipt.successes, folder.receipt.episodes) == ("complete", 6, 6)
    assert folder.manifest.privileged
    for episode in folder.episodes():
        series = folder.series(episode.task, episode.index)
        assert (episode.progress, episode.reason) == (1, None)
        assert len(series["actions"]) == episode.steps == len(series["state"]) - 1 < 40


@pytest.mark.parametrize(("options", "steps"), [({}, 40), ({"horizon": "short"}, 10), ({"max_steps": 7}, 7)])
def test_doing_nothing_fails_at_the_horizon(tmp_path, options, steps):
    folder = run(tmp_path, policy="zero", tasks="Carry", count=1, **options)
    episode = folder.episode("Carry", 0)
    assert (episode.outcome, episode.ending, episode.reason) == ("policy_failure", "timeout", "never_reached")
    assert episode.steps == steps
    assert not folder.manifest.privileged


@pytest.mark.parametrize(
    ("way", "outcome", "reason"),
    [("nan", "policy_failure", "invalid_action"), ("dive", "simulator_failure", "invalid_motion")],
)
def test_invalid_values_and_simulator_failures_are_outcomes_that_count(tmp_path, fault, way, outcome, reason):
    fault(way)
    folder = run(tmp_path / "run", policy=FAULTY, policy_args={"times": 1}, tasks="Carry")
    episode = folder.episode("Carry", 0)
    assert (episode.outcome, episode.reason) == (outcome, reason)
    assert (folder.receipt.status, folder.receipt.successes, folder.receipt.episodes) == ("complete", 2, 3)


@pytest.mark.parametrize("policy", [{"policy": "random"}, {"policy": SEEING, "policy_args": {"skill": 0.5}}])
def test_an_episode_depends_on_its_seed_and_not_on_what_else_ran(tmp_path, policy):
    whole = episode_files(run(tmp_path / "whole", count=5, **policy))
    part = episode_files(run(tmp_path / "part", count=4, tasks="Carry", **policy))
    reseeded = episode_files(run(tmp_path / "reseeded", count=5, seed=1, **policy))
    assert len(part) == 8
    assert part.items() <= whole.items()
    assert not reseeded.items() & whole.items()


def test_frames_are_drawn_only_when_the_policy_is_asked():
    assert played(policy="random")[1].frames_drawn == 0
    assert played(policy=lambda observation: np.zeros((8, 7)), execution_steps=5)[1].frames_drawn == 40 / 5


@pytest.mark.parametrize(("latency_ms", "delay"), [(0, 0), (1, 1), (50, 1), (150, 3), (151, 4)])
def test_latency_delays_actions_by_whole_steps(latency_ms, delay):
    reused = np.zeros(7)

    def clock(observation):
        reused[3] = 0.5 + observation.time
        return reused

    rollout, _ = played(8, policy=clock, latency_ms=latency_ms)
    expected = [0] * delay + [0.5 + 0.05 * step for step in range(8 - delay)]
    assert [action.values[3] for action in rollout.actions] == pytest.approx(expected)


def test_latency_can_break_a_policy_and_carries_nothing_between_episodes(tmp_path):
    whole = run(tmp_path / "whole", latency_ms=300)
    assert whole.receipt.tasks["Carry"].successes < 3
    assert episode_files(run(tmp_path / "part", latency_ms=300, tasks="Carry")).items() <= episode_files(whole).items()


def test_an_expert_can_give_up(monkeypatch):
    verdict = Verdict(outcome=Outcome.POLICY_FAILURE, reason="tracking")
    monkeypatch.setattr(make_plan("toy").simulator, "expert", lambda environment: lambda: verdict)
    rollout, _ = played(latency_ms=100)
    assert (rollout.verdict, rollout.actions) == (verdict, [])


def test_actions_of_several_kinds_and_widths_survive_the_record():
    contract = make_plan("toy").benchmark.contract
    joints = Embodiment(name="joints", action=JointActionSpace(dof=9), proprioception=Proprioception())
    contract = dataclasses.replace(contract, embodiments=(*contract.embodiments, joints))
    generator = np.random.default_rng(0)
    actions = [Action(generator.random(9), "joints"), Action(generator.random(7)), Action(generator.random(7), "point")]
    files = record(dataclasses.replace(played()[0], actions=actions), contract, ())
    again = recorded_actions(decode_series(files.series), contract)
    assert [action.kind for action in again] == ["joints", "point", "point"]
    assert [action.values.tolist() for action in again] == [action.values.tolist() for action in actions]


def test_a_symptom_is_warned_of_after_one_episode_and_kept_in_the_receipt(tmp_path, caplog):
    folder = run(tmp_path, policy=lambda observation: [0, 0, 0, 0, 0, 0, 0.3])
    assert caplog.text.count("between 0 and 0.5") == 1
    assert "180 of 180 steps" in folder.receipt.warnings[0]
