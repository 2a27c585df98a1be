import csv

from tests.reports.command_line import run_trivet
from tests.reports.made_runs import make_run
from trivet.reports.limits import limits
from trivet.reports.provenance import provenance
from trivet.reports.publication import shortfalls
from trivet.reports.results import load_result, load_results
from trivet.runs.planning import provenance as source
from trivet.runs.storage.records import PolicyRecord

POLICY = PolicyRecord(name="policy.py:make", id="one")


def test_runs_are_not_joined_across_it_and_the_report_says_which_had_it(tmp_path):
    plain = make_run(tmp_path / "plain", {"lid": "Sn"}, policy=POLICY)
    extra = [make_run(tmp_path / task, {task: "Sn"}, policy=POLICY, extra_sensors=True) for task in ("pan", "oven")]
    results = load_results([plain, *extra])
    assert [list(result.tasks) for result in results] == [["lid"], ["pan", "oven"]]
    assert ["could see more than" in " ".join(limits(result)) for result in results] == [False, True]
    assert ["--extra-sensors" in provenance(result.runs[0])["Sensors"] for result in results] == [False, True]

    assert run_trivet("report", plain, *extra, "--to", tmp_path / "scores.csv") == 0
    rows = csv.DictReader((tmp_path / "scores.csv").read_text().splitlines())
    assert {row["runs"]: row["extra_sensors"].lower() for row in rows} == {"plain": "false", "pan oven": "true"}


def test_compare_notes_it(tmp_path, capsys):
    a, b = make_run(tmp_path / "a", {"lid": "Sn"}), make_run(tmp_path / "b", {"lid": "SS"}, extra_sensors=True)
    assert run_trivet("compare", a, b) == 0
    assert "--extra-sensors: not given and given" in capsys.readouterr().out


def test_it_does_not_keep_a_run_from_being_published(tmp_path):
    files = {"trivet/__init__.py": b""}
    fields = {"extra_sensors": True, "source_sha256": source.source_sha256(files)}
    run = make_run(tmp_path / "a", {"lid": "Sn"}, measured=False, episode=lambda task, index: {"steps": 0}, **fields)
    (run / "source.zip").write_bytes(source.archive(files))
    assert shortfalls([load_result(run)]) == []
