import numpy as np
import pytest

from tests.runs.support import SEEING, edit_json, episode_files, run, written
from tests.toy.install import toy_installed
from trivet.cli.summary import summary_lines
from trivet.contract.errors import TrivetError, UsageError
from trivet.runs.planning.plan import make_plan
from trivet.runs.replay.verification import verify
from trivet.workflows.early_stopping import Against

pytestmark = pytest.mark.usefixtures("toy")
COIN = {"policy": SEEING, "policy_args": {"skill": 0.5}}


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    with toy_installed():
        return run(tmp_path_factory.mktemp("baseline"), count=20, **COIN)


def run_against(baseline, path, **options):
    return run(path, rule=lambda plan: Against(baseline, plan), **{"count": 20} | options)


@pytest.mark.parametrize(("policy", "better"), [("expert", "this"), ("zero", "other")])
def test_a_clear_difference_stops_the_run_after_whole_rounds(baseline, tmp_path, policy, better):
    folder = run_against(baseline, tmp_path, policy=policy)
    receipt = folder.receipt
    assert (receipt.status, receipt.decision.better) == ("decided", better)
    assert receipt.decision.pairs <= receipt.episodes <= receipt.decision.pairs + 1 < 40
    assert receipt.decision.pairs == 2 * receipt.tasks["Carry"].episodes
    assert np.prod(receipt.decision.interval) > 0
    assert verify(folder.path).problems == []
    summary = "\n".join(summary_lines(folder))
    assert "Decided" in summary
    assert "Wilson" not in summary
    assert run_against(baseline, tmp_path, policy=policy, resume=True).receipt.tasks == receipt.tasks


def test_an_equal_policy_runs_to_the_end_undecided(baseline, tmp_path):
    receipt = run_against(baseline, tmp_path, **COIN).receipt
    assert (receipt.status, receipt.decision.better, receipt.decision.pairs) == ("complete", None, 40)


def test_the_decision_does_not_depend_on_the_order_of_finishing(baseline, tmp_path):
    episodes = list(run(tmp_path, count=20).episodes())
    decisions = set()
    for seed in range(4):
        rule = Against(baseline, make_plan("toy", count=20))
        for place in np.random.default_rng(seed).permutation(len(episodes)):
            rule.add(episodes[place])
        decisions.add(rule.decision())
    assert [decision.better for decision in decisions] == ["this"]


@pytest.mark.parametrize(("options", "message"), [({"seed": 1}, "seed"), ({"count": 21}, "Give --count 20")])
def test_runs_that_cannot_be_paired_are_refused_before_any_episode(baseline, tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        run_against(baseline, tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_damage_in_the_other_run_costs_a_resumed_run_no_episode(tmp_path):
    other = run(tmp_path / "other")
    folder = run_against(other, tmp_path / "run", count=3)
    before = episode_files(folder)
    other.series_path("Reach", 1).write_bytes(b"")
    with pytest.raises(TrivetError, match=r"other/episodes/Reach/0001\.npz is truncated"):
        run_against(other, folder.path, count=3, resume=True)
    assert episode_files(folder) == before


def test_the_other_run_must_be_complete_with_the_same_tasks_and_starts(tmp_path):
    other = run(tmp_path / "other", tasks="Reach")
    with pytest.raises(UsageError, match="no episodes of Carry"):
        run_against(other, tmp_path / "run", count=3)
    edit_json(other.episode_path("Reach", 0), base_hash="another", reseal=True)
    with pytest.raises(UsageError, match="starts differently"):
        run_against(other, tmp_path / "run", count=3, tasks="Reach")
    assert written(tmp_path / "run") == 1
    edit_json(other.receipt_path, status="incomplete")
    with pytest.raises(UsageError, match="needs a complete run"):
        run_against(other, tmp_path / "again", count=3, tasks="Reach")
