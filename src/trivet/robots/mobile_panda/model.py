"""The model of RoboCasa365's robot: a Panda on a lifting torso on a holonomic base, with three cameras."""

from __future__ import annotations

import itertools
from typing import Any

import mujoco

from trivet.robots.panda import ARM_JOINTS, FINGERS, FINGERTIPS, FLANGE, HAND, ROOT, Inertial, Transmission, add_panda
from trivet.sim.geoms import COLLIDER, VISUAL
from trivet.sim.meshes import Meshes

CHASSIS = "chassis"
BASE_SITE = "base"
"""The base frame: the arm's mounting point on top of the torso, with x forward and z up."""
BASE_JOINTS = ("base_forward", "base_side", "base_yaw")
TORSO_JOINT = "torso"
JOINTS = (*BASE_JOINTS, TORSO_JOINT, *ARM_JOINTS, *FINGERS)

MOUNT_HEIGHT_M = 0.70
TORSO_TRAVEL_M = 0.34
YAW_AXIS_X_M = -0.21
FOOTPRINT_M = (0.70, 0.50)
FOOTPRINT_CENTRE_X_M = -0.20
DEAD_BAND = (0.25, 0.25, 250 / 1500)
"""For each base joint, the commanded speed (m/s or rad/s) that only overcomes its friction."""
TORSO_DEAD_BAND, TORSO_FULL_SPEED_M_S = 0.27, 0.5
"""Likewise the action for the torso, and its speed under an action of 1."""

INERTIALS = {
    "link0": Inertial(4.0, (0.4,) * 3, (0, 0, 0.05)),
    "link1": Inertial(3.0, (0.3,) * 3, (0, 0, -0.07)),
    "link2": Inertial(3.0, (0.3,) * 3, (0, -0.1, 0)),
    "link3": Inertial(2.0, (0.2,) * 3, (0.04, 0, -0.05)),
    "link4": Inertial(2.0, (0.2,) * 3, (-0.04, 0.05, 0)),
    "link5": Inertial(2.0, (0.2,) * 3, (0, 0, -0.15)),
    "link6": Inertial(1.5, (0.1,) * 3, (0.06, 0, 0)),
    "link7": Inertial(0.5, (0.05,) * 3, (0, 0, 0.08)),
    FLANGE: Inertial(0.5, (0.05,) * 3),
    HAND: Inertial(0.3, (0.05, 0.09, 0.07), (0, 0, 0.17)),
    **dict.fromkeys(FINGERS, Inertial(0.1, (0.01, 0.01, 0.005), (0, 0, 0.05))),
    **dict.fromkeys(FINGERTIPS, Inertial(0.01, (0.01,) * 3)),
}
"""The official robot's. They are far from a real arm's, but MuJoCo derives air drag from them, and policies trained
there depend on the damping that results."""
TRANSMISSIONS = {
    **{joint: Transmission(5 / number, 0.1) for number, joint in enumerate(ARM_JOINTS, start=1)},
    **dict.fromkeys(FINGERS, Transmission(1.0, 1.0)),
}

_GEOM, _JOINT = mujoco.mjtGeom, mujoco.mjtJoint
_SHELL, _TRIM, _RUBBER = (0.86, 0.87, 0.88, 1), (0.33, 0.35, 0.38, 1), (0.1, 0.1, 0.11, 1)


def add_mobile_panda(spec: mujoco.MjSpec, meshes: Meshes | None = None) -> None:
    """Add the robot at the origin, facing x, and set the physics options that its motion depends on."""
    spec.compiler.degree = False
    option = spec.option
    option.timestep, option.cone, option.impratio = 0.002, mujoco.mjtCone.mjCONE_ELLIPTIC, 20.0
    option.jacobian = mujoco.mjtJacobian.mjJAC_DENSE  # Few of a kitchen's joints are ever awake.
    option.density, option.viscosity = 1.2, 2e-5

    root = spec.worldbody.add_body(name=ROOT)
    for name, kind, axis in zip(
        BASE_JOINTS,
        (_JOINT.mjJNT_SLIDE, _JOINT.mjJNT_SLIDE, _JOINT.mjJNT_HINGE),
        ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
        strict=True,
    ):
        root.add_joint(name=name, type=kind, axis=axis, pos=(YAW_AXIS_X_M, 0, 0), frictionloss=250.0)
    _add_chassis(root)
    torso = _add_torso(root)
    add_panda(meshes or Meshes(spec), torso, INERTIALS, TRANSMISSIONS)
    _add_cameras(torso, spec.body(HAND))
    _add_actuators(spec)


