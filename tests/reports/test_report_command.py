import shutil
import subprocess
import sys

import pytest

import trivet
from tests.reports.command_line import run_trivet
from tests.reports.made_runs import make_run
from tests.toy.install import toy_installed
from trivet.runs.storage.records import FullProtocol

PROTOCOL = FullProtocol(tasks=("lid", "pan"), count=3, split="heldout", horizon="standard")
FULL = {"lid": "SSn", "pan": "Snn"}


@pytest.fixture(scope="module")
def halves(tmp_path_factory):
    """Real runs of the toy's full protocol, one for each of its tasks."""
    with toy_installed():
        return [
            trivet.evaluate("toy", tmp_path_factory.mktemp(task), tasks=[task], workers=1, videos="none").path
            for task in ("Reach", "Carry")
        ]


def test_by_default_one_run_is_reported_in_its_folder_and_several_in_a_new_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b = make_run(tmp_path / "a", FULL), make_run(tmp_path / "b", FULL, policy="other")
    assert run_trivet("report", a) == run_trivet("report", a, b) == 0
    for folder in (a, tmp_path / "trivet-report"):
        assert {path.name for path in folder.glob("report.*")} == {"report.html", "report.csv", "report.md"}


def test_to_writes_only_the_files_that_it_names(tmp_path):
    run, out = make_run(tmp_path / "a", FULL), tmp_path / "out"
    assert run_trivet("report", run, "--to", out / "page.HTML", "--to", out / "scores.csv") == 0
    assert {path.name for path in out.iterdir()} == {"page.HTML", "scores.csv"}


@pytest.mark.parametrize("name", ["notes.md", "data.csv", "index.html"])
def test_only_an_earlier_report_is_overwritten(tmp_path, capsys, name):
    run, file = make_run(tmp_path / "a", FULL), tmp_path / name
    assert run_trivet("report", run, "--to", file) == run_trivet("report", run, "--to", file) == 0
    file.write_text("A week's notes")
    assert run_trivet("report", run, "--to", tmp_path / "new.md", "--to", file) == 2
    assert f"{name} exists, and is not a report" in capsys.readouterr().err
    assert (file.read_text(), (tmp_path / "new.md").exists()) == ("A week's notes", False)


def test_a_table_that_someone_has_added_to_is_not_overwritten(tmp_path):
    run, file = make_run(tmp_path / "a", FULL), tmp_path / "results.md"
    assert run_trivet("report", run, "--to", file) == 0
    file.write_text(f"{file.read_text()}\nThe pan is harder than we thought.")
    assert run_trivet("report", run, "--to", file) == 2


def test_bad_input_is_named(tmp_path, capsys):
    run = make_run(tmp_path / "a", FULL)
    assert run_trivet("report", run, "--to", tmp_path / "scores.xlsx") == 2
    assert run_trivet("report", tmp_path) == 2
    assert run_trivet("report", run, "--to", run / "manifest.json" / "page.html") == 1
    (run / "episodes/lid/0001.json").write_text('{"task": ')
    assert run_trivet("report", run) == 1
    errors = capsys.readouterr().err
    for cause in (".html, .csv, .md", "no manifest.json", "Cannot write", "0001.json is truncated"):
        assert cause in errors


def test_the_page_of_one_run_loads_no_heavy_library(tmp_path):
    code = (
        "import sys, pathlib; from trivet.reports.page import write_report; run = pathlib.Path(sys.argv[1]);"
        "write_report([run], run / 'report.html'); print(*{'scipy', 'matplotlib', 'mujoco', 'numba'} & {*sys.modules})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code, make_run(tmp_path / "a", FULL)], text=True)
    assert loaded.split() == []


def test_runs_that_together_make_the_full_protocol_are_published(halves, tmp_path):
    assert run_trivet("report", *halves, "--publish", "--to", tmp_path) == 0
    assert "Full protocol, verified" in (tmp_path / "report.html").read_text()
    assert "Full protocol" not in (halves[0] / "report.html").read_text()


@pytest.mark.parametrize(
    ("outcomes", "change", "cause"),
    [
        ({"lid": "SSn"}, {}, "lacks 1 task of kitchen: pan"),
        ({"lid": "SS", "pan": "SS"}, {}, "2 episodes of each task, not 3"),
        ({"lid": "SSSS", "pan": "SSSS"}, {}, "4 episodes of each task, not 3"),
        ({"lid": "SSn", "pan": "S"}, {}, "incomplete, with 4 of 6"),
        (FULL, {"split": "development"}, "split development, not heldout"),
        (FULL, {"max_steps": 999}, "--max-steps 999"),
        (FULL, {"latency_ms": 50}, "--latency-ms 50"),
        (FULL, {"benchmark": "debug-kitchen"}, "only for debugging"),
        (FULL, {"receipt": {"status": "decided"}}, "stopped early"),
        (FULL, {"episode": lambda task, index: {"start_hash": str(index % 2)}}, "episode 2 of lid duplicates"),
    ],
)
def test_publishing_refuses_anything_else_and_writes_nothing(tmp_path, capsys, outcomes, change, cause):
    run = make_run(tmp_path / "run", outcomes, protocol=PROTOCOL, **change)
    assert run_trivet("report", run, "--publish") == 1
    assert cause in capsys.readouterr().err
    assert not list(run.glob("report.*"))
    assert run_trivet("report", run, "--to", tmp_path / "report.md") == 0


def test_publishing_refuses_a_run_given_twice(halves, tmp_path, capsys):
    assert run_trivet("report", *halves, *halves, "--publish", "--to", tmp_path) == 1
    assert "duplicates episodes" in capsys.readouterr().err


def test_publishing_refuses_a_run_that_fails_verification(halves, tmp_path, capsys):
    copy = shutil.copytree(halves[0], tmp_path / "copy")
    (copy / "episodes/Reach/0002.npz").write_bytes(b"")
    assert run_trivet("report", copy, halves[1], "--publish", "--to", tmp_path) == 1
    assert "0002.npz is truncated" in capsys.readouterr().err
