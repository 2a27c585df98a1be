"""Writes all that an engine needs of a model: bodies, masses, colliders, materials, joints and filters.

No rigid body lies inside another, since not every engine allows that. The links of a mechanism stand side by side in
the static body that carries it, with an anchor that is fixed there, so that they form an articulation.
"""

from __future__ import annotations

import itertools
import math

import mujoco
import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics, UsdShade

from trivet.sim.pose import Pose
from trivet.sim.usd.joints import write_coupling, write_fixed_joint, write_joint
from trivet.sim.usd.prims import add_child, apply_physx, keep_for_mujoco, new_stage, place, pose_of
from trivet.sim.usd.shapes import write_shape

SOLVER_FIELDS = ("timestep", "integrator", "cone", "impratio")
CONTACT_FIELDS = ("condim", "priority", "solref", "solimp", "friction")
_POSITION_ITERATIONS = 32
"""With 16, a pan that is held by its handle sags by half a degree a second."""
_CONTACT_OFFSET_M = 0.004
STUDS = "mujoco:ignore"
"""The attribute of the scope that holds a pad's studs."""
_STUD_RADIUS_M, _STUD_PITCH_M, _STUD_HEIGHT_M = 0.003, 0.006, 0.0001


class PhysicsStage:
    """A `stage` that is posed as `data` is, and its prims by MuJoCo's indices.

    Raises `ValueError` for a model that has something with no counterpart in UsdPhysics.
    """

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, name: str = "scene") -> None:
        if model.ntendon or model.nflex or model.npair or model.nmocap or model.body_gravcomp.any():
            raise ValueError("It has tendons, flexes, contact pairs, mocap bodies or gravity compensation.")
        mujoco.mj_kinematics(model, data)
        self._model, self._data, self.stage = model, data, new_stage(name)
        root = self.stage.GetDefaultPrim()
        self.bodies: dict[int, Usd.Prim] = {0: root}
        self.joints: dict[int, Usd.Prim] = {}
        """Hinges and slides."""
        self.colliders: dict[int, Usd.Prim] = {}
        self.studs: dict[int, list[Usd.Prim]] = {}
        """Further colliders of a geom that is a pad."""
        self.anchors: dict[int, Usd.Prim] = {}
        """By the first link of each mechanism."""
        self.scene = add_child(root, "physics_scene", "PhysicsScene")
        self._write_scene(self.scene)
        self._material_scope = add_child(root, "physics_materials", "Scope")
        self._materials: dict[float, UsdShade.Material] = {}
        for body in range(1, model.nbody):
            self._write_body(body)
        for geom in np.flatnonzero(model.geom_contype | model.geom_conaffinity).tolist():
            self._write_collider(geom)
        for coupling in range(model.neq):
            write_coupling(model, coupling, self.joints)
        self._write_filters()

    def _write_scene(self, prim: Usd.Prim) -> None:
        option, scene = self._model.opt, UsdPhysics.Scene(prim)
        gravity = math.hypot(*option.gravity)
        scene.CreateGravityDirectionAttr(Gf.Vec3f(*option.gravity / (gravity or 1)))
        scene.CreateGravityMagnitudeAttr(gravity)
        settings: dict[str, bool | int | float | str] = {
            "timeStepsPerSecond": round(1 / option.timestep),
            "minPositionIterationCount": _POSITION_ITERATIONS,
            "maxPositionIterationCount": _POSITION_ITERATIONS,
            "disableSleeping": True,  # A sleeping body reports no contacts.
        }
        apply_physx(prim, "PhysxSceneAPI", "physxScene", settings)
        keep_for_mujoco(prim, {name: getattr(option, name) for name in SOLVER_FIELDS})

    def _write_body(self, index: int) -> None:
        model, body = self._model, self._model.body(index)
        holder = parent = body.parentid[0]
        while model.body_weldid[holder]:
            holder = model.body_parentid[holder]
        prim = self.bodies[index] = add_child(self.bodies[holder], body.name or f"body_{index}", "Xform")
        place(prim, self._pose(holder).inverse() @ self._pose(index))
        if not body.weldid[0]:
            return
        _make_rigid(prim, body.mass[0], body.inertia, pose_of(body.ipos, body.iquat))
        if model.tree_bodyadr[body_tree := model.body_treeid[index]] not in (index, *self.anchors):
            raise ValueError(
                f"A loose object must be one body, but {model.body(model.tree_bodyadr[body_tree]).name} has parts."
            )
        joint = body.jntadr[0].item()
        if joint < 0:
            write_fixed_joint(self.bodies[parent], prim, pose_of(body.pos, body.quat))
        elif model.jnt_type[joint] != mujoco.mjtJoint.mjJNT_FREE:
            base = self.bodies[parent]
            if holder == parent:
                base = self.anchors[index] = self._anchor(prim)
            self.joints[joint] = write_joint(base, prim, model, self._data, joint)

    def _anchor(self, link: Usd.Prim) -> Usd.Prim:
        anchor, origin = add_child(link.GetParent(), f"{link.GetName()}_anchor", "Xform"), Pose.at((0, 0, 0))
        _make_rigid(anchor, 1.0, np.full(3, 0.01), origin)  # It never moves, but every link must have a mass.
        UsdPhysics.ArticulationRootAPI.Apply(write_fixed_joint(link.GetParent(), anchor, origin))
        return anchor

    def _pose(self, body: int) -> Pose:
        return pose_of(self._data.xpos[body], self._data.xquat[body])

    def _write_collider(self, index: int) -> None:
        geom = self._model.geom(index)
        if geom.type[0] == mujoco.mjtGeom.mjGEOM_ELLIPSOID:
            raise ValueError(f"The collider {geom.name or index} is an ellipsoid. Use a mesh.")
        prim = self.colliders[index] = write_shape(self.bodies[geom.bodyid[0]], self._model, index)
        keep_for_mujoco(prim, {name: getattr(self._model, f"geom_{name}")[index] for name in CONTACT_FIELDS})
        if prim.IsA(UsdGeom.Mesh):
            UsdPhysics.MeshCollisionAPI.Apply(prim).CreateApproximationAttr(UsdPhysics.Tokens.convexHull)
        margin_m = float(geom.margin[0])
        contact = {"contactOffset": margin_m + _CONTACT_OFFSET_M, "restOffset": margin_m}
        if geom.condim[0] > 3:  # MuJoCo's torsional friction is a length: the patch's radius times the coefficient.
            contact["minTorsionalPatchRadius"] = float(geom.friction[1] / geom.friction[0])
        if geom.condim[0] == 4 and geom.type[0] == mujoco.mjtGeom.mjGEOM_BOX:
            self.studs[index] = _write_studs(prim, pose_of(geom.pos, geom.quat), geom.size)
        material = self._material(float(geom.friction[0]))
        for shape in (prim, *self.studs.get(index, ())):
            UsdGeom.Imageable(shape).CreatePurposeAttr(UsdGeom.Tokens.guide)
            UsdPhysics.CollisionAPI.Apply(shape)
            apply_physx(shape, "PhysxCollisionAPI", "physxCollision", contact)
            UsdShade.MaterialBindingAPI.Apply(shape).Bind(material, materialPurpose="physics")

    def _material(self, friction: float) -> UsdShade.Material:
        if friction not in self._materials:
            prim = add_child(self._material_scope, f"friction_{friction:.3g}", "Material")
            surface = UsdPhysics.MaterialAPI.Apply(prim)
            surface.CreateStaticFrictionAttr(friction)
            surface.CreateDynamicFrictionAttr(friction)
            surface.CreateRestitutionAttr(0.0)
            apply_physx(prim, "PhysxMaterialAPI", "physxMaterial", {"frictionCombineMode": "max"})
            self._materials[friction] = UsdShade.Material(prim)
        return self._materials[friction]

    def _write_filters(self) -> None:
        colliders_of: dict[int, list[int]] = {}
        for geom in self.colliders:
            colliders_of.setdefault(self._model.geom_bodyid[geom].item(), []).append(geom)
        for first, second in itertools.combinations(colliders_of, 2):
            moving, other = (first, second) if self._model.body_weldid[first] else (second, first)
            if self._model.body_weldid[moving] and self._pass_through(first, second, colliders_of):
                # To name a static body would name the links that stand in it as well.
                is_rigid = self._model.body_weldid[other]
                targets = [self.bodies[other]] if is_rigid else [self.colliders[each] for each in colliders_of[other]]
                filtered = UsdPhysics.FilteredPairsAPI.Apply(self.bodies[moving]).CreateFilteredPairsRel()
                for target in targets:
                    filtered.AddTarget(target.GetPath())

    def _pass_through(self, first: int, second: int, colliders_of: dict[int, list[int]]) -> bool:
        """By MuJoCo's rules, for two bodies in the order of their indices."""
        model = self._model
        upper, lower = model.body_weldid[[first, second]]
        are_neighbours = upper == lower or (upper and model.body_weldid[model.body_parentid[lower]] == upper)
        if are_neighbours or (first << 16) + second in model.exclude_signature:
            return True
        types, affinities = model.geom_contype, model.geom_conaffinity
        ours, theirs = np.ix_(colliders_of[first], colliders_of[second])
        touch = (types[ours] & affinities[theirs]) | (affinities[ours] & types[theirs])
        if touch.any() and not touch.all():
            names = " and ".join(model.body(each).name for each in (first, second))
            raise ValueError(f"Only some colliders of {names} can touch. Filter whole bodies.")
        return not touch.any()


