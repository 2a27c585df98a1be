"""An episode can be paused at a query, and brought to any step by its recorded actions."""

import pytest

from tests.runs.support import SEEING, run
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.deadlines import call_within
from trivet.runs.planning.plan import make_plan
from trivet.runs.rollout.actors import make_actor, make_driver
from trivet.runs.rollout.episode import Rollout, play
from trivet.runs.rollout.recording import record, recorded_actions


def begun(plan, task, index):
    return Rollout(plan.open(task), plan.episode(task, index), plan.max_steps(task))


@pytest.mark.parametrize("latency_ms", [0, 100])
def test_episodes_that_take_turns_are_those_of_a_run_byte_for_byte(tmp_path, latency_ms):
    plan = make_plan("toy", policy=SEEING, latency_ms=latency_ms)
    policy = JobContext(plan, call_within).policy
    policy.reset(0)
    rollouts = [begun(plan, episode.task, episode.index) for episode in plan.episodes()]
    for rollout in rollouts:
        rollout.hand_to(make_actor(plan, make_driver(plan, policy)))
    while queries := {rollout: query for rollout in rollouts if (query := rollout.advance()) is not None}:
        for rollout, reply in reversed([(rollout, policy.predict(query)) for rollout, query in queries.items()]):
            assert rollout.advance() is queries[rollout], "it stays paused until it is answered"
            rollout.answer(reply)

    folder = run(tmp_path, policy=SEEING, latency_ms=latency_ms)
    for rollout in rollouts:
        task, index = rollout.episode.task, rollout.episode.index
        assert record(rollout.result(), plan.benchmark.contract, plan.stages(task)) == folder.episode_files(task, index)


@pytest.mark.parametrize(("benchmark", "task", "step"), [("toy", "Carry", 9), ("fallow-lid", "lid", 120)])
def test_recorded_actions_bring_an_episode_to_a_step_where_another_actor_takes_over(tmp_path, benchmark, task, step):
    folder, plan = run(tmp_path, benchmark=benchmark, count=1), make_plan(benchmark, policy="zero")
    actions = recorded_actions(folder.series(task, 0), plan.benchmark.contract)

    rollout = begun(plan, task, 0)
    rollout.replay(actions[:step])
    assert (len(rollout.actions), rollout.verdict) == (step, None)
    abandoned = play(rollout, make_actor(plan, None))
    assert (abandoned.verdict.reason, len(abandoned.actions)) == ("timeout", plan.max_steps(task))
    assert 0 < abandoned.evidence.progress < 1

    rollout = begun(plan, task, 0)
    rollout.replay(actions[:step])
    rollout.replay([*actions[step:], *actions])
    assert rollout.result().evidence.final_hash == folder.episode(task, 0).final_hash
