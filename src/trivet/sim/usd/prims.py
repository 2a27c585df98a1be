"""What writing and reading a stage have in common: poses, names, and attributes from outside the standard."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pxr import Gf, Sdf, Tf, Usd, UsdGeom

from trivet.sim.pose import Array, Pose, rotation_matrix

_TYPES = Sdf.ValueTypeNames
_PHYSX_TYPES = {bool: _TYPES.Bool, int: _TYPES.Int, float: _TYPES.Float, str: _TYPES.Token}
_MUJOCO = "mujoco:"


def new_stage(name: str) -> Usd.Stage:
    """In metres, with z up."""
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.z)
    UsdGeom.SetStageMetersPerUnit(stage, 1.0)
    stage.SetDefaultPrim(add_child(stage.GetPseudoRoot(), name, "Xform"))
    return stage


def add_child(parent: Usd.Prim, name: str, type_name: str) -> Usd.Prim:
    """A name that is taken gets a number."""
    valid = Tf.MakeValidIdentifier(name)
    names = itertools.chain([valid], (f"{valid}_{number}" for number in itertools.count(2)))
    free = next(each for each in names if not parent.GetChild(each))
    return parent.GetStage().DefinePrim(parent.GetPath().AppendChild(free), type_name)


def pose_of(position: ArrayLike, quat_wxyz: ArrayLike) -> Pose:
    return Pose(np.array(position, np.float64), rotation_matrix(np.array(quat_wxyz, np.float64)))


def wxyz(quat: Any) -> list[float]:
    return [quat.GetReal(), *quat.GetImaginary()]


def place(prim: Usd.Prim, pose: Pose, scale: ArrayLike | None = None) -> None:
    """Relative to its parent."""
    xform = UsdGeom.Xformable(prim)
    xform.AddTranslateOp().Set(Gf.Vec3d(*pose.position))
    xform.AddOrientOp(UsdGeom.XformOp.PrecisionDouble).Set(Gf.Quatd(*pose.quat_wxyz))
    if scale is not None:
        xform.AddScaleOp(UsdGeom.XformOp.PrecisionDouble).Set(Gf.Vec3d(*np.asarray(scale, np.float64)))


def placement(prim: Usd.Prim) -> tuple[Pose, Array]:
    """Its pose in the world, and the scale of its own axes."""
    matrix = np.array(
        UsdGeom.Imageable(prim).ComputeLocalToWorldTransform(Usd.TimeCode.Default()) if prim else np.eye(4)
    )
    scale = np.linalg.norm(matrix[:3, :3], axis=1) * np.sign(np.linalg.det(matrix[:3, :3]))
    if not (np.isfinite(matrix).all() and scale.all()):
        raise ValueError(f"{prim.GetPath()} has a transform that is flat or not finite.")
    return Pose(matrix[3, :3], matrix[:3, :3].T / scale), scale


def apply_physx(prim: Usd.Prim, schema: str, namespace: str, values: Mapping[str, bool | int | float | str]) -> None:
    """By name, so that writing a stage does not need NVIDIA's schemas."""
    prim.AddAppliedSchema(schema)
    for name, value in values.items():
        is_unsigned = namespace == "physxScene" and type(value) is int
        kind = _TYPES.UInt if is_unsigned else _PHYSX_TYPES[type(value)]
        prim.CreateAttribute(f"{namespace}:{name}", kind, custom=False).Set(value)


def authored(prim: Usd.Prim, name: str, otherwise: Any = None) -> Any:
    attribute = prim.GetAttribute(name)
    return attribute.Get() if attribute and attribute.HasAuthoredValue() else otherwise


def keep_for_mujoco(prim: Usd.Prim, fields: Mapping[str, Any]) -> None:
    """What USD has no word for, under the names of `MjSpec`'s fields. Other engines ignore it."""
    for name, value in fields.items():
        plain = np.asarray(value).tolist()
        kind = _TYPES.DoubleArray if np.ndim(value) else _TYPES.Double if isinstance(plain, float) else _TYPES.Int
        prim.CreateAttribute(_MUJOCO + name, kind).Set(plain)


def restore_for_mujoco(prim: Usd.Prim, element: Any, names: Iterable[str]) -> None:
    for name in names:
        if (value := authored(prim, _MUJOCO + name)) is not None:
            setattr(element, name, np.asarray(value).tolist())
