import functools
import shutil

import mujoco
import numpy as np
import pytest
from pxr import Gf, Usd, UsdGeom, UsdLux, UsdPhysics

from tests.fallow.support import EXAMPLE, TASKS, solve, solved
from trivet.cli import main
from trivet.contract.errors import UsageError
from trivet.fallow import Session
from trivet.fallow.scene_files.files import load_stage
from trivet.fallow.station.building import built_in_model
from trivet.fallow.tasks import find_task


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
    shutil.copytree(stage("lid", ".usdc").parent, tmp_path, dirs_exist_ok=True)
    usd = Usd.Stage.Open(str(tmp_path / "lid.usdc"))
    assert (UsdGeom.GetStageUpAxis(usd), UsdGeom.GetStageMetersPerUnit(usd)) == ("Z", 1)
    lid = next(prim for prim in usd.Traverse() if prim.GetName() == "lid" and prim.HasAPI(UsdPhysics.RigidBodyAPI))
    lid.GetAttribute("xformOp:translate").Set(Gf.Vec3d(-1.14, 1.33, 0.92))
    usd.Export(str(tmp_path / "edited.usda"))
    result = solve(Session(tmp_path / "edited.usda", "lid", sensors=False))
    assert result["outcome"] == "success"
    assert result["initial_state"]["objects"]["lid"][1] == pytest.approx(1.33, abs=0.009)


def loaded_after(edit, path, folder):
    """`edit` is given the stage's prims by name, the outermost of each."""
    shutil.copytree(path.parent, folder, dirs_exist_ok=True)
    usd = Usd.Stage.Open(str(folder / path.name))
    edit({prim.GetName(): prim for prim in reversed(list(usd.Traverse()))})
    usd.Export(str(folder / "edited.usdc"))
    return load_stage(folder / "edited.usdc", find_task(path.stem))


def test_usd_keeps_every_mass_joint_and_drive(stage):
    task = find_task("oven")
    original, found = built_in_model(task), load_stage(stage("oven", ".usdc"), task)
    fields = {
        "joint": "axis range armature damping frictionloss stiffness qpos_spring",
        "actuator": "gainprm biasprm forcerange",
        "body": "mass ipos inertia",
    }
    counts = {"joint": original.njnt, "actuator": original.nu, "body": original.nbody}
    for kind, names in fields.items():
        for ours in map(getattr(original, kind), range(counts[kind])):
            for name in names.split() if kind != "body" or ours.weldid else ():
                np.testing.assert_allclose(
                    getattr(getattr(found, kind)(ours.name), name), getattr(ours, name), 1e-5, 1e-6
                )
    np.testing.assert_allclose(found.eq_data[:, :5], original.eq_data[:, :5])


def test_nothing_comes_from_the_built_in_station(stage, tmp_path):
    def edit(prims):
        UsdPhysics.DriveAPI(prims["joint2"], "angular").GetStiffnessAttr().Set(10)
        UsdGeom.Camera(prims["fixed"]).GetFocalLengthAttr().Set(13.5)
        UsdLux.LightAPI(prims["key"]).GetIntensityAttr().Set(0)
        prims["left_finger"].GetChild("left_finger").RemoveProperty("physxMimicJoint:rotX:referenceJoint")
        UsdPhysics.FilteredPairsAPI.Apply(prims["lid"]).CreateFilteredPairsRel().AddTarget(prims["saucepan"].GetPath())

    model = loaded_after(edit, stage("lid", ".usdc"), tmp_path)
    assert model.actuator("joint2").gainprm[0] == pytest.approx(np.degrees(10))
    assert (model.camera("fixed").fovy, model.light("key").diffuse.max(), model.neq) == (pytest.approx(90), 0, 0)
    assert (model.body("lid").id << 16) + model.body("saucepan").id in model.exclude_signature


def test_a_body_that_is_added_as_an_editor_adds_one_is_seen_touched_and_weighed(stage, tmp_path):
    def edit(prims):
        cube = UsdGeom.Cube.Define(prims["lid"].GetStage(), "/fallow_lid/Block")
        cube.AddTranslateOp().Set((-1.1, 2.1, 1.0))
        cube.AddScaleOp().Set((0.01, 0.02, 0.03))
        for schema in (UsdPhysics.RigidBodyAPI, UsdPhysics.CollisionAPI):
            schema.Apply(cube.GetPrim())
        UsdPhysics.MassAPI.Apply(cube.GetPrim()).CreateMassAttr(0.3)

    model = loaded_after(edit, stage("lid", ".usdc"), tmp_path)
    block = model.body("Block")
    assert (block.dofnum, block.geomnum, block.mass) == (6, 2, pytest.approx(0.3))
    assert model.geom("Block").size == pytest.approx([0.01, 0.02, 0.03])
    assert block.inertia.max() == pytest.approx(0.3 * (0.02**2 + 0.03**2) / 3)


def join_the_arm_to_its_own_hand(prims):
    UsdPhysics.Joint(prims["joint1"]).GetBody0Rel().SetTargets([prims["hand"].GetPath()])


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (lambda prims: prims["wrist"].SetActive(False), "no camera named 'wrist'"),
        (lambda prims: prims["joint3"].RemoveAPI(UsdPhysics.DriveAPI, "angular"), "no actuator named 'joint3'"),
        (lambda prims: UsdGeom.SetStageMetersPerUnit(prims["lid"].GetStage(), 0.01), "metersPerUnit"),
        (lambda prims: prims["hand_hull"].GetAttribute("physics:approximation").Set("sdf"), "convexHull"),
        (lambda prims: prims["link3"].SetActive(False), "link3, which does not exist"),
        (lambda prims: prims["image"].GetAttribute("inputs:file").Set("./gone.png"), "gone.png is missing"),
        (join_the_arm_to_its_own_hand, "form a loop"),
    ],
)
def test_an_edit_to_usd_that_cannot_be_followed_is_named(stage, tmp_path, edit, complaint):
    with pytest.raises(UsageError, match=complaint):
        loaded_after(edit, stage("lid", ".usdc"), tmp_path)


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
