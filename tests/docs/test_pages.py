"""The manual's Python, and its links."""

import re

import numpy as np
import pytest

from tests.docs.pages import PAGES, ROOT, blocks, editions
from trivet.fallow.scene_files.files import write_stage
from trivet.fallow.tasks import TASKS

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


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    paths = {page: ROOT / ("README.md" if page == "README" else f"docs/{page}.md") for page in PAGES}
    assert [(page, link) for page, path in paths.items() for link in broken_links(PAGES[page], path)] == []
    assert [page for page in PAGES if page != "README" and f"(docs/{page}.md)" not in PAGES["README"]] == []
    planted = "[a](docs/gone.md) [b](docs/running.md#gone) [c](docs/running.md#workers)"
    assert list(broken_links(planted, paths["README"])) == ["docs/gone.md", "docs/running.md#gone"]
