"""The manual's Python, and its links."""

import inspect
import re
import subprocess
import sys

import numpy as np
import pytest

import trivet
from tests.docs.pages import PAGES, PATHS, ROOT, blocks, editions
from trivet.fallow.scene_files.files import write_stage
from trivet.fallow.tasks import TASKS
from trivet.kitchen.objects.catalogue import CATEGORIES, categories_with
from trivet.robocasa365.authoring import Staging
from trivet.robocasa365.builtin import conditions
from trivet.robocasa365.builtin.expert.kitchen_expert import KitchenExpert
from trivet.robocasa365.builtin.expert.places import Places
from trivet.robocasa365.builtin.expert.tool_paths import ToolPaths

NOT_WHOLE_PROGRAMS = ("state_vectors=(", "action_space=...", "torch.jit.load", "LeRobotDataset", "def plum")


def holding_still(observation):
    return {"kind": "ee_pose", "values": [*observation.state["ee_pose"]], "gripper_open": 1}


def python(page, pages):
    return blocks(page, "python", pages=pages)


@pytest.mark.parametrize(("page", "pages"), editions(python))
def test_a_pages_python_runs(page, pages, tmp_path, monkeypatch, without_workers):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": page, "model": lambda observation: np.zeros(12)}
    if page == "fallow":
        names["policy"] = holding_still
        write_stage(TASKS["lid"], "lid.xml")
    for text in python(page, pages):
        code = compile(
            text.replace("count=10", "count=1, max_steps=3").replace(" sensors=True", " sensors=False"),
            f"{page}.md",
            "exec",
        )
        if not any(sign in text for sign in NOT_WHOLE_PROGRAMS):
            exec(code, names)
    if page == "fallow":
        assert names["session"].result["outcome"] == "success"
    if page == "own-tasks":
        assert names["CHORES"].tasks[0].name == "RinseFruit"
    if page == "rendering":
        assert names["image"].depth[120, 160] == pytest.approx(1.9)


def broken_links(text, path):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", text):
        name, _, anchor = target.partition("#")
        linked = path.parent / name if name else path
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor and linked.is_file() else []
        anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
        if not linked.exists() or (anchor and anchor not in anchors):
            yield target


def test_every_link_leads_somewhere():
    paths = [*PATHS, ROOT / "CHANGELOG.md"]
    assert [(path.name, link) for path in paths for link in broken_links(path.read_text(), path)] == []
    planted = "[a](docs/gone.md) [b](docs/start.md#gone) [c](docs/start.md#1-install)"
    assert list(broken_links(planted, ROOT / "README.md")) == ["docs/gone.md", "docs/start.md#gone"]


def test_the_index_lists_every_page_and_the_readme_every_guide():
    assert len(PAGES) == len(PATHS)
    assert [page for page in PAGES.keys() - {"README", "index"} if f"{page}.md)" not in PAGES["index"]] == []
    assert [path.name for path in ROOT.glob("docs/guides/*.md") if f"/{path.name})" not in PAGES["README"]] == []


def test_the_api_pages_have_every_public_name():
    shown = {name for page in PAGES.values() for name in re.findall(r"^::: trivet\.(\w+)$", page, re.MULTILINE)}
    assert shown == {*trivet.__all__, "evaluate", "open_run", "compare", "sweep", "robustness"}


def test_the_parts_of_a_task_are_shown_with_their_real_arguments():
    owners = {
        "": conditions,
        "scene.": Staging,
        "cook.": KitchenExpert,
        "cook.places.": Places,
        "cook.courses.": ToolPaths,
    }
    built_in = PAGES["task-parts"].partition("## Conditions of your own")[0]
    tables = "\n".join(line.split("|")[1] for line in built_in.splitlines() if line.startswith("| `"))
    calls = re.findall(r"`((?:\w+\.)*)(\w+)\(([^`]*)\)`", tables)
    assert len(calls) > 70
    for owner, name, arguments in calls:
        function = getattr(owners[owner], name)
        real = inspect.signature(function if owner else function.__init__).parameters
        shown = dict(re.findall(r"(\w+)(?:=(\(.*?\)|[^,]+))?", arguments))
        assert list(shown) == list(real)[1 : len(shown) + 1], name
        for each, default in shown.items():
            assert default in (
                ("",) if real[each].default is inspect.Parameter.empty else ("...", str(real[each].default))
            ), name
        assert all(
            each.default is not each.empty for each in list(real.values())[len(shown) + 1 :] if each.name != "tags"
        )


def test_the_groups_of_objects_are_the_catalogues():
    groups = dict(re.findall(r"^\| (`[a-z_]+`|In none of these) \| ([a-z_, ]+) \|$", PAGES["objects"], re.MULTILINE))
    assert {name for names in groups.values() for name in names.split(", ")} == set(CATEGORIES)
    del groups["In none of these"]
    assert groups == {group: ", ".join(categories_with(group.strip("`"))) for group in groups}


def test_the_site_builds_strictly_with_the_api_and_the_examples(tmp_path):
    built = subprocess.run(
        [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path], cwd=ROOT, capture_output=True
    )
    assert built.returncode == 0, built.stderr.decode()
    assert all(word in (tmp_path / "api/signatures.html").read_text() for word in ("execution_steps", "ROTATION_6D"))
    assert 'href="../repository/examples/my_policy.py.html"' in (tmp_path / "guides/checkpoint.html").read_text()
    assert "POLICY_SIGNATURE" in (tmp_path / "repository/examples/my_policy.py.html").read_text()
