"""The Franka Panda's geometry. Each robot that is built on it gives it masses and drives of its own."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import mujoco

from trivet.robots.panda_meshes import hull_surface, visual_surfaces
from trivet.sim.geoms import COLLIDER, GRIPPED_SOLIMP, VISUAL
from trivet.sim.meshes import Meshes

ROOT = "robot"
"""The body that the whole robot hangs from."""
ARM_BODIES = tuple(f"link{number}" for number in range(8))
ARM_JOINTS = tuple(f"joint{number}" for number in range(1, 8))
FINGERS = ("left_finger", "right_finger")
"""Each names a body and its slide joint. The left one opens to +0.04 m and the right one to -0.04 m."""
FINGERTIPS = ("left_finger_tip", "right_finger_tip")
PADS = ("left_pad", "right_pad")
FLANGE, HAND = "flange", "hand"
GRIP_SITE = "grip"
"""Between the fingertips, with the hand's axes: z toward the fingertips, and the fingers sliding along y."""
FINGER_TRAVEL_M = 0.04
FLANGE_M, FLANGE_QUAT_WXYZ, GRIP_M = 0.1065, (0.924, 0, 0, -0.383), 0.097
"""From the last link to the hand, and from the hand to the grip site, each along z."""

_HALF = math.sqrt(0.5)
_X_PLUS_90, _X_MINUS_90, _Z_180 = (_HALF, _HALF, 0, 0), (_HALF, -_HALF, 0, 0), (0, 0, 0, 1)
_FINISHES = {"white": (0.93, 0.93, 0.92, 1), "grey": (0.72, 0.73, 0.75, 1), "dark": (0.16, 0.16, 0.17, 1)}


class PandaLink(NamedTuple):
    """Where a link sits on the one before it, and its joint."""

    position: tuple[float, ...]
    quat_wxyz: tuple[float, ...]
    range_rad: tuple[float, float]
    damping: float


class Inertial(NamedTuple):
    """A body's mass. Without `inertia_kg_m2`, it is spread evenly through the body's hull."""

    mass_kg: float
    inertia_kg_m2: tuple[float, ...] | None = None
    centre_of_mass: tuple[float, ...] = (0, 0, 0)


class Transmission(NamedTuple):
    """What the motor and gears behind a joint add to it."""

    armature: float
    frictionloss: float = 0.0


LINKS = (
    PandaLink((0, 0, 0.333), (1, 0, 0, 0), (-2.8973, 2.8973), 0.1),
    PandaLink((0, 0, 0), _X_MINUS_90, (-1.7628, 1.7628), 0.1),
    PandaLink((0, -0.316, 0), _X_PLUS_90, (-2.8973, 2.8973), 0.1),
    PandaLink((0.0825, 0, 0), _X_PLUS_90, (-3.0718, -0.0698), 0.1),
    PandaLink((-0.0825, 0.384, 0), _X_MINUS_90, (-2.8973, 2.8973), 0.1),
    PandaLink((0, 0, 0), _X_PLUS_90, (-0.0175, 3.7525), 0.01),
    PandaLink((0.088, 0, 0), _X_PLUS_90, (-2.8973, 2.8973), 0.01),
)


def add_panda(
    meshes: Meshes, mount: mujoco.MjsBody, inertials: Mapping[str, Inertial], transmissions: Mapping[str, Transmission]
) -> None:
    """Stand the arm on `mount`'s origin, facing its x axis. The spec's angles must be in radians.

    `inertials` has each of `ARM_BODIES`, `FLANGE`, `HAND`, `FINGERS` and `FINGERTIPS`, and `transmissions` each joint.
    """
    _add_assets(meshes)
    body = mount.add_body(name=ARM_BODIES[0])
    _dress(body, body.name)
    for name, joint, link in zip(ARM_BODIES[1:], ARM_JOINTS, LINKS, strict=True):
        body = body.add_body(name=name, pos=link.position, quat=link.quat_wxyz)
        body.add_joint(name=joint, range=link.range_rad, damping=link.damping, **transmissions[joint]._asdict())
        _dress(body, name)
    _add_hand(body.add_body(name=FLANGE, pos=(0, 0, FLANGE_M), quat=FLANGE_QUAT_WXYZ), transmissions)
    for name, inertial in inertials.items():
        if inertial.inertia_kg_m2 is None:
            meshes.spec.geom(f"{name}_hull").mass = inertial.mass_kg
        else:
            body = meshes.spec.body(name)
            body.explicitinertial, body.mass = True, inertial.mass_kg
            body.inertia, body.ipos = inertial.inertia_kg_m2, inertial.centre_of_mass


def _add_hand(flange: mujoco.MjsBody, transmissions: Mapping[str, Transmission]) -> None:
    hand = flange.add_body(name=HAND)
    _dress(hand, "hand")
    hand.add_site(name=GRIP_SITE, pos=(0, 0, GRIP_M), group=4)
    for name, fingertip, pad, side in zip(FINGERS, FINGERTIPS, PADS, (1, -1), strict=True):
        finger = hand.add_body(name=name, pos=(0, 0, 0.0524))
        finger.add_joint(
            name=name,
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=(0, 1, 0),
            range=sorted((0, side * FINGER_TRAVEL_M)),
            damping=100.0,
            **transmissions[name]._asdict(),
        )
        # With no contact type of their own, the two fingers meet only at their pads.
        _dress(finger, "finger", quat=(1, 0, 0, 0) if side > 0 else _Z_180).contype = 0
        tip = finger.add_body(name=fingertip, pos=(0, side * 0.0085, 0.056))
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
