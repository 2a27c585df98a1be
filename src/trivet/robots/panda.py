"""The Franka Panda arm and hand, without actuators.

Masses and inertias are those of the official RoboCasa365 robot. They are far from a real arm's, but MuJoCo derives air
drag from them, and policies trained there depend on the damping that results.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import mujoco

from trivet.robots.panda_meshes import hull_surface, visual_surfaces
from trivet.sim.geoms import COLLIDER, GRIPPED_SOLIMP, VISUAL
from trivet.sim.meshes import Meshes

ARM_JOINTS = tuple(f"joint{number}" for number in range(1, 8))
FINGERS = ("left_finger", "right_finger")
"""Each names a body and its slide joint. The left one opens to +0.04 m and the right one to -0.04 m."""
PADS = ("left_pad", "right_pad")
HAND = "hand"
GRIP_SITE = "grip"
"""Between the fingertips, with the hand's axes: z toward the fingertips, and the fingers sliding along y."""
FINGER_TRAVEL_M = 0.04
FLANGE_M, FLANGE_QUAT_WXYZ, GRIP_M = 0.1065, (0.924, 0, 0, -0.383), 0.097
"""From the last link to the hand, and from the hand to the grip site, each along z."""

_HALF = math.sqrt(0.5)
_X_PLUS_90, _X_MINUS_90, _Z_180 = (_HALF, _HALF, 0, 0), (_HALF, -_HALF, 0, 0), (0, 0, 0, 1)
_FINISHES = {"white": (0.93, 0.93, 0.92, 1), "grey": (0.72, 0.73, 0.75, 1), "dark": (0.16, 0.16, 0.17, 1)}


class PandaLink(NamedTuple):
    position: tuple[float, ...]
    quat_wxyz: tuple[float, ...]
    mass_kg: float
    centre_of_mass: tuple[float, ...]
    inertia_kg_m2: float
    range_rad: tuple[float, float]
    damping: float


LINKS = (
    PandaLink((0, 0, 0.333), (1, 0, 0, 0), 3.0, (0, 0, -0.07), 0.3, (-2.8973, 2.8973), 0.1),
    PandaLink((0, 0, 0), _X_MINUS_90, 3.0, (0, -0.1, 0), 0.3, (-1.7628, 1.7628), 0.1),
    PandaLink((0, -0.316, 0), _X_PLUS_90, 2.0, (0.04, 0, -0.05), 0.2, (-2.8973, 2.8973), 0.1),
    PandaLink((0.0825, 0, 0), _X_PLUS_90, 2.0, (-0.04, 0.05, 0), 0.2, (-3.0718, -0.0698), 0.1),
    PandaLink((-0.0825, 0.384, 0), _X_MINUS_90, 2.0, (0, 0, -0.15), 0.2, (-2.8973, 2.8973), 0.1),
    PandaLink((0, 0, 0), _X_PLUS_90, 1.5, (0.06, 0, 0), 0.1, (-0.0175, 3.7525), 0.01),
    PandaLink((0.088, 0, 0), _X_PLUS_90, 0.5, (0, 0, 0.08), 0.05, (-2.8973, 2.8973), 0.01),
)
ARMATURE_KG_M2 = tuple(5 / number for number in range(1, 8))


def add_panda(meshes: Meshes, mount: mujoco.MjsBody) -> None:
    """Stand the arm on `mount`'s origin, facing its x axis. The spec's angles must be in radians."""
    _add_assets(meshes)
    body = add_body(mount, "link0", 4.0, (0.4,) * 3, ipos=(0, 0, 0.05))
    _dress(body, "link0")
    for number, (joint, link) in enumerate(zip(ARM_JOINTS, LINKS, strict=True), start=1):
        pose = {"pos": link.position, "quat": link.quat_wxyz, "ipos": link.centre_of_mass}
        body = add_body(body, f"link{number}", link.mass_kg, (link.inertia_kg_m2,) * 3, **pose)
        armature = ARMATURE_KG_M2[number - 1]
        body.add_joint(name=joint, range=link.range_rad, damping=link.damping, armature=armature, frictionloss=0.1)
        _dress(body, f"link{number}")
    flange = add_body(body, "flange", 0.5, (0.05,) * 3, pos=(0, 0, FLANGE_M), quat=FLANGE_QUAT_WXYZ)
    _add_hand(flange)


def add_body(
    parent: mujoco.MjsBody, name: str, mass_kg: float, inertia_kg_m2: tuple[float, ...], **pose: tuple[float, ...]
) -> mujoco.MjsBody:
    """A body whose inertia does not come from its geoms."""
    placement = {"ipos": (0, 0, 0), **pose}
    return parent.add_body(name=name, mass=mass_kg, inertia=inertia_kg_m2, explicitinertial=True, **placement)


def _add_hand(flange: mujoco.MjsBody) -> None:
    hand = add_body(flange, HAND, 0.3, (0.05, 0.09, 0.07), ipos=(0, 0, 0.17))
    _dress(hand, "hand")
    hand.add_site(name=GRIP_SITE, pos=(0, 0, GRIP_M), group=4)
    for name, pad, side in zip(FINGERS, PADS, (1, -1), strict=True):
        finger = add_body(hand, name, 0.1, (0.01, 0.01, 0.005), pos=(0, 0, 0.0524), ipos=(0, 0, 0.05))
        finger.add_joint(
            name=name,
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=(0, 1, 0),
            range=sorted((0, side * FINGER_TRAVEL_M)),
            damping=100.0,
            armature=1.0,
            frictionloss=1.0,
        )
        # With no contact type of their own, the two fingers meet only at their pads.
        _dress(finger, "finger", quat=(1, 0, 0, 0) if side > 0 else _Z_180).contype = 0
        tip = add_body(finger, f"{name}_tip", 0.01, (0.01,) * 3, pos=(0, side * 0.0085, 0.056))
        tip.add_geom(
            name=pad,
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=(0.008, 0.004, 0.008),
            pos=(0, side * -0.005, -0.015),
            friction=(2.0, 0.05, 0.0001),
            condim=4,
            group=COLLIDER["group"],
            solref=(0.01, 0.5),
            solimp=GRIPPED_SOLIMP,
        )


def _dress(body: mujoco.MjsBody, mesh: str, quat: tuple[float, ...] = (1, 0, 0, 0)) -> mujoco.MjsGeom:
    """Add the mesh's painted pieces, and return its collision hull."""
    shape = {"type": mujoco.mjtGeom.mjGEOM_MESH, "quat": quat}
    for name, finish in visual_surfaces():
        if name == mesh:
            body.add_geom(meshname=f"panda_{mesh}_{finish}", material=f"panda_{finish}", **shape, **VISUAL)
    return body.add_geom(name=f"{body.name}_hull", meshname=f"panda_{mesh}_hull", group=COLLIDER["group"], **shape)


def _add_assets(meshes: Meshes) -> None:
    for finish, rgba in _FINISHES.items():
        meshes.spec.add_material(name=f"panda_{finish}", rgba=rgba, specular=0.3, shininess=0.5)
    for (name, finish), surface in visual_surfaces().items():
        meshes.add(f"panda_{name}_{finish}", surface)
    for name in dict.fromkeys(name for name, _ in visual_surfaces()):
        meshes.add(f"panda_{name}_hull", hull_surface(name), is_solid=True)