def _add_chassis(root: mujoco.MjsBody) -> None:
    chassis = root.add_body(name=CHASSIS, pos=(FOOTPRINT_CENTRE_X_M, 0, 0.192))
    length, width = FOOTPRINT_M
    chassis.add_geom(type=_GEOM.mjGEOM_BOX, size=(length / 2, width / 2, 0.19), density=10.0, **COLLIDER)
    _add_rounded_slab(chassis, length, width, -0.17, -0.1, _RUBBER)
    _add_rounded_slab(chassis, length - 0.01, width - 0.01, -0.1, 0.15, _SHELL)
    _add_rounded_slab(chassis, length - 0.004, width - 0.004, 0.085, 0.1, (0.2, 0.55, 0.85, 1))
    _add_rounded_slab(chassis, length - 0.04, width - 0.04, 0.15, 0.19, _TRIM)
    for x, y in itertools.product((-0.22, 0.22), (-0.2, 0.2)):
        wheel: dict[str, Any] = {"size": (0.06, 0.025, 0), "pos": (x, y, -0.132), "zaxis": (0, 1, 0)}
        chassis.add_geom(type=_GEOM.mjGEOM_CYLINDER, rgba=_RUBBER, **wheel, **VISUAL)


def _add_rounded_slab(
    body: mujoco.MjsBody, length: float, width: float, bottom: float, top: float, rgba: tuple[float, ...]
) -> None:
    radius, half_height, z = 0.08, (top - bottom) / 2, (top + bottom) / 2
    x, y = length / 2 - radius, width / 2 - radius
    for size in ((x + radius, y, half_height), (x, y + radius, half_height)):
        body.add_geom(type=_GEOM.mjGEOM_BOX, size=size, pos=(0, 0, z), rgba=rgba, **VISUAL)
    for corner in itertools.product((-x, x), (-y, y), (z,)):
        body.add_geom(type=_GEOM.mjGEOM_CYLINDER, size=(radius, half_height, 0), pos=corner, rgba=rgba, **VISUAL)


def _add_torso(root: mujoco.MjsBody) -> mujoco.MjsBody:
    column = root.add_body(name="column", pos=(-0.05, 0, 0.5))
    torso = column.add_body(name="torso", pos=(0.05, 0, MOUNT_HEIGHT_M - 0.5))
    torso.add_joint(
        name=TORSO_JOINT, type=_JOINT.mjJNT_SLIDE, range=(0, TORSO_TRAVEL_M), damping=0.01, frictionloss=1000.0
    )
    torso.add_site(name=BASE_SITE, group=4)
    for body, radius, at, rgba in ((column, 0.12, (0, 0, -1e-3), _SHELL), (torso, 0.1125, (-0.05, 0, -0.2), _TRIM)):
        tube: dict[str, Any] = {"type": _GEOM.mjGEOM_CYLINDER, "size": (radius, 0.2, 0), "pos": at}
        body.add_geom(**tube, **COLLIDER)
        body.add_geom(rgba=rgba, **tube, **VISUAL)
    return torso


def _add_cameras(torso: mujoco.MjsBody, hand: mujoco.MjsBody) -> None:
    a, b, c, d = 0.556239, 0.299353, 0.376787, 0.677509
    torso.add_camera(name="agentview_left", pos=(-0.5, 0.35, 1.05), quat=(a, b, -c, -d), fovy=60)
    torso.add_camera(name="agentview_right", pos=(-0.5, -0.35, 1.05), quat=(d, c, -b, -a), fovy=60)
    hand.add_camera(name="wrist", pos=(0.05, 0, 0), quat=(0, 1, 1, 0), fovy=75)


def _add_actuators(spec: mujoco.MjSpec) -> None:
    actuators = {
        joint: spec.add_actuator(name=joint, target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT) for joint in JOINTS
    }
    for joint, gain in zip(BASE_JOINTS, (1000.0, 1000.0, 1500.0), strict=True):
        actuators[joint].set_to_velocity(kv=gain)
        actuators[joint].forcerange = (-600, 600)
    for joint in FINGERS:
        actuators[joint].set_to_position(kp=1000.0)
        actuators[joint].forcerange = (-20, 20)
