import csv
import io

import pytest
from markdown_it import MarkdownIt
from statsmodels.stats.proportion import proportion_confint

from tests.reports.made_runs import make_run
from trivet.reports.limits import limits
from trivet.reports.results import load_result, load_results
from trivet.reports.scores import failure_reasons, funnel, score_rows
from trivet.reports.tables import csv_table, markdown_table
from trivet.reports.wording import percent
from trivet.robocasa365.task_sets import TASK_SETS
from trivet.runs.storage.records import FullProtocol, PolicyRecord


def csv_lines(*runs):
    return list(csv.DictReader(io.StringIO(csv_table(load_results(runs)).decode(), newline="")))


def test_three_sets_make_one_result_weighted_18_16_16_whatever_their_counts(tmp_path):
    runs = [
        make_run(tmp_path / name, {task.name: letters for task in tasks}, sets={task.name: name for task in tasks})
        for (name, tasks), letters in zip(TASK_SETS.items(), ["S", "Sn", "Snnn"], strict=True)
    ]
    (result,) = load_results(runs)
    rates = {row.name: row.scores[0].rate for row in score_rows([result]) if row.level != "task"}
    assert list(rates.values()) == pytest.approx([(18 * 1 + 16 * 0.5 + 16 * 0.25) / 50, 1, 0.5, 0.25])


def test_simulator_failures_stay_in_the_denominator(tmp_path):
    overall, lid, _ = csv_lines(make_run(tmp_path / "run", {"lid": "SSxn", "pan": "Sddd"}))
    assert (overall["successes"], overall["episodes"], overall["simulator_failures"]) == ("3", "8", "1")
    for line, successes, episodes in [(overall, 3, 8), (lid, 2, 4)]:
        interval = float(line["wilson95_low"]), float(line["wilson95_high"])
        assert interval == pytest.approx(proportion_confint(successes, episodes, method="wilson"), abs=1e-6)


@pytest.mark.parametrize(
    "change",
    [
        {"policy": "other.py:make"},
        {"policy": PolicyRecord(name="policy.py:make", files={"model.pt": "1"})},
        {"split": "development"},
        {"simulator": "robocasa"},
        {"latency_ms": 100},
    ],
)
def test_runs_of_another_policy_or_condition_are_never_pooled(tmp_path, change):
    runs = [make_run(tmp_path / "a", {"lid": "S"}), make_run(tmp_path / "b", {"pan": "n"}, **change)]
    assert len(load_results(runs)) == 2


@pytest.mark.parametrize(("policy_id", "results"), [(None, 2), ("step-9000", 1)])
def test_runs_against_a_server_are_pooled_only_by_their_policy_id(tmp_path, policy_id, results):
    policy = PolicyRecord(name="openpi://127.0.0.1:8000", served=True, id=policy_id)
    assert len(load_results([make_run(tmp_path / task, {task: "S"}, policy=policy) for task in ("a", "b")])) == results


def test_reasons_and_stages_are_counted(tmp_path):
    result = load_result(make_run(tmp_path / "run", {"lid": "Snmmd"}))
    assert failure_reasons(result) == [("missed_grasp", 2), ("never_reached", 1), ("dropped", 1)]
    assert funnel(result.tasks["lid"]) == [("reached", 4), ("grasped", 2), ("lifted", 2), ("placed", 1)]


def test_what_was_not_measured_is_empty_and_not_zero(tmp_path):
    overall, _ = csv_lines(make_run(tmp_path / "run", {"lid": "Sn"}, measured=False))
    assert (overall["mean_progress"], overall["strict_rate"], overall["success_rate"]) == ("", "", "0.5")


def test_a_strict_success_needs_both_rules(tmp_path):
    def strict(task, index):
        return {"measurements": {"strict": index != 0} if task == "loose" else {}}

    lines = csv_lines(make_run(tmp_path / "run", {"loose": "SSSn", "exact": "SSSS"}, episode=strict))
    assert [line["strict_rate"] for line in lines] == ["0.75", "0.5", ""]


def test_a_rate_reads_as_all_or_nothing_only_when_it_is():
    assert [percent(rate) for rate in (0, 1 / 2500, 2499 / 2500, 1)] == ["0.0%", "0.1%", "99.9%", "100.0%"]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "a;=1", "a\n=1"])
def test_no_cell_is_a_formula_whatever_separator_a_spreadsheet_assumes(tmp_path, name):
    text = csv_table(load_results([make_run(tmp_path / "=run", {"lid": "S"}, policy=name)])).decode()
    for separator in ",;\t":
        cells = [cell for line in csv.reader(io.StringIO(text, newline=""), delimiter=separator) for cell in line]
        assert not [cell for cell in cells if cell.strip().startswith(("=", "+", "-", "@"))]


def test_a_policys_name_cannot_break_the_markdown_table(tmp_path):
    name = "a|b <img src=x> *c* [d](e)\n# f"
    text = markdown_table(load_results([make_run(tmp_path / "run", {"lid": "Sn"}, policy=name)])).decode()
    html = MarkdownIt().enable("table").render(text)
    assert ">a|b &lt;img src=x&gt; *c* [d](e)\\n# f</th>" in html
    assert "50.0% (9.5 to 90.5%), 1/2</td>" in html
    assert "builtin simulator" in html


def test_every_departure_from_the_protocol_is_a_stated_limit(tmp_path):
    assert limits(load_result(make_run(tmp_path / "plain", {"lid": "Sn"}))) == []
    run = make_run(
        tmp_path / "odd",
        {"lid": "Sx"},
        count=3,
        privileged=True,
        max_steps=7,
        latency_ms=80,
        split="development",
        limits=("Masses are estimates.",),
        protocol=FullProtocol(tasks=("lid", "pan"), count=50, split="heldout", horizon="standard"),
    )
    text = " ".join(limits(load_result(run)))
    for phrase in ["2 of 3", "1 of the 2 tasks", "has 50", "heldout", "privileged", "7 steps", "80 ms", "estimates"]:
        assert phrase in text


def test_an_edited_outcome_is_never_reported_silently(tmp_path):
    run = make_run(tmp_path / "run", {"lid": "Sn"})
    episode = run / "episodes/lid/0001.json"
    episode.write_text(episode.read_text().replace("policy_failure", "success"))
    assert csv_lines(run)[0]["status"] == "altered"
    assert "trivet verify" in limits(load_result(run))[0]


def test_another_horizon_than_the_default_is_a_limit(tmp_path):
    usual, short = (make_run(tmp_path / name, {"lid": "S"}, horizon=name) for name in ("standard", "short"))
    assert limits(load_results([usual])[0]) == []
    assert limits(load_results([short])[0]) == [
        "Episodes had the time limits of --horizon short, so scores do not compare with those under the usual ones, "
        "standard."
    ]
