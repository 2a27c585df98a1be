"""Measures doors, knobs, levers and buttons in a compiled scene. It runs in RoboCasa's interpreter as well as ours."""

import itertools
import re
from typing import NamedTuple

import mujoco
import numpy as np


class Kind(NamedTuple):
    official: str
    builtin: str
    """Patterns for the name of its joint or, for a button, of its geom."""
    sizes: str
    """What is measured besides the joint itself."""


_HELD = "mass height reach thickness length"
KINDS = {
    "cabinet_door": Kind(r"^(hinge|single)?cab.*doorhinge$", r"^cabinet.*_door$", "height"),
    "drawer": Kind(r"_slidejoint$", r"^drawer.*_tray$", "mass"),
    "fridge_door": Kind(r"_fridge_(left_|right_)?door_joint$", r"^fridge_(left_|right_)?door$", _HELD),
    "dishwasher_door": Kind(r"^dishwasher.*_door_joint$", r"^dishwasher_door$", "mass height reach"),
    "dishwasher_rack": Kind(r"^dishwasher.*_rack1_joint$", r"^dishwasher_upper_rack$", "mass height"),
    "stove_knob": Kind(r"^stove.*_knob_(front|rear|center).*joint$", r"^stove.*_knob$", "height thickness length grip"),
    "sink_lever": Kind(r"^sink.*_handle_joint$", r"^sink_lever$", "height reach thickness"),
    "sink_spout": Kind(r"^sink.*_spout_joint$", r"^sink_spout$", ""),
    "microwave_door": Kind(r"_microjoint$", r"^microwave_door$", _HELD),
    "toaster_oven_door": Kind(r"^toaster_oven.*_door_joint$", r"^toaster_oven_door$", _HELD),
    "toaster_oven_rack": Kind(r"^toaster_oven.*_rack\d_joint$", r"^toaster_oven_rack$", "height"),
    "toaster_oven_timer": Kind(r"^toaster_oven.*_time_joint$", r"^toaster_oven_timer$", "height thickness length grip"),
    "toaster_lever": Kind(r"^toaster(?!_oven).*_lever(_\w+)?_joint$", r"^toaster_lever$", "mass height length"),
    "mixer_head": Kind(r"^stand_mixer.*_head_joint$", r"^stand_mixer_head$", "mass height reach"),
    "kettle_slider": Kind(r"kettle.*_switch_joint$", r"^electric_kettle_switch$", "height length"),
    "kettle_rocker": Kind(r"kettle.*_switch_joint$", r"^electric_kettle_switch$", "height reach"),
}
BUTTONS = {
    "microwave_button": Kind(r"^microwave.*_start_button$", r"^microwave_start$", "height width tallness"),
    "coffee_button": Kind(r"^coffee.*_start_button", r"^coffee_machine_start", "height width tallness"),
}
_HINGE = int(mujoco.mjtJoint.mjJNT_HINGE)
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


def measure(model, simulator, handle_among):
    """A row for each mechanism, by kind, with all joints at zero. Lengths are in metres, and the rest in SI units.

    `handle_among(joint, geoms, data)` picks those of a part's solid geoms that a hand is meant to use.
    """
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    solid, found = (model.geom_contype | model.geom_conaffinity) != 0, {}
    for joint, (name, kind) in itertools.product(map(model.joint, range(model.njnt)), KINDS.items()):
        is_other_switch = name == ("kettle_slider" if joint.type[0] == _HINGE else "kettle_rocker")
        if re.search(getattr(kind, simulator), joint.name) and not is_other_switch:
            geoms = np.flatnonzero(solid & (model.body_weldid[model.geom_bodyid] == joint.bodyid[0])).tolist()
            sizes = _sizes(model, data, handle_among(joint.name, geoms, data), joint)
            found.setdefault(name, []).append(_dynamics(model, joint) | {key: sizes[key] for key in kind.sizes.split()})
    for geom, (name, kind) in itertools.product(map(model.geom, range(model.ngeom)), BUTTONS.items()):
        if re.search(getattr(kind, simulator), geom.name) and solid[geom.id]:
            corners = _corners(model, data, [geom.id])
            across_x, across_y, tallness = np.ptp(corners, axis=0)
            row = {"height": corners[:, 2].mean(), "width": max(across_x, across_y), "tallness": tallness}
            found.setdefault(name, []).append(row)
    return {name: [{key: float(value) for key, value in row.items()} for row in rows] for name, rows in found.items()}


def _dynamics(model, joint):
    return {
        "range": np.ptp(joint.range),
        **{name: getattr(joint, name)[0] for name in ("damping", "frictionloss", "armature", "stiffness")},
        "preload": abs(joint.stiffness[0] * model.qpos_spring[joint.qposadr[0]]),
    }


def _sizes(model, data, geoms, joint):
    corners, halves = _corners(model, data, geoms), model.geom_aabb[geoms[0], 3:]
    return {
        "mass": model.body_subtreemass[joint.bodyid[0]],
        "height": (corners[:, 2].min() + corners[:, 2].max()) / 2,
        "reach": np.linalg.norm(np.cross(corners - data.xanchor[joint.id], data.xaxis[joint.id]), axis=1).max(),
        "thickness": 2 * halves.min(),
        "length": 2 * halves.max(),
        "grip": model.geom_friction[geoms[0], 0],
    }


def _corners(model, data, geoms):
    """Of their bounding boxes, in the world."""
    boxes = [(model.geom_aabb[geom, :3] + _CORNERS * model.geom_aabb[geom, 3:], geom) for geom in geoms]
    return np.vstack([box @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom] for box, geom in boxes])
