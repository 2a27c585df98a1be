"""USD, through MuJoCo's own converter. What that drops on the way is put back from the built-in station."""

from __future__ import annotations

import contextlib
import importlib.util
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import mujoco

from trivet.contract.errors import missing_extra

_CAMERA_FIELDS = ("name", "pos", "quat", "fovy")
_LIGHT_FIELDS = ("name", "type", "pos", "dir", "ambient", "diffuse", "specular", "castshadow")
_FINISH_FIELDS = ("specular", "shininess", "emission", "metallic", "roughness")
_EQUALITY_FIELDS = ("name", "type", "objtype", "name1", "name2", "data", "solref", "solimp")


def convert(mjcf: Path, to: Path, texture_folder: str) -> None:
    _require_extra()
    from pxr import Sdf, Usd, UsdPhysics, UsdUtils

    with _no_warnings():
        stage = Usd.Stage.Open(str(mjcf))
    layer = Sdf.Layer.CreateAnonymous()
    layer.TransferContent(stage.GetRootLayer())
    UsdUtils.ModifyAssetPaths(layer, lambda asset: f"./{texture_folder}/{Path(asset).name}")
    # The schema that holds a mesh's inertia also makes it a collider, though it may be meant only to be seen.
    stage = Usd.Stage.Open(layer)
    for prim in stage.Traverse():
        if collision := UsdPhysics.CollisionAPI(prim):
            collision.CreateCollisionEnabledAttr("MjcCollisionAPI" in prim.GetAppliedSchemas())
        for name, plain in (("inputs:metallic", 0.0), ("inputs:roughness", 0.5)):  # MuJoCo writes -1 for unset.
            if (attribute := prim.GetAttribute(name)) and attribute.Get() == -1:
                attribute.Set(plain)
    layer.Export(str(to))


def read(path: Path, built_in: mujoco.MjSpec) -> mujoco.MjSpec:
    _require_extra()
    with _no_warnings():
        spec = mujoco.MjSpec.from_file(str(path))
    built_in.compile()
    _restore_names(spec, built_in)
    _restore_physics(spec, built_in)
    _restore_looks(spec, built_in)
    return spec


def _require_extra() -> None:
    if not importlib.util.find_spec("mujoco._usd"):
        raise missing_extra("A USD stage", "usd")


@contextlib.contextmanager
def _no_warnings() -> Iterator[None]:
    """MuJoCo's reader warns, once for every mesh, of an attribute that its own writer has just written."""
    handler = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(lambda message: None)
    try:
        yield
    finally:
        mujoco.set_mju_user_warning(handler)


def _leaf(prim_path: str) -> str:
    return PurePosixPath(prim_path.removesuffix("/Mesh")).name


def _restore_names(spec: mujoco.MjSpec, built_in: mujoco.MjSpec) -> None:
    """The reader names everything by its prim path. Whatever was added to the file keeps that name."""
    renamed = {}
    for kind in ("bodies", "joints", "geoms", "sites", "actuators"):
        unclaimed = {element.name for element in getattr(built_in, kind)} - {"", "world"}
        for element in getattr(spec, kind):
            if (name := _leaf(element.name)) in unclaimed:
                unclaimed.remove(name)
                renamed[element.name] = element.name = name
    for joint in spec.joints:
        if not joint.name:
            joint.name = joint.parent.name
    for actuator in spec.actuators:
        actuator.target = renamed.get(actuator.target, actuator.target)


def _restore_physics(spec: mujoco.MjSpec, built_in: mujoco.MjSpec) -> None:
    spec.option.integrator = built_in.option.integrator
    for equality in built_in.equalities:
        spec.add_equality(**_fields(equality, _EQUALITY_FIELDS))
    for pair in built_in.excludes:
        if spec.body(pair.bodyname1) and spec.body(pair.bodyname2):
            spec.add_exclude(bodyname1=pair.bodyname1, bodyname2=pair.bodyname2)
    for geom in spec.geoms:
        if (original := built_in.geom(geom.name)) and geom.conaffinity:
            geom.contype = original.contype


def _restore_looks(spec: mujoco.MjSpec, built_in: mujoco.MjSpec) -> None:
    for camera in built_in.cameras:
        if body := spec.body(camera.parent.name):
            body.add_camera(**_fields(camera, _CAMERA_FIELDS)).alt = camera.alt
    for light in built_in.lights:
        spec.worldbody.add_light(**_fields(light, _LIGHT_FIELDS))
    spec.visual, spec.stat.extent = built_in.visual, built_in.stat.extent
    for material in spec.materials:
        if original := built_in.material(_leaf(material.name)):
            for name, value in _fields(original, _FINISH_FIELDS).items():
                setattr(material, name, value)
            if any(original.textures):  # A texture takes the place of the colour that tinted it.
                material.rgba = original.rgba


def _fields(element: Any, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(element, name) for name in names}
