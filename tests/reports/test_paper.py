"""Tables and figures for a paper, compiled by pdfLaTeX and read back."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import trivet
from tests.needs import LATEX
from tests.reports.command_line import run_trivet
from tests.reports.made_runs import make_run
from tests.reports.made_studies import STUDIES, ranking_study
from tests.workflows.test_leaderboard import official_run
from trivet.robocasa365.task_sets import TASK_SETS
from trivet.runs.storage.records import PolicyRecord

AWKWARD = r"[π0] x\input{x} 5% $a_b$ #1 & ~^<|> --k"
DOCUMENT = r"""\documentclass{article}\usepackage{booktabs,graphicx}
\begin{document}\noindent\includegraphics[width=\linewidth]{figure.pdf}\input{table.tex}\end{document}"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compiled(*arguments):
    """The paper's text. It fails unless the tables fit the narrow page of an article."""
    assert run_trivet("report", *arguments, "--to", "table.tex", "--to", "figure.pdf") == 0
    Path("paper.tex").write_text(DOCUMENT)
    latex = subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"], capture_output=True)
    log = Path("paper.log").read_text(errors="replace")
    assert latex.returncode == 0, log[-1500:]
    assert not re.findall(r"Overfull \\hbox \(\d\d.*\n.*|Float too large.*|Missing character.*", log)
    return subprocess.run(["pdftotext", "-layout", "paper.pdf", "-"], capture_output=True, text=True).stdout


def three_sets(folder, successes=30, **changes):
    return [
        official_run(Path(folder, name), name, "S" * successes + "n" * (50 - successes), **changes)
        for name in TASK_SETS
    ]


@LATEX
@pytest.mark.parametrize("make", STUDIES)
def test_a_studys_table_and_figure_compile_with_its_numbers(make):
    study = make(Path("study"))
    text = compiled(study)
    assert run_trivet("report", study, "--to", "study.json") == 0
    for row in json.loads(Path("study.json").read_text())["rows"]:
        assert row["role"] == "expert" or f"{row['successes']}/{row['episodes']}" in text
    assert b"/Type3" not in Path("figure.pdf").read_bytes()


@LATEX
def test_a_users_text_stays_text_in_a_table_and_a_figure():
    outcomes = {task.name: "SSn" for tasks in TASK_SETS.values() for task in tasks}
    awkward = make_run(Path("a"), outcomes, policy=PolicyRecord(name="p", id=AWKWARD))
    plain = make_run(Path("b"), outcomes, policy="_other")
    text = compiled(awkward, plain)
    assert re.search(r"A: \[π0\] x\\input\{x\} 5% \$a.b\$ #1 & .*<\|> --k +66\.7% \(58\.8 to 73\.7%\)", text)
    assert run_trivet("report", awkward, plain, "--to", "figure.svg") == 0
    assert {AWKWARD, "_other"} <= {each.text for each in ElementTree.parse("figure.svg").iter()}


@pytest.mark.parametrize("suffix", [".tex", ".svg", ".md", ".pdf", ".json", ".csv"])
def test_a_report_is_replaced_but_not_once_it_has_been_edited(suffix, capsys):
    study, file = ranking_study(Path("study")), Path(f"made{suffix}")
    assert run_trivet("report", study, "--to", file) == 0
    first = file.read_bytes()
    assert run_trivet("report", study, "--to", file) == 0
    assert file.read_bytes() == first
    edits = {".pdf": first + b"\n%%EOF", ".json": b"[" + first + b"]", ".csv": first.replace(b"\r\n", b",mine\r\n", 1)}
    file.write_bytes(edited := edits.get(suffix, first.replace(b"ours", b"Ours")))
    assert run_trivet("report", study, "--to", file) == 2
    assert file.read_bytes() == edited


