import functools
import shutil

import mujoco
import numpy as np
import pytest

from tests.fallow.support import EXAMPLE, TASKS, solve, solved
from trivet.cli import main
from trivet.contract.errors import UsageError
from trivet.fallow import Session


def trivet(*arguments):
    with pytest.raises(SystemExit) as ending:
        main([str(each) for each in arguments])
    return ending.value.code


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    @functools.cache
    def written(task, suffix):
        """Moved after it was written, as a stage that is sent to someone is."""
        folder = tmp_path_factory.mktemp("stage")
        assert trivet("stage", f"fallow-{task}", folder / "new folder" / f"{task}{suffix}") == 0
        return (folder / "new folder").rename(folder / "moved") / f"{task}{suffix}"

    return written


def edited(path, folder, old, new):
    shutil.copytree(path.parent, folder, dirs_exist_ok=True)
    text = path.read_text()
    assert old in text
    (folder / path.name).write_text(text.replace(old, new))
    return folder / path.name


def first_picture(stage_path):
    with Session(stage_path, "lid") as session:
        session.reset(0, "development")
        session.step(EXAMPLE)
        return session.step(EXAMPLE)[0].sensors["fixed"].astype(float)


@pytest.mark.parametrize("suffix", [".xml", ".usdc"])
@pytest.mark.parametrize("task", TASKS)
def test_the_expert_solves_a_stage_as_it_does_the_built_in_station(stage, task, suffix):
    with Session(stage(task, suffix), task, sensors=False) as session:
        result = solve(session)
    built_in = solved(task)[0].evidence()
    assert result["outcome"] == "success"
    for name, pose in built_in.final_state["objects"].items():
        assert result["final_state"]["objects"][name][:3] == pytest.approx(pose[:3], abs=0.003)
        assert result["configuration"]["objects"][name]["mass_kg"] == pytest.approx(
            built_in.configuration["objects"][name]["mass_kg"], rel=1e-4
        )


@pytest.mark.parametrize("suffix", [".xml", ".usdc"])
def test_a_stage_looks_like_the_built_in_station(stage, suffix):
    assert np.abs(first_picture(stage("lid", suffix)) - first_picture(None)).mean() < 1


def test_mujoco_opens_the_mjcf_by_itself(stage):
    assert mujoco.MjModel.from_xml_path(str(stage("lid", ".xml"))).body("lid").mass == pytest.approx(0.25, rel=1e-4)


def test_an_edit_to_mjcf_takes_effect(stage, tmp_path):
    path = edited(stage("lid", ".xml"), tmp_path, 'pos="-1.14 1.43 0.92"', 'pos="-1.14 1.33 0.92"')
    result = solve(Session(path, "lid", sensors=False))
    assert result["outcome"] == "success"
    assert result["initial_state"]["objects"]["lid"][1] == pytest.approx(1.33, abs=0.009)


def test_an_edit_to_usd_takes_effect(stage, tmp_path):
    from pxr import Gf, Usd, UsdGeom, UsdPhysics

    shutil.copytree(stage("lid", ".usdc").parent, tmp_path, dirs_exist_ok=True)
    usd = Usd.Stage.Open(str(tmp_path / "lid.usdc"))
    assert (UsdGeom.GetStageUpAxis(usd), UsdGeom.GetStageMetersPerUnit(usd)) == ("Z", 1)
    lid = next(prim for prim in usd.Traverse() if prim.GetName() == "lid" and prim.HasAPI(UsdPhysics.RigidBodyAPI))
    lid.GetAttribute("xformOp:translate").Set(Gf.Vec3d(-1.14, 1.33, 0.92))
    usd.Export(str(tmp_path / "edited.usda"))
    result = solve(Session(tmp_path / "edited.usda", "lid", sensors=False))
    assert result["outcome"] == "success"
    assert result["initial_state"]["objects"]["lid"][1] == pytest.approx(1.33, abs=0.009)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('<body name="saucepan"', '<body name="pot"', "no body named 'saucepan'"),
        ('timestep="0.00416667"', 'timestep="0.002"', "timestep must be 1/240"),
        ('cone="elliptic"', "", "cone must be elliptic"),
        ("</worldbody>", "", "Could not load"),
    ],
)
def test_an_edit_that_breaks_the_task_is_named(stage, tmp_path, old, new, complaint):
    with pytest.raises(UsageError, match=complaint):
        Session(edited(stage("lid", ".xml"), tmp_path, old, new), "lid")


@pytest.mark.parametrize("suffix", [".xml", ".usdc"])
def test_another_tasks_stage_is_refused(stage, suffix):
    with pytest.raises(UsageError, match="cannot run the pan task: it has no body named 'pan'"):
        Session(stage("lid", suffix), "pan")


@pytest.mark.parametrize("name", ["a.xml", "a.usda", "a.usdc", "a.obj"])
@pytest.mark.parametrize("content", [None, b"", b"\xff\x00 not a stage"])
def test_a_file_that_is_no_stage_is_refused(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=name):
        Session(tmp_path / name, "lid")


@pytest.mark.parametrize(
    ("benchmark", "name", "complaint"),
    [
        ("fallow", "b.xml", "Choose from: fallow-lid"),
        ("fallow-lid", "b.obj", "ends in"),
        ("fallow-lid", "a.xml", "exists"),
    ],
)
def test_the_command_refuses_bad_requests_and_overwrites_nothing(tmp_path, capsys, benchmark, name, complaint):
    (tmp_path / "a.xml").write_text("mine")
    assert trivet("stage", benchmark, tmp_path / name) == 2
    assert complaint in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.xml", "mine")]
