import mujoco
import pytest

from trivet.fallow.audits import conservation
from trivet.fallow.audits.benches import station_model
from trivet.fallow.audits.physics import audit_physics, inspect_scene
from trivet.fallow.physics import hot_pan, pouring
from trivet.fallow.physics.ledger import Ledger
from trivet.fallow.physics.vessel import Vessel
from trivet.fallow.tasks.pour import JUG


@pytest.fixture
def model():
    return station_model("pour")


def faults(checks):
    return {check.name for check in checks if not check.passed}


def test_the_audit_passes_and_marks_everything_as_an_estimate(model):
    findings = audit_physics()
    assert findings.failures == []
    inventory = findings.documents["inventory.json"]
    assert inventory["measurements_applied"] == []
    assert set(inventory["scenes"]) == {"lid", "pan", "drawer", "pour", "oven"}
    lists = [scene[kind] for scene in inventory["scenes"].values() for kind in ("bodies", "joints", "drives")]
    assert {entry["status"] for entries in (inventory["constants"], *lists) for entry in entries} == {"estimate"}

    constants = {(each["subject"], each["quantity"]): each["value"] for each in inventory["constants"]}
    assert constants["oven", "button_toggle_travel"] == 0.0035
    assert constants["gripper", "grip_force"] == 70
    assert constants["jug", "mass"] == pytest.approx(model.body(JUG.name).mass[0])
    bodies = inventory["scenes"]["pour"]["bodies"]
    assert [body["mass"] for body in bodies] == model.body_mass.tolist()
    assert sum(len(body["colliders"]) for body in bodies) == ((model.geom_contype | model.geom_conaffinity) > 0).sum()


@pytest.mark.parametrize(
    ("plant", "fault"),
    [
        (lambda model: setattr(model.opt, "timestep", 0.002), "physics_rate"),
        (lambda model: model.opt.gravity.fill(0), "gravity_error"),
        (lambda model: model.body_gravcomp.fill(1), "weightless_bodies"),
        (lambda model: model.geom(f"{JUG.name}_handle").friction.fill(0), "least_friction"),
        (lambda model: model.geom(f"{JUG.name}_handle").friction.fill(5), "most_friction"),
        (lambda model: model.geom(f"{JUG.name}_handle").group.fill(0), "drawn_colliders"),
        (lambda model: model.actuator_trnid.fill(model.joint(JUG.name).id), "only_the_robot_has_motors"),
        (lambda model: model.eq_type.fill(mujoco.mjtEq.mjEQ_WELD.value), "nothing_is_attached"),
        (lambda model: model.joint(JUG.name).qpos0.put(2, model.body(JUG.name).pos[2] - 0.002), "starting_overlap"),
        (lambda model: model.body(JUG.name).mass.fill(11), "mass"),
        (lambda model: model.body(JUG.name).inertia.fill(0.1), "gyration_over_reach"),
    ],
)
def test_an_unphysical_scene_is_caught(plant, fault, model):
    plant(model)
    assert fault in faults(inspect_scene("pour", model))


def test_a_loss_that_is_not_entered_is_caught(model, monkeypatch):
    enter = Ledger.gain
    monkeypatch.setattr(Ledger, "gain", lambda self, account, amount: enter(self, account, max(amount, 0.999 * amount)))
    assert faults(conservation.cool_the_pan()) == {"energy_ledger"}
    assert faults(conservation.heat_the_oven(station_model("oven"))) == {"energy_ledger"}
    assert faults(conservation.pour_the_jug(model)) == {"mass_ledger", "enthalpy_ledger"}


def test_a_pan_that_cools_at_the_wrong_rate_is_caught(monkeypatch):
    step = hot_pan.HotPan.step
    monkeypatch.setattr(hot_pan.HotPan, "step", lambda self, contacts, seconds: step(self, contacts, 1.001 * seconds))
    assert faults(conservation.cool_the_pan()) == {"cooling_curve"}


def test_water_that_clings_or_carries_no_momentum_is_caught(model, monkeypatch):
    monkeypatch.setattr(pouring, "DROP_KG", 0.005)
    monkeypatch.setattr(Vessel, "set_momentum", lambda self, momentum: None)
    assert faults(conservation.pour_the_jug(model)) == {"left_in_tilted_jug", "linear_momentum", "angular_momentum"}
