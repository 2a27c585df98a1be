"""Every physical number in Fallow: the models' constants, and all that the compiled scenes hold."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np

import trivet.fallow
from trivet.fallow.physics.estimates import Estimate, registered_estimates
from trivet.fallow.tasks import TASKS
from trivet.fallow.tasks.task import OBJECT_FRICTION
from trivet.kitchen.objects.catalogue import CATEGORIES

STATUS = "estimate"
"""Of everything in the inventory. No real measurement has been applied."""
_BODY = "mass", "ipos", "iquat", "inertia"
_COLLIDER = "size", "friction", "condim", "priority", "solref", "solimp"
_JOINT = "range", "stiffness", "qpos_spring", "damping", "frictionloss", "armature"
_DRIVE = "gainprm", "biasprm", "forcerange"
_OPTIONS = "timestep", "gravity", "density", "viscosity", "integrator", "cone", "impratio"


def current_estimates() -> list[Estimate]:
    """All that a measurement can be compared with, by subject and quantity."""
    for module in pkgutil.walk_packages(trivet.fallow.__path__, "trivet.fallow."):
        if not module.name.startswith(f"{__package__}."):  # The audits hold none, and are slow to load.
            importlib.import_module(module.name)  # A constant is registered as its module loads.
    found = {(each.subject, each.quantity): each for each in (*_object_estimates(), *registered_estimates())}
    return [found[key] for key in sorted(found)]


def _object_estimates() -> Iterator[Estimate]:
    for name, category in CATEGORIES.items():
        yield Estimate(name, "mass", category.mass_kg, "kg", f"Of the first {category.label} in the catalogue")
    for loose in (each for task in TASKS.values() for each in task.objects):
        design, label = loose.design, CATEGORIES[loose.category].label
        for name in (loose.name, loose.category):
            yield Estimate(name, "mass", design.mass_kg, "kg", f"Of the empty {label}, before any variation")
            yield Estimate(name, "friction", OBJECT_FRICTION, "1", f"Of the {label}, before any variation")
            yield Estimate(name, "height", float(design.size_m[2]), "m", f"Of the {label}, overall")
            if design.cavity:
                yield Estimate(name, "inner_radius", design.cavity.radius_m, "m", f"Of the {label}, at its floor")
                yield Estimate(name, "depth", design.cavity.depth_m, "m", f"Of the {label}, from floor to rim")


def describe_scene(model: mujoco.MjModel) -> dict[str, Any]:
    """Under MuJoCo's names for each number, in SI units."""

    def entry(element: Any, fields: tuple[str, ...], **more: Any) -> dict[str, Any]:
        numbers = {field: getattr(element, field).squeeze().tolist() for field in fields}
        return {"name": element.name, "status": STATUS, **numbers, **more}

    colliders: list[list[dict[str, Any]]] = [[] for _ in range(model.nbody)]
    for geom in map(model.geom, range(model.ngeom)):
        if geom.contype or geom.conaffinity:
            colliders[geom.bodyid[0]].append(entry(geom, _COLLIDER, type=_kind(mujoco.mjtGeom, geom)))
    joints = map(model.joint, range(model.njnt))
    return {
        "options": {name: np.asarray(getattr(model.opt, name)).tolist() for name in _OPTIONS},
        "bodies": [
            entry(body, _BODY, moves=bool(body.weldid), colliders=colliders[body.id])
            for body in map(model.body, range(model.nbody))
        ],
        "joints": [entry(joint, _JOINT, type=_kind(mujoco.mjtJoint, joint)) for joint in joints],
        "drives": [entry(drive, _DRIVE) for drive in map(model.actuator, range(model.nu))],
        "couplings": [
            entry(coupling, ("data", "solref", "solimp")) for coupling in map(model.equality, range(model.neq))
        ],
    }


def _kind(enumeration: Any, element: Any) -> str:
    return str(enumeration(element.type[0]).name).partition("_")[2].lower()
