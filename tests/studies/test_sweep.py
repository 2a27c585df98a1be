import csv
import json
import statistics
from pathlib import Path

import pytest

import trivet
from tests.reports.command_line import run_trivet
from tests.runs.support import SEEING
from tests.studies.support import FROM_CHECKPOINT, episode_files, live_policy, rows_of, save_checkpoints, sweep
from trivet.contract.errors import UsageError
from trivet.policies.checkpoints import training_step
from trivet.runs.execution.executors import LocalWorkers
from trivet.runs.replay.verification import verify
from trivet.runs.storage.studies import Study
from trivet.workflows.studies.sweep import sweep_design

pytestmark = pytest.mark.usefixtures("quick_toy")


def test_worse_checkpoints_are_dropped_and_the_best_is_confirmed_on_fresh_starts():
    save_checkpoints(step_500=0.0, step_1000=0.8, step_10000=0.05)
    Path("ckpt/last.pt").symlink_to("step_10000.pt")
    study = sweep()
    rows = rows_of(study)
    assert list(rows) == ["step_500", "step_1000", "step_10000", "confirmation-of-step_1000"]
    assert [row.step for row in rows.values()] == [500, 1000, 10000, 1000]
    assert [row.status for row in rows.values()] == ["decided", "complete", "decided", "complete"]
    for dropped in (rows["step_500"], rows["step_10000"]):
        assert dropped.episodes < 40
        assert dropped.wilson95 is None
        assert dropped.interval[1] < 0
        assert verify(study.run(dropped.run)).problems == []
    chosen, fresh = study.run("step_1000"), study.run("confirmation-of-step_1000")
    assert not {each.start_hash for each in chosen.episodes()} & {each.start_hash for each in fresh.episodes()}
    assert fresh.receipt.successes != chosen.receipt.successes
    assert (
        f"step_1000 is the best of 3 checkpoints, and the score to report is {fresh.receipt.successes / 80:.1%}"
        in study.answer
    )
    assert (chosen.manifest.candidate, fresh.manifest.candidate) == (True, False)

    before = episode_files(study)
    Path("ckpt/step_500.pt").unlink()
    save_checkpoints(step_2000=1.0, step_3000=0.0)
    study = sweep(resume=True)
    assert before.items() <= episode_files(study).items()
    assert [row.run for row in study.rows[:5]] == ["step_500", "step_1000", "step_2000", "step_3000", "step_10000"]
    assert study.answer.startswith("step_2000 is the best of 5 checkpoints, and the score to report is 100.0%")
    assert rows_of(study)["step_3000"].status == "decided"

    before = episode_files(study)
    assert episode_files(sweep(resume=True)) == before
    save_checkpoints(step_2000=0.1)
    with pytest.raises(UsageError, match="since step_2000 was played"):
        sweep(resume=True)


def test_checkpoints_that_cannot_be_told_apart_are_said_to_be_so():
    save_checkpoints(a=0.5, b=0.55)
    assert "do not show b to be better than a" in sweep(count=5).report_path.read_text()


def test_a_checkpoint_that_is_still_being_written_costs_only_a_resume():
    save_checkpoints(step_1=0.5, step_2="")
    with pytest.raises(ValueError, match="could not convert"):
        sweep(count=5)
    assert not Study("study").record.complete
    save_checkpoints(step_2=1.0)
    assert sweep(count=5, resume=True).rows == sweep("whole", count=5).rows


def test_seeds_are_pooled_and_a_report_of_their_runs_tells_them_apart():
    study = sweep(over="seed=0,1,10", policy=SEEING, policy_args={"skill": 0.5}, count=10)
    assert [row.run for row in study.rows] == ["seed-0", "seed-1", "seed-10"]
    rates, pooled = [row.successes / 20 for row in study.rows], study.record.findings["pooled"]
    assert pooled["success_rate"] == pytest.approx(statistics.mean(rates))
    assert pooled["standard_deviation"] == pytest.approx(statistics.stdev(rates))
    assert f"{statistics.mean(rates):.1%} of 60 episodes" in study.answer
    assert study.rows[1].interval[0] < study.rows[1].difference == pytest.approx(rates[1] - rates[0])

    assert run_trivet("report", *(study.run(row.run).path for row in study.rows), "--to", "three") == 0
    assert Path("three/report.md").read_text().splitlines()[0].count("seed 1") == 2
    lines = [
        line for line in csv.DictReader(Path("three/report.csv").read_text().splitlines()) if line["level"] == "overall"
    ]
    assert [(line["seed"], line["policy"].rpartition("[")[2]) for line in lines] == [
        (s, f"seed {s}]") for s in ("0", "1", "10")
    ]


