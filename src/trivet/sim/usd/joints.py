"""Joints with their drives, limits and couplings, as USD has them, and back.

A drive with a force limit is a motor. One without is a passive spring and damper. USD's angles are in degrees, and so
its stiffness and damping are per degree.
"""

from __future__ import annotations

import math

import mujoco
import numpy as np
from pxr import Gf, Usd, UsdPhysics

from trivet.sim.pose import Pose, rotation_matrix
from trivet.sim.usd.prims import (
    add_child,
    apply_physx,
    authored,
    keep_for_mujoco,
    placement,
    pose_of,
    restore_for_mujoco,
    wxyz,
)

_HINGE, _SLIDE = mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE
_MIMIC = "physxMimicJoint:rotX"
"""A joint with one axis ignores the name of the instance."""
_ORIGIN = Pose.at((0, 0, 0))


def usd_units(kind: int) -> float:
    """In one radian or metre."""
    return math.degrees(1) if kind == _HINGE else 1.0


def write_fixed_joint(parent: Usd.Prim, child: Usd.Prim, parent_from_child: Pose) -> Usd.Prim:
    return _connect(add_child(child, "fixed_joint", "PhysicsFixedJoint"), parent, child, parent_from_child, _ORIGIN)


def write_joint(parent: Usd.Prim, child: Usd.Prim, model: mujoco.MjModel, data: mujoco.MjData, index: int) -> Usd.Prim:
    joint, state = model.joint(index), data.joint(index)
    body, is_hinge, units = model.body(joint.bodyid[0]), joint.type[0] == _HINGE, usd_units(joint.type[0])
    if mujoco.mjtJoint(joint.type[0]) not in (_HINGE, _SLIDE) or body.jntnum[0] > 1 or joint.qpos0[0]:
        raise ValueError(f"The body {body.name} must have one hinge, slide or free joint, whose ref is 0.")
    prim = add_child(child, joint.name or "joint", "PhysicsRevoluteJoint" if is_hinge else "PhysicsPrismaticJoint")
    z_to_axis = np.empty(4)
    mujoco.mju_quatZ2Vec(z_to_axis, joint.axis)
    _connect(prim, parent, child, pose_of(body.pos, body.quat), Pose(joint.pos, rotation_matrix(z_to_axis)))
    prim.GetAttribute("physics:axis").Set("Z")
    if joint.limited[0]:
        prim.GetAttribute("physics:lowerLimit").Set(units * joint.range[0])
        prim.GetAttribute("physics:upperLimit").Set(units * joint.range[1])

    axis, damping, friction = "angular" if is_hinge else "linear", float(joint.damping[0]), float(joint.frictionloss[0])
    gearbox = {
        "armature": float(joint.armature[0]),
        "staticFrictionEffort": friction,
        "dynamicFrictionEffort": friction,
    }
    if motor := motor_of(model, index):
        _write_drive(prim, axis, units, -motor.biasprm[1], -motor.biasprm[2], data.ctrl[motor.id])
        UsdPhysics.DriveAPI(prim, axis).CreateMaxForceAttr(motor.forcerange[1])
        gearbox["viscousFrictionCoefficient"] = damping / units
    elif joint.stiffness[0] or damping:
        _write_drive(prim, axis, units, joint.stiffness[0], damping, joint.qpos_spring[0])
    apply_physx(prim, f"PhysxJointAxisAPI:{axis}", f"physxJointAxis:{axis}", gearbox)
    apply_physx(prim, f"PhysicsJointStateAPI:{axis}", f"state:{axis}:physics", {"position": units * state.qpos.item()})
    keep_for_mujoco(prim, {"solref_limit": model.jnt_solref[index], "solimp_limit": model.jnt_solimp[index]})
    return prim


def motor_of(model: mujoco.MjModel, joint: int) -> mujoco._structs._MjModelActuatorViews | None:
    for motor in map(model.actuator, range(model.nu)):
        is_servo = motor.gainprm[0] == -motor.biasprm[1] and motor.gear[0] == 1 and motor.forcelimited[0]
        if motor.trntype[0] != mujoco.mjtTrn.mjTRN_JOINT or not is_servo:
            raise ValueError(f"The actuator {motor.name} must be a position drive of a joint, with a force range.")
        if motor.trnid[0] == joint:
            return motor
    return None


def _connect(joint: Usd.Prim, parent: Usd.Prim, child: Usd.Prim, parent_from_child: Pose, frame: Pose) -> Usd.Prim:
    """`frame` is the joint's, in the child."""
    for side, (body, pose) in enumerate([(parent, parent_from_child @ frame), (child, frame)]):
        joint.GetRelationship(f"physics:body{side}").SetTargets([body.GetPath()])
        joint.GetAttribute(f"physics:localPos{side}").Set(Gf.Vec3f(*pose.position))
        joint.GetAttribute(f"physics:localRot{side}").Set(Gf.Quatf(*pose.quat_wxyz))
    return joint


def _write_drive(joint: Usd.Prim, axis: str, units: float, stiffness: float, damping: float, target: float) -> None:
    drive = UsdPhysics.DriveAPI.Apply(joint, axis)
    drive.CreateTypeAttr(UsdPhysics.Tokens.force)
    drive.CreateStiffnessAttr(stiffness / units)
    drive.CreateDampingAttr(damping / units)
    drive.CreateTargetPositionAttr(target * units)


