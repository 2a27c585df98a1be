"""The release audit: each body is let go above the worktop, and must fall, land and lie still as a real one would."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

import mujoco
import numpy as np

from trivet.fallow.audits.benches import bare_worktop
from trivet.fallow.audits.checks import AuditCheck, AuditReport, near
from trivet.fallow.thresholds import THRESHOLDS
from trivet.kitchen.objects.catalogue import CATEGORIES, INSTANCES, make_object
from trivet.kitchen.objects.kitchen_object import KitchenObject
from trivet.sim.engines import BUILTIN, open_engine
from trivet.sim.geoms import COLLIDER
from trivet.sim.pose import rotation_matrix

BODIES = (
    *("saucepan", "saucepan_lid", "pan", "trivet", "jug", "crock", "oven_dish", "pot", "kettle"),
    *("plate", "bowl", "mug", "glass_cup", "colander", "tray", "cutting_board"),
    *("tongs", "knife", "spatula", "whisk", "ladle", "sponge"),
    *("ketchup", "wine", "water_bottle", "shaker", "can", "cereal"),
    *("lemon", "bread_roll", "burger", "baguette", "apple", "banana", "tomato", "steak"),
)
RELEASE_HEIGHT_M = 0.02
RELEASE_TILT_RAD = math.radians(2)
MOST_SETTLING_SECONDS = 2.0
_COLLIDERS_ONLY = (np.arange(mujoco.mjNGROUP) == COLLIDER["group"]).astype(np.uint8)


def audit_objects(sim: str = BUILTIN, *, every_instance: bool = False) -> AuditReport:
    """The first instance of each of `BODIES`, or else the whole catalogue."""
    names, instances = (CATEGORIES, [*itertools.chain(*INSTANCES.values())]) if every_instance else (BODIES, [0])
    things = (make_object(name, instance) for name in names for instance in instances)
    return AuditReport([check for thing in things for check in release(thing, bare_worktop({"body": thing}), sim)])


def release(thing: KitchenObject, model: mujoco.MjModel, sim: str = BUILTIN) -> Iterator[AuditCheck]:
    """`model` holds `thing` alone."""
    name, data = f"{thing.category} {thing.instance}", mujoco.MjData(model)
    gravity, vertices = -model.opt.gravity[2], np.concatenate([mesh.vertices for mesh, _ in thing.visuals])
    yield near(name, "degrees_of_freedom", model.nv, "", 6, 0)
    yield AuditCheck(
        name, "mass_over_bounding_box", model.body_subtreemass[1] / thing.size_m.prod(), "kg/m^3", 30, 2500
    )
    if thing.cavity:
        yield from _hollow(name, thing, model, data)

    mujoco.mju_axisAngle2Quat(data.qpos[3:7], (0.6, 0.8, 0), RELEASE_TILT_RAD)
    data.qpos[2] = RELEASE_HEIGHT_M - (vertices @ rotation_matrix(data.qpos[3:7])[2]).min()
    engine = open_engine(sim, model, data)
    engine.step(6)
    yield near(name, "free_fall", -data.qvel[2] / data.time, "m/s^2", 9.81, 0.01)

    still_since, supported_n = 0.0, []
    while (
        data.time < min(still_since, MOST_SETTLING_SECONDS) + THRESHOLDS.rest_seconds and not data.warning.number.any()
    ):
        engine.step(3)
        speed, spin = math.hypot(*data.qvel[:3]), math.hypot(*data.qvel[3:6])
        if speed >= THRESHOLDS.rest_speed_m_s or spin >= THRESHOLDS.rest_spin_rad_s:
            still_since = data.time
        supported_n.append(engine.contacts.normal_force_n("body"))
    world_from_body = rotation_matrix(data.qpos[3:7])
    yield AuditCheck(name, "solver_warnings", data.warning.number.sum(), most=0)
    yield AuditCheck(name, "settling_time", still_since, "s", most=MOST_SETTLING_SECONDS)
    yield near(
        name,
        "supported_mass",
        float(np.mean(supported_n[-40:] or 0)) / gravity,
        "kg",
        thing.mass_kg,
        0.03 * thing.mass_kg,
    )
    yield AuditCheck(name, "penetration", -1000 * engine.contacts.points().gaps_m.min(initial=0), "mm", most=0.5)
    yield near(name, "visible_gap", 1000 * (data.qpos[2] + (vertices @ world_from_body[2]).min()), "mm", 0, 2.5)
    yield AuditCheck(name, "drift", 1000 * math.hypot(*data.qpos[:2]), "mm", most=30)
    if thing.cavity or "bottle" in CATEGORIES[thing.category].tags:
        yield AuditCheck(name, "tilt", math.degrees(math.acos(min(world_from_body[2, 2], 1))), "deg", most=1)


def _hollow(name: str, thing: KitchenObject, model: mujoco.MjModel, data: mujoco.MjData) -> Iterator[AuditCheck]:
    """Rays find the floor where the cavity says, and a wall all round it that is no nearer than its radius."""
    assert thing.cavity
    mujoco.mj_kinematics(model, data)

    def reach_m(z: float, direction: tuple[float, float, float]) -> float:
        distance = mujoco.mj_ray(model, data, (0, 0, z), direction, _COLLIDERS_ONLY, 1, -1, None)
        return distance if distance >= 0 else math.inf

    floor, rim, radius = thing.cavity.floor_m, thing.cavity.rim_m, thing.cavity.radius_m
    yield near(name, "cavity_floor_error", 1000 * (rim + 0.1 - reach_m(rim + 0.1, (0, 0, -1)) - floor), "mm", 0, 0.1)
    angles = np.radians(np.arange(0.05, 360, 5))  # None runs exactly along a seam.
    walls = [reach_m(z, (math.cos(a), math.sin(a), 0)) for a in angles for z in (floor + 1e-5, rim - 0.001)]
    yield near(name, "cavity_wall_error", 1000 * (min(walls) - radius), "mm", 0, 0.1)
    yield AuditCheck(name, "gaps_in_wall", sum(map(math.isinf, walls)), most=0)