def test_policies_are_ranked_by_corrected_tests_between_every_two():
    policies = {"poor": "zero", "good": live_policy(0.95), "best": "expert"}
    study = trivet.sweep("toy", "study", over={"policy": policies}, count=10, videos="none", progress=False)
    findings = study.record.findings
    assert findings["ranking"] == ["best", "good", "poor"]
    assert study.answer == "best scores highest, with 100.0%, but is not shown to be better than good."
    p_holm = {(pair["a"], pair["b"]): pair["p_holm"] for pair in findings["pairs"]}
    assert p_holm["best", "poor"] == pytest.approx(3 * trivet.compare("study/best", "study/poor").p_value)
    assert "best: The policy is privileged" in study.report_path.read_text()


def test_rank_plays_every_checkpoint_in_full_in_real_workers(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr("trivet.runs.execution.scheduler.LocalWorkers", LocalWorkers)
    save_checkpoints(seed_a=0.0, seed_b=1.0)
    secret = "sk-abcdefghijklmnopqrstuvwx1234"
    arguments = ["--policy", FROM_CHECKPOINT, "--policy-arg", f"api_key={secret}", "--count", "10", "--rank"]
    assert run_trivet("sweep", "toy", "study", "--over", f"checkpoint={tmp_path}/ckpt/seed_?.pt", *arguments) == 0
    assert "seed_b scores highest, with 100.0%, and is better than seed_a." in capsys.readouterr().out
    assert secret not in Path("study/study.json").read_text()
    suffixes = ("html", "csv", "md", "tex", "json", "svg")
    assert run_trivet("report", "study", *(f"--to=study/shared.{suffix}" for suffix in suffixes)) == 0
    for suffix in suffixes:
        assert tmp_path.name not in Path(f"study/shared.{suffix}").read_text()
    assert json.loads(Path("study/shared.json").read_text())["rows"][0]["varied"] == {"checkpoint": "…/seed_a.pt"}


def test_lerobots_checkpoints_need_no_factory():
    for step in ("020000", "005000"):
        Path(f"train/checkpoints/{step}/pretrained_model").mkdir(parents=True)
    Path("train/checkpoints/last").symlink_to("020000")
    over = "checkpoint=train/checkpoints/*/pretrained_model"
    arms = sweep_design("toy", Study("study"), over=over, policy="lerobot://").arms
    assert [(arm.row.run, arm.row.step) for arm in arms] == [("checkpoint-005000", 5000), ("checkpoint-020000", 20000)]
    assert arms[0].plan.options.policy == "lerobot://train/checkpoints/005000/pretrained_model"


@pytest.mark.parametrize(
    ("path", "step"),
    [
        ("out/step_500.pt", 500),
        ("epoch=3-step=1200.ckpt", 1200),
        ("run7/checkpoint-40000/", 40000),
        ("run7/checkpoint-40000/model.safetensors", 40000),
        ("policy_20k.pth", 20000),
        ("pi05_base", None),
        ("2026/runs/model_v2.pt", None),
    ],
)
def test_a_training_step_is_read_from_a_name(path, step):
    assert training_step(path) == step


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"over": "checkpoint=ckpt/*.bin"}, r"Nothing matches ckpt/\*\.bin"),
        ({"over": "a.pt,b.pt"}, "one keyword and its values"),
        ({"over": "checkpoint="}, "has no value"),
        ({"over": "seed=0,x"}, "--seed cannot be 'x'"),
        ({"over": "seed=0,1", "seed": 3}, "--seed does not apply"),
        ({"over": {"seed": range(10**9)}}, "more than 500"),
        ({"over": "policy=zero", "policy": None}, "at least two"),
        ({"over": "checkpoint=a", "policy": "zero"}, "Give --policy"),
        ({"over": "checkpoint=a", "policy_args": {"checkpoint": "b"}}, "both give checkpoint"),
    ],
)
def test_a_bad_request_writes_nothing(options, message):
    with pytest.raises(UsageError, match=message):
        sweep(**options)
    assert not Path("study").exists()
