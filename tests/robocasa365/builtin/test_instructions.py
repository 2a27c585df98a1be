"""`--instructions`: a user's own wording."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trivet
from tests.robocasa365.builtin.support import HORIZONS, SIMULATOR, started
from trivet.contract.errors import UsageError
from trivet.reports.comparability import other_differences, require_same_start
from trivet.reports.publication import shortfalls
from trivet.reports.results import load_results
from trivet.robocasa365.builtin.instructions import TEMPLATES
from trivet.runs.planning.instructions import read_instructions
from trivet.runs.planning.plan import make_plan, plan_of_run

CLEAN = {"OpenDrawer": ("Open the {side} drawer, please.",), "TurnOffStove": ("{burner} off",)}
SAVED = {
    "clean.csv": 'task,template\nOpenDrawer,"Open the {side} drawer, please."\nTurnOffStove,{burner} off\n',
    "excel.csv": "\ufeffMy prompts;\r\n;\r\nTask;Instruction\r\nturn off stove;{Burner} off\r\n;\r\n"
    "OPENDRAWER; Open the { side } drawer,  please.\r\n",
    "columns.tsv": "notes\ttemplate\ttask\n\t{burner} off\tturn_off_stove\n"
    "new\tOpen the {side} drawer, please.\tOpenDrawer",
    "object.json": json.dumps({"OpenDrawer": "Open the {side} drawer, please.", "TurnOffStove": ["{burner} off"]}),
    "records.json": json.dumps([{"task": task, "template": each} for task, (each,) in CLEAN.items()]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_alike_however_it_was_saved(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED[name].encode())
    assert read_instructions(tmp_path / name, SIMULATOR) == CLEAN


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("OpenDrawr,Open it.", r"line 2.*Unknown task 'OpenDrawr'. Did you mean 'OpenDrawer'"),
        ("OpenDrawer,Open the {object}.", r"line 2.*OpenDrawer has no slot \{object\}. Its slots: \{side\}"),
        ("OpenDrawer,{side.__class__}", r"no slot \{side.__class__\}"),
        ("OpenDrawer,{side:>999999}", r"no slot \{side:>999999\}"),
        ("CloseBlenderLid,Shut the {}.", r"no slot \{\}. Its slots: none"),
        ("OpenDrawer,Open the {side drawer", "brace has no partner"),
        ("OpenDrawer,", "is empty"),
        ("OpenDrawer,Open it, please.", "more cells than the header. Quote"),
        ("OpenDrawer,\x1b[2J", "control character"),
        (f"OpenDrawer,{'a' * 1001}", "limit of 1000"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_row_is_named(row, message, tmp_path):
    (tmp_path / "mine.csv").write_text(f"task,template\n{row}\n")
    with pytest.raises(UsageError, match=message):
        read_instructions(tmp_path / "mine.csv", SIMULATOR)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["{", "}", "{side}", "{{", "side", " ", "!r", ":", ".", "[0]"]), max_size=8))
def test_whatever_is_accepted_can_be_filled_in_and_is_read_back_unchanged(pieces):
    try:
        found = read_instructions({"OpenDrawer": "".join(pieces)}, SIMULATOR)
    except UsageError:
        return
    assert found["OpenDrawer"][0].format(side="left")
    assert read_instructions(found, SIMULATOR) == found


@pytest.mark.parametrize(
    ("benchmark", "options", "message"),
    [
        ("robocasa365", {"sim": "robocasa"}, "robocasa simulator .* gives its own instructions"),
        ("fallow", {}, "gives its own instructions"),
        ("debug-robocasa365", {}, "no template for a task of this run, such as CloseBlenderLid"),
    ],
)
def test_templates_that_would_have_no_effect_are_refused(benchmark, options, message):
    with pytest.raises(UsageError, match=message):
        make_plan(benchmark, policy="zero", instructions=CLEAN, **options)


def test_each_episode_draws_one_of_a_tasks_templates():
    templates = {"TurnOnSinkFaucet": ("One.", "Two.")}
    heard = {started("TurnOnSinkFaucet", index, instructions=templates).observe(()).instruction for index in range(6)}
    assert heard == {"One.", "Two."}


def test_the_policy_hears_them_and_the_run_records_them(tmp_path):
    heard = set()

    def policy(observation):
        heard.add(observation.instruction)
        return [0.0] * 12

    (tmp_path / "mine.json").write_text(json.dumps({**CLEAN, "OpenDrawer": "<b>{side}</b> {{drawer}}"}))
    options = {"tasks": ["OpenDrawer", "OpenCabinet"], "count": 1, "max_steps": 1, "videos": "none", "policy": policy}
    plain = trivet.evaluate("robocasa365", tmp_path / "plain", **options)
    heard.clear()
    worded = trivet.evaluate("robocasa365", tmp_path / "worded", instructions=tmp_path / "mine.json", **options)

    side = plain.episode("OpenDrawer", 0).instruction.split()[-1].rstrip(".")
    said = {f"<b>{side}</b> {{drawer}}", plain.episode("OpenCabinet", 0).instruction}
    assert heard == {episode.instruction for episode in worded.episodes()} == said
    assert worded.manifest.instructions == {"OpenDrawer": ("<b>{side}</b> {{drawer}}",)}
    assert plan_of_run(worded.manifest).instructions == worded.manifest.instructions
    page = worded.report_path.read_text()
    assert "own instructions in 1 of its 2 tasks" in page and "<b>{side}" not in page
    assert any("--instructions" in problem for problem in shortfalls(load_results([worded.path])))
    require_same_start(plain.episode("OpenDrawer", 0), worded.episode("OpenDrawer", 0))
    assert other_differences(plain.manifest, worded.manifest) == ["--instructions"]
    with pytest.raises(UsageError, match="the templates of --instructions changed"):
        trivet.evaluate("robocasa365", worded.path, resume=True, instructions=CLEAN, **options)


def test_no_instruction_gives_a_colour_or_a_place_that_robocasas_does_not():
    assert sorted(TEMPLATES) == sorted(HORIZONS)
    hints = ("green", "upper knob", "top drawer", "wall cabinet", "without touching", "both sides", "face it")
    assert not [text for text in TEMPLATES.values() if any(hint in text for hint in hints)]