def test_every_episode_is_a_row_of_the_csv_and_of_the_frame():
    run = make_run(Path("a"), {"lid": "SdS", "pan": "nSS"}, seed=4, episode=lambda task, index: {"instruction": "=1+1"})
    assert run_trivet("report", run, "--per-episode", "--to", "episodes.csv") == 0
    lines = list(csv.DictReader(Path("episodes.csv").read_text().splitlines()))
    assert [(each["task"], each["index"], each["success"], each["reason"]) for each in lines[1:4]] == [
        ("lid", "1", "False", "dropped"),
        ("lid", "2", "True", ""),
        ("pan", "0", "False", "never_reached"),
    ]
    assert (lines[0]["run"], lines[0]["seed"], lines[0]["instruction"]) == ("a", "4", "'=1+1")
    assert run_trivet("report", run, "--per-episode", "--to", "episodes.csv") == 0
    frame = trivet.open_run(run).to_frame()
    assert frame.groupby("task").success.sum().to_dict() == {"lid": 2, "pan": 2}
    assert list(frame.columns) == list(lines[0])[2:]
    with pytest.raises(trivet.TrivetError, match="is not a run"):
        trivet.open_run(".")


def test_a_figure_without_its_library_names_the_extra_and_writes_nothing(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert run_trivet("report", make_run(Path("a"), {"lid": "S"}), "--to", "a.tex", "--to", "a.pdf") == 2
    assert "trivet[paper]" in capsys.readouterr().err
    assert not Path("a.tex").exists()


def submit(name, *rates, board="standard", encoding="utf-8", **others):
    fields = {f"{task_set.replace('-', '_')}_success": rate for task_set, rate in zip(TASK_SETS, rates, strict=True)}
    Path("board/submissions", board).mkdir(parents=True, exist_ok=True)
    text = json.dumps({"model_name": name, "robocasa_version": "1.0.1", **fields, **others})
    Path("board/submissions", board, f"{name}.json").write_text(text, encoding)


@pytest.fixture
def board():
    submit("Strong", 90, 70, 40)
    submit("Close", 10, "90", 89.0, encoding="utf-8-sig")
    submit("Weak", 40, 10, 1.5, encoding="utf-16")
    submit("Agent", 99, 99, 99, board="agentic", base_policy="Weak")
    Path("board/schema.json").write_text("{}")
    return "board"


@LATEX
def test_an_official_result_is_placed_among_the_leaderboards_entries(board):
    runs = three_sets("runs")
    assert "would rank 3 (from 2 to 3 within its 95% interval)" in " ".join(
        compiled(*runs, "--leaderboard", board).split()
    )
    assert run_trivet("report", *runs, "--leaderboard", board, "--to", "out", "--to", "out.json") == 0
    standing = json.loads(Path("out.json").read_text())["leaderboard"]
    assert [(each["name"], round(100 * each["overall"], 1)) for each in standing["entries"]] == [
        ("Strong", 67.6),
        ("Close", 60.9),
        ("Søren-1", 59.9),
        ("Weak", 18.1),
    ]
    assert not standing["provisional"]
    assert all(
        "Among 3 entries of the standard" in Path("out", name).read_text() for name in ("report.html", "report.md")
    )


def test_one_set_is_placed_by_that_set_and_a_short_run_is_provisional(board):
    assert run_trivet("report", official_run(Path("a"), letters="SSn"), "--leaderboard", board, "--to", "a.md") == 0
    assert re.search(r"on atomic-seen alone, Søren-1 would rank 2 .*provisional", Path("a.md").read_text())


@pytest.mark.parametrize(
    ("changes", "damage", "message"),
    [
        ({"simulator": "builtin"}, None, "ran in the builtin simulator"),
        ({"perturbations": {"light": 1}}, None, "was perturbed"),
        ({"tasks": slice(3)}, None, "whole sets alone"),
        ({}, '{"model_name": "X"}', "X.json is not a submission (atomic_seen_success: Field required)"),
        ({}, "{", "X.json is not JSON"),
    ],
)
def test_what_has_no_place_on_the_leaderboard_is_refused(board, changes, damage, message, capsys):
    if damage:
        Path(board, "submissions/X.json").write_text(damage)
    assert run_trivet("report", official_run(Path("a"), **changes), "--leaderboard", board) == 2
    assert message in capsys.readouterr().err
