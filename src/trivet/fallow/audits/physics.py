"""The physics audit: takes the inventory, checks that it is plausible, and tries the models' ledgers."""

from __future__ import annotations

import math
from collections.abc import Iterator

import mujoco
import numpy as np

from trivet.fallow.audits import conservation
from trivet.fallow.audits.benches import station_model
from trivet.fallow.audits.checks import AuditCheck, AuditReport, holds, near
from trivet.fallow.audits.inventory import STATUS, current_estimates, describe_scene
from trivet.fallow.tasks import TASKS
from trivet.robots.panda import ROOT
from trivet.sim.geoms import COLLIDER


def audit_physics() -> AuditReport:
    models, estimates = {task: station_model(task) for task in TASKS}, current_estimates()
    inventory = {
        "measurements_applied": [],
        "constants": [vars(each) | {"status": STATUS} for each in estimates],
        "scenes": {task: describe_scene(model) for task, model in models.items()},
    }
    undescribed = sum(not (each.unit and each.meaning and math.isfinite(each.value)) for each in estimates)
    checks = [
        AuditCheck("constants", "without_value_unit_or_meaning", undescribed, most=0),
        *(check for task, model in models.items() for check in inspect_scene(task, model)),
        *conservation.cool_the_pan(),
        *conservation.heat_the_oven(models["oven"]),
        *conservation.pour_the_jug(models["pour"]),
    ]
    return AuditReport(checks, {"inventory.json": inventory})


def inspect_scene(task: str, model: mujoco.MjModel) -> Iterator[AuditCheck]:
    scene, data = f"{task} scene", mujoco.MjData(model)
    collides = (model.geom_contype | model.geom_conaffinity) > 0
    in_robot = model.body_rootid == model.body(ROOT).id
    yield near(scene, "physics_rate", 1 / model.opt.timestep, "Hz", 240, 1e-6)
    yield AuditCheck(scene, "gravity_error", math.dist(model.opt.gravity, (0, 0, -9.81)), "m/s^2", most=1e-6)
    yield AuditCheck(scene, "weightless_bodies", int(np.count_nonzero(model.body_gravcomp)), most=0)
    yield AuditCheck(scene, "least_friction", model.geom_friction[collides, 0].min(), least=0.1)
    yield AuditCheck(scene, "most_friction", model.geom_friction[collides, 0].max(), most=1.5)
    yield AuditCheck(scene, "drawn_colliders", (model.geom_group[collides] != COLLIDER["group"]).sum(), most=0)
    yield holds(scene, "only_the_robot_has_motors", in_robot[model.jnt_bodyid[model.actuator_trnid[:, 0]]].all())
    couples_joints = model.eq_type == mujoco.mjtEq.mjEQ_JOINT
    yield holds(
        scene, "nothing_is_attached", couples_joints.all() and in_robot[model.jnt_bodyid[model.eq_obj1id]].all()
    )

    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    overlaps = data.contact.dist[~in_robot[model.geom_bodyid[data.contact.geom]].any(axis=1)]
    yield AuditCheck(scene, "starting_overlap", -1000 * overlaps.min(initial=0), "mm", most=0.5)

    for body in map(model.body, np.flatnonzero(model.body_jntnum)):
        name, geoms = f"{scene}, {body.name}", collides & (model.geom_bodyid == body.id)
        reach = np.linalg.norm(model.geom_pos[geoms] - body.ipos, axis=1) + model.geom_rbound[geoms]
        yield AuditCheck(name, "mass", body.mass[0], "kg", 0.005, 10)
        # A body's mass lies within its shapes, and is not all at their centre. With no shapes, this is infinite.
        gyration = math.sqrt(body.inertia.sum() / 2 / body.mass[0]) / reach.max() if geoms.any() else math.inf
        yield AuditCheck(name, "gyration_over_reach", gyration, least=0.1, most=1)
