import os
import shutil
import sys

import pytest

from tests.needs import ROBOCASA, ROBOCASA_PYTHON
from tests.reports.command_line import run_trivet
from tests.robocasa365.official import stand_in
from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.errors import UsageError
from trivet.robocasa365.official.simulator import OfficialSettings, OfficialSimulator


def check(python, tasks=("CloseBlenderLid",), renderer="raster"):
    return OfficialSimulator().prepare(
        tasks, SimulatorOptions(renderer=renderer, settings=OfficialSettings(robocasa_python=python))
    )


def problems(python, **options):
    with pytest.raises(UsageError) as refusal:
        check(python, **options)
    return str(refusal.value).split("\n  - ")[1:]


@pytest.mark.parametrize("version", ["1.0.0", "1.0.1"])
def test_both_releases_are_accepted_and_recorded(tmp_path, version, caplog):
    details = check(stand_in.install(tmp_path, versions={"robocasa": version})).details
    assert (details["robocasa_version"], details["placeholder_assets"]) == (version, False)
    assert not caplog.messages


@pytest.mark.parametrize(
    ("fault", "cause", "fix"),
    [
        ({"versions": {"mujoco": "3.2.6"}}, "this one has 3.2.6", "-m pip install mujoco==3.3.1"),
        ({"versions": {"numpy": "1.26.4"}}, "this one has 1.26.4", "-m pip install numpy==2.2.5"),
        ({"versions": {"mujoco": None}}, "importing it fails", "-m pip install mujoco==3.3.1"),
        ({"versions": {"robocasa": "0.2.0"}}, "This is RoboCasa 0.2.0", "pip install -e robocasa"),
        ({"versions": {"robocasa": None}}, "robocasa cannot be imported", "pip install -e robocasa"),
        ({"versions": {"robosuite": None}}, "robosuite cannot be imported", "pip install -e robosuite"),
        ({"defers_loading": False}, "lacks load_model_on_init", "pip install -e robosuite"),
        ({"timestep": 0.004}, "changes the physics", "SIMULATION_TIMESTEP back to 0.002"),
        ({"shows_sites": True}, "debugging marks", "SHOW_SITES back to False"),
        ({"tasks": []}, "no task CloseBlenderLid", "pip install -e robocasa"),
    ],
)
def test_each_problem_is_explained_with_its_fix(tmp_path, fault, cause, fix):
    (problem,) = problems(stand_in.install(tmp_path, **fault))
    assert cause in problem
    assert fix in problem


def test_generated_objects_are_needed_only_by_the_tasks_that_use_them(tmp_path):
    python = stand_in.install(tmp_path)
    shutil.rmtree(stand_in.assets(tmp_path) / "objects" / "aigen_objs")
    assert check(python).limits
    (problem,) = problems(python, tasks=["GarnishPancake"])
    assert "missing: objects/aigen_objs." in problem


def test_a_download_that_was_cut_short_is_warned_of(tmp_path, caplog):
    check(stand_in.install(tmp_path, mugs=0))
    assert "no model of mug, so" in caplog.text


def test_the_fingerprints_follow_the_source_and_the_assets_and_nothing_else(tmp_path):
    python, assets = stand_in.install(tmp_path), stand_in.assets(tmp_path)
    before = check(python).assets
    (assets / "objects/lightwheel/mug/1750000000_25_4242.xml").write_text("left by a killed stock run")
    (assets / "scenes/.DS_Store").write_text("b")
    (assets / "objects/objaverse/mug/m.xml").write_text("b")
    (assets / "textures/oak.png").write_text("longer")
    (tmp_path / "robocasa/kitchen.py").write_text("b")
    changed = {name for name, sha256 in check(python).assets.items() if sha256 != before[name]}
    assert changed == {"robocasa/objects/objaverse", "robocasa/textures", "robocasa/source"}


@pytest.mark.parametrize(
    "plant",
    [
        lambda assets: (assets / "objects/objaverse/mug/m.obj").unlink(),
        lambda assets: (assets / "fixtures/sinks/model.xml").write_text('<mujoco model="placeholder">'),
    ],
    ids=["objects without meshes", "one placeholder among real assets"],
)
def test_placeholders_are_recognised(tmp_path, plant):
    python = stand_in.install(tmp_path)
    plant(stand_in.assets(tmp_path))
    provenance = check(python)
    assert provenance.details["placeholder_assets"] is True
    assert "placeholder assets" in provenance.limits[0]


@pytest.mark.parametrize(
    ("python", "cause"),
    [("nowhere/python", "is not a Python interpreter"), (shutil.which("false"), "exited with status 1")],
)
def test_what_is_not_an_interpreter_is_refused(python, cause):
    with pytest.raises(UsageError, match=cause):
        check(python)


def test_trivets_own_interpreter_is_told_everything_that_it_lacks():
    found = "\n".join(problems(sys.executable))
    for fix in ("mujoco==3.3.1", "-e robosuite", "-e robocasa"):
        assert fix in found


@pytest.mark.parametrize(
    ("arguments", "advice"), [(["--policy", "zero"], "TRIVET_ROBOCASA_PYTHON"), ([], "has no expert")]
)
def test_a_run_that_cannot_start_says_why_and_writes_nothing(tmp_path, monkeypatch, capsys, arguments, advice):
    monkeypatch.delenv("TRIVET_ROBOCASA_PYTHON", raising=False)
    assert run_trivet("run", "robocasa365", tmp_path / "run", "--sim", "robocasa", *arguments) == 2
    assert advice in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


@ROBOCASA
def test_real_robocasa_with_no_assets_no_opengl_and_the_released_robosuite(tmp_path, monkeypatch):
    (packages,) = ROBOCASA_PYTHON.parents[1].glob("lib/python*/site-packages")
    for name in ("robocasa", "robosuite"):
        shutil.copytree(packages / name, tmp_path / name, copy_function=os.symlink)
    for name in ("textures", "generative_textures", "objects", "fixtures/sinks"):
        shutil.rmtree(stand_in.assets(tmp_path) / name)
    base = tmp_path / "robosuite/environments/base.py"
    released = base.read_text().replace("        load_model_on_init=True,\n", "")
    base.unlink()
    base.write_text(released)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("MUJOCO_GL", "glx")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)

    robosuite, opengl, assets = problems(ROBOCASA_PYTHON, renderer="gl")
    assert "lacks load_model_on_init" in robosuite
    assert "apt install libosmesa6" in opengl
    assert "fixtures, generative_textures, objects/lightwheel, objects/objaverse, textures." in assets
    assert f"{ROBOCASA_PYTHON} -P -m robocasa.scripts.download_kitchen_assets" in assets
