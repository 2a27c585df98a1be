import csv
import json

from tests.reports.command_line import run_trivet
from tests.reports.made_runs import make_run
from trivet.reports.results import load_results
from trivet.reports.scores import score_rows


def run_with(path, floors):
    run = make_run(path, {"lid": "SS", "pan": "Sn"})
    manifest = json.loads((run / "manifest.json").read_text())
    for task, floor in zip(manifest["tasks"], floors, strict=True):
        task["floor"] = floor
    (run / "manifest.json").write_text(json.dumps(manifest))
    return run


def test_every_table_shows_the_floor(tmp_path):
    assert run_trivet("report", run_with(tmp_path / "a", [0.3, 0.0]), "--to", tmp_path / "out") == 0
    rows = csv.DictReader((tmp_path / "out/report.csv").read_text().splitlines())
    assert {row["task"]: row["blind_floor"] for row in rows} == {"": "0.15", "lid": "0.3", "pan": "0.0"}
    assert "2/2, blind floor 30.0%" in (tmp_path / "out/report.md").read_text()
    assert ">Floor</th>" in (tmp_path / "out/report.html").read_text()


def test_a_floor_that_was_not_measured_is_not_taken_for_zero(tmp_path):
    rows = score_rows(load_results([run_with(tmp_path / "a", [0.3, None])]))
    assert [row.scores[0].floor for row in rows] == [None, 0.3, None]
