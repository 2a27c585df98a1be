"""Fallow's Panda: joint drives, realistic masses, pads that can hold a pan, and a camera on the wrist."""

from __future__ import annotations

import math

import mujoco

from trivet.fallow.contract import BASE_POSITION_M
from trivet.fallow.physics.estimates import estimate
from trivet.robots.panda import (
    ARM_BODIES,
    ARM_JOINTS,
    FINGERS,
    FINGERTIPS,
    FLANGE,
    HAND,
    PADS,
    ROOT,
    Inertial,
    Transmission,
    add_panda,
)
from trivet.signatures import FALLOW_FIELDS_OF_VIEW_DEG
from trivet.sim.geoms import VISUAL
from trivet.sim.meshes import Meshes

PHYSICS_HZ = 240
GRIP_FORCE_N = estimate("gripper", "grip_force", 70, "N", "The most that each finger's drive presses with")
PAD_FRICTION = estimate("gripper", "pad_friction", 1, "1", "Of the rubber pads on anything")
FINGER_STIFFNESS = estimate("gripper", "drive_stiffness", 20000, "N/m", "Of each finger's drive")

_MASSES_KG = {
    body: estimate("arm", f"{body}_mass", mass_kg, "kg", "Spread evenly through the link's hull")
    for body, mass_kg in zip((*ARM_BODIES, HAND), (3.0, 2.7, 2.7, 2.4, 2.4, 2.7, 1.6, 0.5, 0.73), strict=True)
}


def _drive(group: str, *values: float) -> list[float]:
    quantities = {"stiffness": "N m/rad", "damping": "N m s/rad", "torque_limit": "N m", "armature": "kg m^2"}
    return [
        estimate("arm", f"{group}_{quantity}", value, unit, f"Of each of the {group} joints' drives")
        for (quantity, unit), value in zip(quantities.items(), values, strict=True)
    ]


_DRIVES = [_drive("upper", 3000, 150, 87, 0.5)] * 4 + [_drive("wrist", 1000, 25, 12, 0.2)] * 3
_INERTIALS = {
    **{body: Inertial(mass_kg) for body, mass_kg in _MASSES_KG.items()},
    **dict.fromkeys((FLANGE, *FINGERTIPS), Inertial(0.01, (2e-6,) * 3)),
    **dict.fromkeys(FINGERS, Inertial(0.01, (2e-6,) * 3, (0, 0, 0.05))),
}
_TRANSMISSIONS = {
    **{joint: Transmission(armature) for joint, (*_, armature) in zip(ARM_JOINTS, _DRIVES, strict=True)},
    **dict.fromkeys(FINGERS, Transmission(1.0)),
}
_FIRM_SOLREF, _FIRM_SOLIMP = (0.0084, 1), (0.99, 0.999, 0.001, 0.5, 2)
_WRIST_CAMERA_M, _WRIST_CAMERA_TILT_RAD = (0.065, 0, 0.035), math.radians(18)


def add_robot(spec: mujoco.MjSpec) -> None:
    """Add the arm, and set the physics options under which its grasps hold."""
    option = spec.option
    option.timestep, option.integrator = 1 / PHYSICS_HZ, mujoco.mjtIntegrator.mjINT_DISCRETE
    option.cone, option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 100.0

    add_panda(Meshes(spec), spec.worldbody.add_body(name=ROOT, pos=BASE_POSITION_M), _INERTIALS, _TRANSMISSIONS)
    for name, (stiffness, damping, limit, _) in zip(ARM_JOINTS, _DRIVES, strict=True):
        _add_drive(spec, name, stiffness, damping, limit)
    _fit_fingers(spec)
    _add_wrist_camera(spec.body(HAND))


def _add_drive(spec: mujoco.MjSpec, joint: str, stiffness: float, damping: float, limit: float) -> None:
    drive = spec.add_actuator(name=joint, target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT, forcerange=(-limit, limit))
    drive.set_to_position(kp=stiffness, kv=damping)


def _fit_fingers(spec: mujoco.MjSpec) -> None:
    for finger, name in zip(FINGERS, PADS, strict=True):
        _add_drive(spec, finger, FINGER_STIFFNESS, 0.0, GRIP_FORCE_N)
        pad = spec.geom(name)
        pad.size, pad.priority, pad.friction = (0.0085, 0.004, 0.01), 1, (PAD_FRICTION, 0.01, 0.0001)
        pad.solref, pad.solimp = _FIRM_SOLREF, _FIRM_SOLIMP
    coupling = spec.add_equality(
        name="fingers",
        type=mujoco.mjtEq.mjEQ_JOINT,
        objtype=mujoco.mjtObj.mjOBJ_JOINT,
        name1=FINGERS[0],
        name2=FINGERS[1],
    )
    coupling.data[:5] = 0, -1, 0, 0, 0
    coupling.solref, coupling.solimp = _FIRM_SOLREF, _FIRM_SOLIMP


def _add_wrist_camera(hand: mujoco.MjsBody) -> None:
    """On the side of the hand that faces away from the arm, tilted to see the fingertips."""
    cos, sin = math.cos(_WRIST_CAMERA_TILT_RAD), math.sin(_WRIST_CAMERA_TILT_RAD)
    right_and_up = (0, 1, 0, cos, 0, sin)
    hand.add_camera(name="wrist", pos=_WRIST_CAMERA_M, xyaxes=right_and_up, fovy=FALLOW_FIELDS_OF_VIEW_DEG["wrist"])
    x, y, z = _WRIST_CAMERA_M
    housing = {"size": (0.022, 0.03, 0.01), "pos": (x - 0.008, y, z - 0.016), "material": "panda_dark"}
    hand.add_geom(name="wrist_camera", type=mujoco.mjtGeom.mjGEOM_BOX, **housing, **VISUAL)
