"""Fallow with PhysX in MuJoCo's place."""

import importlib.metadata
import itertools
import json
from dataclasses import replace

import mujoco
import numpy as np
import pytest

from tests import needs
from tests.fallow.audits.test_inertia import centre_of_mass_left_dry
from tests.fallow.support import EXAMPLE, TASKS, episode, play, solved, started
from tests.reports.command_line import run_trivet
from tests.runs.support import run
from trivet import compare, evaluate
from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.errors import UsageError
from trivet.contract.values import Action
from trivet.fallow import Session
from trivet.fallow.audits import objects
from trivet.fallow.audits.benches import bare_worktop, station_model
from trivet.fallow.audits.controls import audit_controls, probe_drawer
from trivet.fallow.audits.inertia import audit_inertia
from trivet.fallow.benchmarks import FallowSimulator
from trivet.fallow.expert.baseline import expert_steps
from trivet.fallow.physics import pouring
from trivet.fallow.scene_files.files import write_stage
from trivet.fallow.tasks import find_task
from trivet.kitchen.objects.catalogue import make_object
from trivet.runs.replay.verification import verify
from trivet.sim.engines import open_engine


@needs.PHYSX
@pytest.mark.parametrize("task", TASKS)
def test_the_expert_solves_each_task_much_as_it_does_in_mujoco(task, monkeypatch):
    in_mujoco, environment = solved(task)[0].evidence(), started(task, sim="physx")
    for name in ("mj_step", "mj_step1", "mj_step2", "mj_collision"):
        monkeypatch.delattr(mujoco, name)
    assert play(environment, expert_steps(environment)).outcome == "success"
    found = environment.evidence()
    assert (found.base_hash, found.configuration) == (in_mujoco.start_hash, in_mujoco.configuration)
    assert not np.array_equal(found.series["qpos"][5], in_mujoco.series["qpos"][5])
    for name, pose in in_mujoco.final_state["objects"].items():
        assert found.final_state["objects"][name][:3] == pytest.approx(pose[:3], abs=0.005)
    assert np.median(found.series["pad_force_n"][found.series["pad_force_n"] > 1]) == pytest.approx(70, abs=1)
    if task == "pan":  # The fingers are warmed through the handle, which is one collider among the pan's.
        assert found.series["temperature_c"][-1] == pytest.approx(in_mujoco.series["temperature_c"][-1], abs=0.2)
    if task == "pour":
        assert found.series["water_g"][-1] == pytest.approx(in_mujoco.series["water_g"][-1], abs=10)


@needs.PHYSX
def test_contacts_bear_each_objects_weight_and_point_the_right_way():
    world = started("lid", sim="physx").world
    assert world.pressing_on("lid") == {"worktop": pytest.approx(9.81 * world.model.body("lid").mass[0], rel=0.01)}
    points = world.contacts.points()
    upward = np.where(world.contacts.geoms("worktop")[points.geoms[:, 0]], 1, -1)
    assert points.normals[:, 2] * upward == pytest.approx(1)
    assert world.touching("lid", "worktop") and not world.touching("lid", "saucepan")


@needs.PHYSX
def test_an_episode_repeats_exactly_whatever_came_before():
    def played(environment):
        environment.reset(episode("pour"))
        play(environment, itertools.islice(expert_steps(environment), 110))
        assert environment.task.checks()["grasped"]
        return environment.evidence().final_hash

    used = started("pour", seed=1, sim="physx")
    used.step(Action(np.array([*EXAMPLE["values"], 0.0]), "ee_pose"))
    assert played(used) == played(started("pour", sim="physx"))


@needs.PHYSX
def test_a_run_is_audited_filmed_verified_and_paired_with_mujocos(tmp_path):
    options = {"benchmark": "fallow-lid", "count": 1, "split": "development", "max_steps": 12, "workers": 1}
    ours = run(tmp_path / "mujoco", **options)
    options |= {"sim": "physx", "audit_reset": True, "sensors": True, "videos": "all", "progress": False}
    theirs = evaluate(options.pop("benchmark"), tmp_path / "physx", **options)
    assert theirs.episode("lid", 0).measurements["reset_audit"]["passed"]
    assert theirs.series("lid", 0)["final_fixed_rgb"].std() > 20
    assert "ovphysx" in theirs.manifest.simulator_details["versions"]
    assert list(theirs.path.rglob("*.mp4"))
    assert verify(theirs.path, resimulate=True, workers=1).problems == []
    comparison = compare(ours.path, theirs.path)
    assert (comparison.pairs, comparison.simulator) == (1, "builtin and physx")
    assert "two physics engines" in comparison.notes[0]


