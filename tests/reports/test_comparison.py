import json

import pytest
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

import trivet
from tests.reports.command_line import run_trivet
from tests.reports.made_runs import make_run
from trivet.reports.comparability import IncomparableRunsError
from trivet.reports.comparison import compare_results
from trivet.reports.results import load_result

A = {"lid": "n" * 12 + "S" * 8, "pan": "S" * 10 + "n" * 10, "oven": "n" * 6 + "S" * 14}
B = {"lid": "S" * 20, "pan": "n" * 3 + "S" * 9 + "d" * 8, "oven": "S" * 20}


def compare(a, b):
    return compare_results(load_result(a), load_result(b))


def test_the_json_agrees_with_statsmodels(tmp_path, capsys):
    assert run_trivet("compare", make_run(tmp_path / "a", A), make_run(tmp_path / "b", B), "--json") == 0
    found = json.loads(capsys.readouterr().out)
    assert [found[key] for key in ("pairs", "both", "only_a", "only_b", "neither")] == [60, 29, 3, 20, 8]
    assert found["difference"] == pytest.approx(17 / 60)
    assert found["p_value"] == pytest.approx(mcnemar([[29, 3], [20, 8]]).pvalue)
    assert found["better"] == "b"
    alone = [mcnemar([[0, only_a], [only_b, 0]]).pvalue for only_a, only_b in [(0, 12), (3, 2), (0, 6)]]
    assert [task["p_holm"] for task in found["tasks"].values()] == pytest.approx(multipletests(alone, method="holm")[1])
    assert found["tasks"]["oven"]["p_value"] < 0.05, "which the correction must overrule"
    assert [task["better"] for task in found["tasks"].values()] == ["b", None, None]


def test_the_text_gives_the_verdict_and_the_simulator(tmp_path, capsys):
    a, b = make_run(tmp_path / "a", B, policy="old\x1b[2J"), make_run(tmp_path / "b", A)
    assert run_trivet("compare", a, b) == 0
    text = capsys.readouterr().out
    assert "B is worse than A.\n-28.3 points" in text
    assert "Simulator: builtin" in text
    assert "\x1b" not in text


def test_a_run_against_itself_is_undecided_and_not_equal(tmp_path):
    run = make_run(tmp_path / "a", A)
    comparison = compare(run, run)
    assert (comparison.p_value, comparison.better) == (1.0, None)
    assert comparison.verdict() == "Undecided: B may be anywhere from 6.0 points worse than A to 6.0 points better."


@pytest.mark.parametrize(
    ("outcomes", "change", "cause"),
    [
        ("Sn", {"seed": 1}, r"seed \(--seed\): 0 and 1"),
        ("Sn", {"split": "development", "simulator": "robocasa"}, "builtin and robocasa.*heldout and development"),
        ("Sn", {"scene_version": 2}, "scene version"),
        ("Sn", {"max_steps": 9}, "400 and 9 steps for lid"),
        ("S", {"count": 2}, "b is incomplete, with 1 of 2"),
        ("S", {"count": 2, "receipt": {"status": "complete"}}, "b is incomplete"),
        ("Sn", {"episode": lambda task, index: {"start_hash": "x"} if index else {}}, "episode 1 of lid starts"),
    ],
)
def test_runs_that_cannot_be_paired_are_refused_with_the_cause(tmp_path, outcomes, change, cause):
    with pytest.raises(IncomparableRunsError, match=cause):
        compare(make_run(tmp_path / "a", {"lid": "Sn"}), make_run(tmp_path / "b", {"lid": outcomes}, **change))


def test_a_refusal_is_bad_usage(tmp_path, capsys):
    a = make_run(tmp_path / "a", {"lid": "S"})
    assert run_trivet("compare", a, make_run(tmp_path / "b", {"pan": "S"})) == 2
    assert "no task in common" in capsys.readouterr().err
    assert run_trivet("compare", a, tmp_path / "absent") == 2
    assert "no such folder" in capsys.readouterr().err


def test_whatever_is_left_out_or_also_differs_is_said(tmp_path):
    comparison = compare(make_run(tmp_path / "a", A), make_run(tmp_path / "b", {"lid": "SSS"}, latency_ms=100))
    assert (comparison.pairs, list(comparison.tasks)) == (3, ["lid"])
    assert "--latency-ms: 0.0 and 100.0" in comparison.notes[0]
    assert "57 episodes of a" in comparison.notes[1]


def test_episodes_that_ran_ahead_of_an_early_stop_are_not_paired(tmp_path):
    decision = {"against": "a", "better": "this", "pairs": 8, "difference": 1, "interval": (0, 1)}
    a = make_run(tmp_path / "a", {"lid": "n" * 9, "pan": "n" * 9})
    b = make_run(
        tmp_path / "b", {"lid": "S" * 6, "pan": "S" * 4}, count=9, receipt={"status": "decided", "decision": decision}
    )
    assert compare(a, b).pairs == 8


def test_after_an_early_stop_it_repeats_the_runs_own_confidence_sequence(toy, tmp_path):
    options = {"count": 20, "videos": "none", "workers": 1, "progress": False}
    zero = trivet.evaluate("toy", tmp_path / "zero", policy="zero", **options)
    expert = trivet.evaluate("toy", tmp_path / "expert", against=zero.path, **options)
    comparison, decision = compare(zero.path, expert.path), expert.receipt.decision
    assert (comparison.method, comparison.better) == ("anytime_valid", "b")
    assert (comparison.pairs, comparison.interval) == (decision.pairs, decision.interval)
