"""Builds a MuJoCo model from a stage, and from nothing else.

MuJoCo's own reader takes neither drives, filters, cameras nor lights from the standard schemas.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path

import mujoco
import numpy as np
from pxr import Tf, Usd, UsdGeom, UsdLux, UsdPhysics, UsdShade

from trivet.sim.geoms import COLLIDER, VISUAL
from trivet.sim.pose import Pose
from trivet.sim.usd import looks
from trivet.sim.usd.joints import child_at_zero, joined, read_coupling, read_joint
from trivet.sim.usd.physics import CONTACT_FIELDS, SOLVER_FIELDS, STUDS
from trivet.sim.usd.prims import authored, placement, restore_for_mujoco, wxyz
from trivet.sim.usd.shapes import read_shape


def read_stage(path: Path) -> mujoco.MjSpec:
    """Raises `ValueError` for a file that is no stage, or that has something which MuJoCo cannot be given."""
    try:
        stage = Usd.Stage.Open(str(path))
    except Tf.ErrorException as error:
        raise ValueError(error.args[0].commentary) from None
    if UsdGeom.GetStageUpAxis(stage) != UsdGeom.Tokens.z or UsdGeom.GetStageMetersPerUnit(stage) != 1:
        raise ValueError("Its upAxis must be Z, and its metersPerUnit 1.")
    return _Reader(stage).spec


def _is_rigid(prim: Usd.Prim) -> bool:
    is_enabled = prim.HasAPI(UsdPhysics.RigidBodyAPI) and authored(prim, "physics:rigidBodyEnabled", True)
    return bool(is_enabled and not authored(prim, "physics:kinematicEnabled"))


def _collides(prim: Usd.Prim) -> bool:
    return bool(prim.HasAPI(UsdPhysics.CollisionAPI) and authored(prim, "physics:collisionEnabled", True))


class _Reader:
    def __init__(self, stage: Usd.Stage) -> None:
        self.spec, self._stage = mujoco.MjSpec(), stage
        self.spec.compiler.degree = False
        prims = [
            each for each in stage.Traverse(Usd.TraverseInstanceProxies()) if not authored(each.GetParent(), STUDS)
        ]
        self._inbound = self._joints_by_child(prims)
        self._bodies: dict[Usd.Prim, mujoco.MjsBody] = {}
        self._begun: set[Usd.Prim] = set()
        self._joint_names: dict[Usd.Prim, str] = {}
        self._owners: dict[Usd.Prim, str] = {}
        """The name of each collider's body."""
        self._taken: dict[str, set[str]] = defaultdict(set, body={"world"})
        for prim in prims:
            self._read(prim)
        for joint in self._joint_names:
            read_coupling(joint, self.spec, self._joint_names)
        self._read_filters(prims)
        self._weigh()

    @staticmethod
    def _joints_by_child(prims: list[Usd.Prim]) -> dict[Usd.Prim, Usd.Prim]:
        inbound: dict[Usd.Prim, Usd.Prim] = {}
        for joint in (each for each in prims if each.IsA(UsdPhysics.Joint)):
            if not authored(joint, "physics:jointEnabled", True):
                continue
            if (child := joined(joint, 1)) is None or child in inbound:
                raise ValueError(f"The joint {joint.GetPath()} needs a body1 that no other joint has.")
            inbound[child] = joint
        return inbound

    def _name(self, kind: str, prim: Usd.Prim) -> str:
        """The prim's own name, or its path if another of its kind has that."""
        name = str(prim.GetPath()) if prim.GetName() in self._taken[kind] else prim.GetName()
        self._taken[kind].add(name)
        return name

    def _is_body(self, prim: Usd.Prim) -> bool:
        if prim == self._stage.GetDefaultPrim() or authored(prim, looks.SITE):
            return False
        return prim.IsA(UsdGeom.Xform) or _is_rigid(prim)

    def _owner(self, prim: Usd.Prim | None) -> tuple[mujoco.MjsBody, Pose]:
        """The body that is this prim or holds it, and where that body stands."""
        while prim and not self._is_body(prim):
            prim = prim.GetParent()
        if not prim:
            return self.spec.worldbody, Pose.at((0, 0, 0))
        if prim not in self._bodies:
            self._bodies[prim] = self._read_body(prim)
        return self._bodies[prim], placement(prim)[0]

    def _read_body(self, prim: Usd.Prim) -> mujoco.MjsBody:
        if prim in self._begun:
            raise ValueError(f"The joints of {prim.GetPath()} form a loop.")
        self._begun.add(prim)
        joint = self._inbound.get(prim)
        is_free = joint is None and _is_rigid(prim)
        parent, world_from_parent = self._owner(joined(joint, 0) if joint else None if is_free else prim.GetParent())
        pose = world_from_parent.inverse() @ (child_at_zero(joint) if joint else placement(prim)[0])
        body = parent.add_body(name=self._name("body", prim), pos=pose.position, quat=pose.quat_wxyz)
        if is_free:
            body.add_freejoint(name=self._name("joint", prim))
        elif joint and not joint.IsA(UsdPhysics.FixedJoint):
            self._joint_names[joint] = self._name("joint", joint)
            read_joint(joint, self.spec, body, self._joint_names[joint])
        return body

    def _read(self, prim: Usd.Prim) -> None:
        body, world_from_body = self._owner(prim)
        if prim.IsA(UsdPhysics.Scene):
            self._read_scene(prim)
        elif prim.IsA(UsdPhysics.CollisionGroup):
            raise ValueError(f"{prim.GetPath()} is a collision group. Use filtered pairs.")
        elif prim.IsA(UsdGeom.Gprim):
            self._read_geoms(prim, body, world_from_body)
        elif prim.IsA(UsdGeom.Xformable):
            pose = world_from_body.inverse() @ placement(prim)[0]
            if authored(prim, looks.SITE):
                body.add_site(name=self._name("site", prim), pos=pose.position, quat=pose.quat_wxyz, group=4)
            elif prim.IsA(UsdGeom.Camera):
                looks.read_camera(prim, self.spec, body, self._name("camera", prim), pose)
            elif prim.HasAPI(UsdLux.LightAPI):
                looks.read_light(prim, self.spec, body, self._name("light", prim), pose)

    def _read_scene(self, prim: Usd.Prim) -> None:
        restore_for_mujoco(prim, self.spec.option, SOLVER_FIELDS)
        direction = np.array(authored(prim, "physics:gravityDirection", (0, 0, -1)), np.float64)
        if direction.any() and (magnitude := authored(prim, "physics:gravityMagnitude", -1)) >= 0:
            self.spec.option.gravity = magnitude * direction / np.linalg.norm(direction)

    def _read_geoms(self, prim: Usd.Prim, body: mujoco.MjsBody, world_from_body: Pose) -> None:
        """A shape that is both touched and seen becomes two geoms."""
        if _collides(prim):
            approximation = authored(prim, "physics:approximation", UsdPhysics.Tokens.none)
            if prim.IsA(UsdGeom.Mesh) and approximation != UsdPhysics.Tokens.convexHull:
                raise ValueError(f"The collider {prim.GetPath()} must have convexHull as its physics:approximation.")
            geom = body.add_geom(name=self._name("geom", prim), **COLLIDER)
            read_shape(prim, self.spec, geom, world_from_body, is_solid=True)
            restore_for_mujoco(prim, geom, CONTACT_FIELDS)
            surface = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial("physics")[0]
            geom.friction[0] = authored(surface.GetPrim(), "physics:dynamicFriction", 0.5) if surface else 0.5
            geom.density = authored(prim, "physics:density") or geom.density
            geom.mass = authored(prim, "physics:mass") or geom.mass
            self._owners[prim] = body.name
        imageable = UsdGeom.Imageable(prim)
        if imageable.ComputePurpose() in ("default", "render") and imageable.ComputeVisibility() != "invisible":
            geom = body.add_geom(name="" if _collides(prim) else self._name("geom", prim), **VISUAL)
            read_shape(prim, self.spec, geom, world_from_body, is_solid=False)
            looks.read_material(prim, self.spec, geom)

    def _read_filters(self, prims: list[Usd.Prim]) -> None:
        sizes, pairs = Counter(self._owners.values()), set()

        def bodies_in(paths: list[Usd.Prim]) -> set[str]:
            found = {each for prim in paths if prim for each in Usd.PrimRange(prim) if each in self._owners}
            named = Counter(self._owners[each] for each in found)
            if part := next((body for body, count in named.items() if count < sizes[body]), None):
                raise ValueError(f"A filtered pair names only some colliders of {part}. Filter whole bodies.")
            return set(named)

        for prim in (each for each in prims if each.HasAPI(UsdPhysics.FilteredPairsAPI)):
            targets = UsdPhysics.FilteredPairsAPI(prim).GetFilteredPairsRel().GetTargets()
            theirs = bodies_in([self._stage.GetPrimAtPath(path) for path in targets])
            pairs |= {tuple(sorted((ours, other))) for ours in bodies_in([prim]) for other in theirs - {ours}}
        for first, second in sorted(pairs):
            self.spec.add_exclude(bodyname1=first, bodyname2=second)

    def _weigh(self) -> None:
        """Whatever a body's mass properties leave out is taken from its colliders, as USD asks."""
        masses = {prim: body for prim, body in self._bodies.items() if authored(prim, "physics:mass")}
        unshaped = [prim for prim in masses if not any(authored(prim, "physics:diagonalInertia", ()))]
        for prim, body in masses.items():
            if prim not in unshaped:
                body.explicitinertial, body.mass = True, authored(prim, "physics:mass")
                body.inertia = authored(prim, "physics:diagonalInertia")
                body.ipos = placement(prim)[1] * authored(prim, "physics:centerOfMass", (0, 0, 0))
                axes = authored(prim, "physics:principalAxes")
                body.iquat = wxyz(axes) if axes else (1, 0, 0, 0)
        from_shapes = self.spec.compile() if unshaped else None
        for prim in unshaped:
            assert from_shapes
            body, found = masses[prim], from_shapes.body(masses[prim].name)
            if found.mass[0]:
                body.explicitinertial, body.mass = True, authored(prim, "physics:mass")
                body.inertia, body.iquat = found.inertia * body.mass / found.mass[0], found.iquat
                centre = authored(prim, "physics:centerOfMass")
                body.ipos = found.ipos if centre is None else placement(prim)[1] * centre