@needs.PHYSX
def test_a_perturbed_episode_runs():
    environment = started("lid", sim="physx", perturbations={"distractors": 1, "dynamics": 1, "object_pose": 1})
    assert environment.evidence().base_hash == started("lid").evidence().start_hash
    spare = next(part for part in environment.world.parts if part.startswith("spare_"))
    assert environment.world.pressing_on(spare).keys() == {"worktop"}


@needs.PHYSX
def test_a_session_runs_a_stage_and_names_what_physx_cannot_run(tmp_path):
    write_stage(find_task("lid"), tmp_path / "lid.usdc")
    with Session(tmp_path / "lid.usdc", "lid", sensors=False, sim="physx") as session:
        start = session.reset().state["ee_pose"]
        assert session.step(EXAMPLE)[0].state["ee_pose"][0] > start[0] + 0.001
    write_stage(find_task("lid"), tmp_path / "lid.xml")
    ball = '<body name="ball" pos="0 3 2"><joint type="ball"/><geom size="0.01"/></body></worldbody>'
    (tmp_path / "lid.xml").write_text((tmp_path / "lid.xml").read_text().replace("</worldbody>", ball))
    with pytest.raises(UsageError, match=r"PhysX cannot run this scene\. The body ball must have one hinge"):
        Session(tmp_path / "lid.xml", "lid", sim="physx").reset()


@needs.PHYSX
class TestAudits:
    def test_the_controls_pass_and_a_drawer_without_friction_does_not(self):
        assert audit_controls("physx").failures == []
        model = station_model("drawer")
        model.joint("drawer_tray").frictionloss = 0
        assert not next(each for each in probe_drawer(model, "physx") if each.name == "under_a_light_pull").passed

    def test_the_jug_passes_and_a_centre_of_mass_left_dry_does_not(self, monkeypatch):
        assert audit_inertia("physx").failures == []
        monkeypatch.setattr(pouring, "write_mass_properties", centre_of_mass_left_dry)
        assert {check.name for check in audit_inertia("physx").failures} == {"pivot_error"}

    def test_objects_pass_and_a_wrong_mass_does_not(self, tmp_path, monkeypatch):
        monkeypatch.setattr(objects, "BODIES", ("pan", "jug"))
        assert run_trivet("audit", "objects", tmp_path, "--sim", "physx") == 0
        assert "ovphysx" in json.loads((tmp_path / "receipt.json").read_text())["versions"]
        jug = make_object("jug")
        checks = objects.release(replace(jug, mass_kg=0.3), bare_worktop({"body": jug}), "physx")
        assert [check.name for check in checks if not check.passed] == ["supported_mass"]


@needs.PHYSX
def test_too_many_contacts_are_a_fault(monkeypatch):
    monkeypatch.setattr("trivet.sim.physx.scene.MOST_CONTACTS", 2)
    model = bare_worktop({"body": make_object("jug")})
    data = mujoco.MjData(model)
    open_engine("physx", model, data).step()
    assert data.warning[mujoco.mjtWarning.mjWARN_CONTACTFULL].number


def test_without_the_extra_runs_and_audits_name_it_and_its_licence(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("trivet.sim.engines._PHYSX_PACKAGES", ("not-installed",))
    with pytest.raises(UsageError, match=r"(?s)trivet\[physx\].*Omniverse licence"):
        FallowSimulator("physx").prepare(["lid"], SimulatorOptions(renderer="raster"))
    assert run_trivet("audit", "inertia", tmp_path / "out", "--sim", "physx") == 2
    assert "trivet[physx]" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_the_package_that_would_crash_physx_is_named(monkeypatch):
    monkeypatch.setattr(importlib.metadata, "distributions", lambda name: [name] * (name == "mujoco-usd"))
    with pytest.raises(UsageError, match="pip uninstall mujoco-usd"):
        Session(None, "lid", sim="physx")
