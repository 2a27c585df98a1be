import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trivet
from tests.docs.pages import PAGES
from tests.reports.command_line import run_trivet
from trivet.contract.errors import UsageError
from trivet.contract.perturbations import LEVELS, Factor, as_option, size_of
from trivet.runs.planning.perturbations import read_perturbations
from trivet.runs.planning.plan import make_plan


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(Factor), st.integers(0, 3)), st.sampled_from([",", ", ", " "]))
def test_any_way_of_writing_the_same_levels_gives_the_same_run(levels, between):
    read = read_perturbations(as_option(levels).replace(",", between).upper().replace("_", "-"))
    assert read == {factor: level for factor, level in levels.items() if level}
    assert list(read) == list(read_perturbations(dict(reversed(levels.items()))))


@pytest.mark.parametrize(
    ("benchmark", "options", "message"),
    [
        ("fallow", {"perturb": "light"}, "as in light:2"),
        ("fallow", {"perturb": "light:4"}, "a level from 0 to 3"),
        ("fallow", {"perturb": "light:1,light:2"}, "two levels"),
        ("fallow", {"perturb": "lighting:1"}, "Did you mean 'light'"),
        ("fallow", {"perturb": "object_instance:1"}, "no factor object_instance"),
        ("robocasa365", {"perturb": "textures:1", "sim": "robocasa"}, "robocasa simulator has no factor textures"),
        ("robocasa365", {"perturb": "language:1", "sim": "robocasa"}, "and 14 more. Give --tasks DeliverStraw,"),
        ("robocasa365", {"perturb": "object_pose:1", "tasks": "OpenDrawer"}, "no factor object_pose for OpenDrawer"),
        ("robocasa365", {"perturb": "language:1", "instructions": {"OpenDrawer": "Open."}}, "both replace the wording"),
    ],
)
def test_what_cannot_be_applied_is_refused_by_name(benchmark, options, message):
    with pytest.raises(UsageError, match=message):
        make_plan(benchmark, policy="zero", **options)


def test_a_perturbed_run_is_named_as_one_and_is_never_published_joined_or_resumed_as_plain(toy, tmp_path, capsys):
    options = {"workers": 1, "videos": "none"}
    run = trivet.evaluate("toy", tmp_path / "a", perturb="light:1", tasks="Reach", **options)
    plain = trivet.evaluate("toy", tmp_path / "b", perturb="light:0", tasks="Carry", **options)
    assert "was perturbed (light:1)" in run.report_path.read_text()
    assert run_trivet("report", run.path, plain.path, "--publish") == 1
    assert "a was perturbed with --perturb light:1" in (said := capsys.readouterr().err)
    assert "expert [plain] lacks 1 task" in said
    assert run_trivet("export", "leaderboard", run.path, "--to", tmp_path / "entry.json") == 1
    assert "a was perturbed" in capsys.readouterr().err
    with pytest.raises(UsageError, match="--perturb was 'light:1', and is now not given"):
        trivet.evaluate("toy", run, tasks="Reach", resume=True, **options)


@pytest.mark.parametrize("factor", Factor)
def test_the_manual_gives_every_size(factor):
    section = PAGES["perturbations"].split("## Factors")[1].split("\n## ")[0]
    (row,) = [line for line in section.splitlines() if line.startswith(f"| `{factor}` |")]
    for level, cell in zip(LEVELS, row.split("|")[-4:-1], strict=True):
        numbers = [size for size in size_of(factor, level).values() if not isinstance(size, str)]
        assert all(f"{size:g}" in cell for size in numbers)