def write_coupling(model: mujoco.MjModel, index: int, joints: dict[int, Usd.Prim]) -> None:
    """MuJoCo has `first = offset + ratio * second`, and PhysX `first + gearing * second + offset = 0`."""
    coupling = model.equality(index)
    if coupling.type[0] != mujoco.mjtEq.mjEQ_JOINT or coupling.obj2id[0] < 0 or coupling.data[2:5].any():
        raise ValueError(f"The equality {coupling.name} must couple two joints linearly.")
    first, second = coupling.obj1id[0], coupling.obj2id[0]
    units = usd_units(model.jnt_type[first])
    gearing = -coupling.data[1].item() * units / usd_units(model.jnt_type[second])
    values = {"gearing": gearing, "offset": -coupling.data[0].item() * units}
    apply_physx(joints[first], "PhysxMimicJointAPI:rotX", _MIMIC, values)
    joints[first].CreateRelationship(f"{_MIMIC}:referenceJoint", custom=False).SetTargets([joints[second].GetPath()])
    keep_for_mujoco(joints[first], {"solref": coupling.solref, "solimp": coupling.solimp})


def joined(joint: Usd.Prim, side: int) -> Usd.Prim | None:
    """None for the world."""
    targets = joint.GetRelationship(f"physics:body{side}").GetTargets()
    if targets and not joint.GetStage().GetPrimAtPath(targets[0]):
        raise ValueError(f"The joint {joint.GetPath()} names {targets[0]}, which does not exist.")
    return joint.GetStage().GetPrimAtPath(targets[0]) if targets else None


def child_at_zero(joint: Usd.Prim) -> Pose:
    """Where in the world the joint's second body would be, with the joint at zero and the first body as it stands."""
    return placement(joined(joint, 0))[0] @ _frame(joint, 0) @ _frame(joint, 1).inverse()


def _frame(joint: Usd.Prim, side: int) -> Pose:
    position, quat = (joint.GetAttribute(f"physics:local{part}{side}").Get() for part in ("Pos", "Rot"))
    return pose_of(placement(joined(joint, side))[1] * position, wxyz(quat))


def read_joint(prim: Usd.Prim, spec: mujoco.MjSpec, body: mujoco.MjsBody, name: str) -> None:
    is_hinge = prim.IsA(UsdPhysics.RevoluteJoint)
    if not (is_hinge or prim.IsA(UsdPhysics.PrismaticJoint)):
        raise ValueError(f"{prim.GetPath()} is a {prim.GetTypeName()}. Use a revolute, prismatic or fixed joint.")
    kind, axis, frame = _HINGE if is_hinge else _SLIDE, "angular" if is_hinge else "linear", _frame(prim, 1)
    units = usd_units(kind)
    joint = body.add_joint(
        name=name,
        type=kind,
        pos=frame.position,
        axis=frame.rotation[:, "XYZ".index(prim.GetAttribute("physics:axis").Get())],
        armature=authored(prim, f"physxJointAxis:{axis}:armature", 0.0),
        frictionloss=authored(prim, f"physxJointAxis:{axis}:dynamicFrictionEffort", 0.0),
        damping=units * authored(prim, f"physxJointAxis:{axis}:viscousFrictionCoefficient", 0.0),
    )
    limits = np.array([prim.GetAttribute(f"physics:{end}Limit").Get() for end in ("lower", "upper")]) / units
    if np.isfinite(limits).any():
        joint.range = limits.clip(-mujoco.mjMAXVAL, mujoco.mjMAXVAL)
    restore_for_mujoco(prim, joint, ("solref_limit", "solimp_limit"))
    if not (drive := UsdPhysics.DriveAPI(prim, axis)):
        return
    stiffness, damping = units * drive.GetStiffnessAttr().Get(), units * drive.GetDampingAttr().Get()
    if math.isfinite(limit := drive.GetMaxForceAttr().Get()):
        motor = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, forcerange=(-limit, limit))
        motor.set_to_position(kp=stiffness, kv=damping)
    else:
        joint.stiffness[0], joint.springref = stiffness, drive.GetTargetPositionAttr().Get() / units
        joint.damping[0] += damping


def read_coupling(prim: Usd.Prim, spec: mujoco.MjSpec, names: dict[Usd.Prim, str]) -> None:
    reference = prim.GetRelationship(f"{_MIMIC}:referenceJoint")
    for target in reference.GetTargets() if reference else ():
        if (other := prim.GetStage().GetPrimAtPath(target)) not in names:
            raise ValueError(f"The joint {prim.GetPath()} follows {target}, which is no joint.")
        coupling = spec.add_equality(
            type=mujoco.mjtEq.mjEQ_JOINT, objtype=mujoco.mjtObj.mjOBJ_JOINT, name1=names[prim], name2=names[other]
        )
        units, others_units = (usd_units(spec.joint(names[each]).type) for each in (prim, other))
        offset, gearing = authored(prim, f"{_MIMIC}:offset", 0.0), authored(prim, f"{_MIMIC}:gearing", 1.0)
        coupling.data[:5] = -offset / units, -gearing * others_units / units, 0, 0, 0
        restore_for_mujoco(prim, coupling, ("solref", "solimp"))
