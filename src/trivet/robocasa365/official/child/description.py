"""A scene's bodies, fixtures and objects as plain data, and how they stand after a step. It only reads."""

from __future__ import annotations

from typing import Any

import numpy as np
from robocasa.models import fixtures as kinds

_ARRAYS = {
    "body": "parentid pos quat",
    "jnt": "type bodyid pos axis range qposadr dofadr",
    "geom": "bodyid type size pos quat aabb",
    "site": "bodyid pos size",
}
_CHOICES = ("knob", "should_pull", "target_pos", "target_ori", "food", "_CUTTING_MAP", "choice", "num_fruit")
"""The attributes in which tasks keep what they have drawn, besides their fixtures and objects."""


def describe(env: Any) -> dict[str, Any]:
    """What stays the same all through an episode."""
    model = env.sim.model._model
    counts = {"body": model.nbody, "joint": model.njnt, "geom": model.ngeom, "site": model.nsite}
    roles = {name: value for name, value in vars(env).items() if isinstance(value, kinds.Fixture)}
    return {
        "names": {kind: [getattr(model, kind)(index).name for index in range(count)] for kind, count in counts.items()},
        "arrays": {
            f"{kind}_{field}": getattr(model, f"{kind}_{field}") for kind in _ARRAYS for field in _ARRAYS[kind].split()
        },
        "solid": (model.geom_contype | model.geom_conaffinity) != 0,
        "roots": {name: each.root_body for name, each in (env.fixtures | env.objects).items()},
        "objects": {name: _bounds(each.get_bbox_points()) for name, each in env.objects.items()},
        "fixtures": {role: _describe_fixture(fixture, env) for role, fixture in roles.items()},
        "counters": [name for name, each in env.fixtures.items() if isinstance(each, kinds.Counter)],
        "lids": {
            name: _bounds(each.get_ext_sites())
            for name, each in env.fixtures.items()
            if isinstance(each, kinds.BlenderLid)
        },
        "choices": {name: _plain(getattr(env, name)) for name in _CHOICES if hasattr(env, name)},
    }


def measure(env: Any) -> dict[str, Any]:
    """Poses and contacts are those that RoboCasa's own test of success has just read."""
    data, robot = env.sim.data._data, env.robots[0]
    arm, rows = robot.part_controllers["right"], data.contact.efc_address
    return {
        **{name: getattr(data, name) for name in ("qpos", "qvel", "xpos", "xmat")},
        "contacts": data.contact.geom,
        # With elliptic cones, a contact's first row of constraint force is its normal force.
        "normal_forces_n": np.append(data.efc_force, 0.0)[rows],
        "target_position": arm.goal_pos,
        "target_rotation": arm.goal_ori,
        "finger_target_m": data.ctrl[robot._ref_actuators_indexes_dict["right_gripper"][0]],
    }


def _describe_fixture(fixture: Any, env: Any) -> dict[str, Any]:
    facts = {
        "name": fixture.name,
        "position": _plain(fixture.pos),
        "yaw": float(fixture.rot),
        "size": _plain(fixture.size),
        "doors": fixture.door_joint_names,
        # Each is a corner in the world, and its neighbours along the box's three edges.
        "interiors": {name: np.array(points) for name, points in fixture.get_int_sites(relative=False).items()},
    }
    if isinstance(fixture, kinds.Fridge):
        facts["doors"] = fixture._fridge_door_joint_names
        facts["shelves"] = list(fixture.get_reset_regions(env))
        facts["top_freezer_shelves"] = [
            name for place in (-2, -1) for name in fixture.get_reset_regions(env, "freezer", rack_index=place)
        ]
    if isinstance(fixture, kinds.Blender) and fixture.blender_lid:
        facts |= {"lid": fixture.blender_lid.name, "seat": _plain(fixture.get_lid_closed_pos(env))}
    if isinstance(fixture, kinds.Toaster):
        facts["levers"] = [fixture._joint_names[f"lever_{pair}"] for pair in fixture._slot_pairs]
    return facts


def _bounds(corners: Any) -> Any:
    return np.array([np.min(corners, axis=0), np.max(corners, axis=0)])


def _plain(value: Any) -> Any:
    return np.asarray(value).tolist()