def _write_studs(pad: Usd.Prim, pose: Pose, half_size_m: np.ndarray) -> list[Usd.Prim]:
    """Spheres that barely stand out of a pad's broad face, on the side away from its body's origin.

    MuJoCo gives every contact point torsional friction. PhysX gives it only to shapes that touch at one point.
    """
    scope = add_child(pad.GetParent(), f"{pad.GetName()}_studs", "Scope")
    scope.CreateAttribute(STUDS, Sdf.ValueTypeNames.Bool).Set(True)
    reaches_m = np.maximum(half_size_m - _STUD_RADIUS_M, 0)
    rows = [np.linspace(-each, each, min(math.ceil(2 * each / _STUD_PITCH_M) + 1, 8)) for each in reaches_m]
    thin = half_size_m.argmin()
    side = math.copysign(1, pose.position @ pose.rotation[:, thin])
    rows[thin] = np.array([side * (half_size_m[thin] + _STUD_HEIGHT_M - _STUD_RADIUS_M)])
    studs = []
    for centre in itertools.product(*rows):
        studs.append(add_child(scope, "stud", "Sphere"))
        UsdGeom.Sphere(studs[-1]).CreateRadiusAttr(_STUD_RADIUS_M)
        UsdGeom.Sphere(studs[-1]).CreateExtentAttr([Gf.Vec3f(-_STUD_RADIUS_M), Gf.Vec3f(_STUD_RADIUS_M)])
        place(studs[-1], pose.advanced(centre))
    return studs


def _make_rigid(prim: Usd.Prim, mass_kg: float, moments: np.ndarray, principal_frame: Pose) -> None:
    UsdPhysics.RigidBodyAPI.Apply(prim)
    mass = UsdPhysics.MassAPI.Apply(prim)
    mass.CreateMassAttr(mass_kg)
    mass.CreateCenterOfMassAttr(Gf.Vec3f(*principal_frame.position))
    mass.CreateDiagonalInertiaAttr(Gf.Vec3f(*moments))
    mass.CreatePrincipalAxesAttr(Gf.Quatf(*principal_frame.quat_wxyz))
    apply_physx(prim, "PhysxRigidBodyAPI", "physxRigidBody", {"angularDamping": 0.0})  # By default, spin decays in air.
