"""What is seen and not touched, as USD has it, and back: materials, textures, cameras and lights."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path

import mujoco
import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, UsdLux, UsdShade

from trivet.sim.pose import Pose
from trivet.sim.usd.physics import PhysicsStage
from trivet.sim.usd.prims import add_child, authored, keep_for_mujoco, place, pose_of, restore_for_mujoco
from trivet.sim.usd.shapes import write_shading, write_shape

_TYPES = Sdf.ValueTypeNames
_RGB = mujoco.mjtTextureRole.mjTEXROLE_RGB
_APERTURE = (36.0, 27.0)
SITE = "mujoco:site"
"""The attribute that tells a named point from a body."""


def write_looks(physics: PhysicsStage, model: mujoco.MjModel, texture_files: Mapping[str, str]) -> None:
    """`texture_files` has the path of each texture's image, from the stage's folder."""
    root = physics.stage.GetDefaultPrim()
    scope = add_child(root, "materials", "Scope")
    materials = [_write_material(scope, model, index, texture_files) for index in range(model.nmat)]
    for geom in (model.geom(index) for index in range(model.ngeom) if index not in physics.colliders):
        prim = write_shape(physics.bodies[geom.bodyid[0]], model, geom.id)
        UsdShade.MaterialBindingAPI.Apply(prim).Bind(materials[geom.matid[0]])
        if prim.IsA(UsdGeom.Mesh):
            write_shading(prim, model, geom.dataid[0])
    for site in map(model.site, range(model.nsite)):
        prim = add_child(physics.bodies[site.bodyid[0]], site.name, "Xform")
        place(prim, pose_of(site.pos, site.quat))
        prim.CreateAttribute(SITE, _TYPES.Bool).Set(True)
    for camera in map(model.camera, range(model.ncam)):
        lens = UsdGeom.Camera(add_child(physics.bodies[camera.bodyid[0]], camera.name, "Camera"))
        place(lens.GetPrim(), pose_of(camera.pos, camera.quat))
        lens.CreateHorizontalApertureAttr(_APERTURE[0])
        lens.CreateVerticalApertureAttr(_APERTURE[1])
        lens.CreateFocalLengthAttr(_APERTURE[1] / 2 / math.tan(math.radians(camera.fovy[0]) / 2))
        lens.CreateClippingRangeAttr(Gf.Vec2f(model.vis.map.znear, model.vis.map.zfar) * model.stat.extent)
    _write_lights(root, model)


def _write_material(
    scope: Usd.Prim, model: mujoco.MjModel, index: int, texture_files: Mapping[str, str]
) -> UsdShade.Material:
    finish = model.material(index)
    prim, (*rgb, opacity) = add_child(scope, finish.name, "Material"), finish.rgba.tolist()
    surface = _shader(prim, "surface", "UsdPreviewSurface")
    colour = surface.CreateInput("diffuseColor", _TYPES.Color3f)
    colour.Set(Gf.Vec3f(*rgb))
    surface.CreateInput("emissiveColor", _TYPES.Color3f).Set(Gf.Vec3f(*rgb) * finish.emission.item())
    surface.CreateInput("opacity", _TYPES.Float).Set(opacity)
    surface.CreateInput("roughness", _TYPES.Float).Set(1 - finish.shininess.item())
    keep_for_mujoco(prim, {"specular": finish.specular.item()})
    if (texture := finish.texid[_RGB]) >= 0:
        coordinates, image = _shader(prim, "st", "UsdPrimvarReader_float2"), _shader(prim, "image", "UsdUVTexture")
        coordinates.CreateInput("varname", _TYPES.String).Set("st")
        image.CreateInput("st", _TYPES.Float2).ConnectToSource(coordinates.CreateOutput("result", _TYPES.Float2))
        image.CreateInput("file", _TYPES.Asset).Set(f"./{texture_files[model.texture(texture).name]}")
        image.CreateInput("scale", _TYPES.Float4).Set(Gf.Vec4f(*rgb, 1))
        for wrap in ("wrapS", "wrapT"):
            image.CreateInput(wrap, _TYPES.Token).Set("repeat")
        colour.ConnectToSource(image.CreateOutput("rgb", _TYPES.Float3))
    material = UsdShade.Material(prim)
    material.CreateSurfaceOutput().ConnectToSource(surface.CreateOutput("surface", _TYPES.Token))
    return material


def _shader(material: Usd.Prim, name: str, identifier: str) -> UsdShade.Shader:
    shader = UsdShade.Shader(add_child(material, name, "Shader"))
    shader.CreateIdAttr(identifier)
    return shader


def _write_lights(root: Usd.Prim, model: mujoco.MjModel) -> None:
    """Directional lights, and a dome for the ambient light. An illuminance of pi shows white as white."""
    for light in map(model.light, range(model.nlight)):
        prim, quat = add_child(root, light.name, "DistantLight"), np.empty(4)
        mujoco.mju_quatZ2Vec(quat, -light.dir)
        place(prim, pose_of(light.pos, quat))
        _shine(prim, math.pi * light.diffuse)
        UsdLux.LightAPI(prim).CreateNormalizeAttr(True)
        keep_for_mujoco(prim, {"specular": light.specular, "castshadow": int(light.castshadow[0])})
    dome, headlight = add_child(root, "ambient", "DomeLight"), model.vis.headlight
    _shine(dome, headlight.ambient)
    keep_for_mujoco(dome, {"diffuse": headlight.diffuse, "specular": headlight.specular})


def _shine(light: Usd.Prim, rgb: np.ndarray) -> None:
    UsdLux.LightAPI(light).CreateIntensityAttr(rgb.max().item())
    UsdLux.LightAPI(light).CreateColorAttr(Gf.Vec3f(*(rgb / rgb.max()).tolist()))


def read_material(shape: Usd.Prim, spec: mujoco.MjSpec, geom: mujoco.MjsGeom) -> None:
    material = UsdShade.MaterialBindingAPI(shape).ComputeBoundMaterial()[0]
    if not (material and (surface := material.ComputeSurfaceSource()[0])):
        geom.rgba[:3] = (authored(shape, "primvars:displayColor") or [geom.rgba[:3]])[0]
        return
    geom.material = str(material.GetPath())
    if spec.material(geom.material):
        return
    finish, inputs = spec.add_material(name=geom.material), surface.GetPrim()
    rgb = authored(inputs, "inputs:diffuseColor", (0.18, 0.18, 0.18))
    colour = surface.GetInput("diffuseColor")
    for source in colour.GetConnectedSources()[0] if colour else ():
        if file := authored(image := source.source.GetPrim(), "inputs:file"):
            if not file.resolvedPath:
                raise ValueError(f"The texture {file.path} is missing. Keep its folder beside the stage.")
            kind, path = mujoco.mjtTexture.mjTEXTURE_2D, str(Path(file.resolvedPath).resolve())
            finish.textures[_RGB] = spec.add_texture(name=geom.material, type=kind, file=path).name
            rgb = [*authored(image, "inputs:scale", (1, 1, 1))][:3]
    finish.rgba = *rgb, authored(inputs, "inputs:opacity", 1.0)
    finish.shininess = 1 - authored(inputs, "inputs:roughness", 0.5)
    finish.emission = max(authored(inputs, "inputs:emissiveColor", (0, 0, 0))) / (max(rgb) or 1)
    restore_for_mujoco(material.GetPrim(), finish, ["specular"])


def read_camera(prim: Usd.Prim, spec: mujoco.MjSpec, body: mujoco.MjsBody, name: str, pose: Pose) -> None:
    lens = UsdGeom.Camera(prim)
    half_rad = math.atan2(lens.GetVerticalApertureAttr().Get() / 2, lens.GetFocalLengthAttr().Get())
    body.add_camera(name=name, pos=pose.position, quat=pose.quat_wxyz, fovy=math.degrees(2 * half_rad))
    if len(spec.cameras) == 1:  # MuJoCo has one range for all, in multiples of the scene's extent.
        near_m, far_m = lens.GetClippingRangeAttr().Get()
        spec.stat.extent = extent_m = 5.0
        spec.visual.map.znear, spec.visual.map.zfar = near_m / extent_m, far_m / extent_m


def read_light(prim: Usd.Prim, spec: mujoco.MjSpec, body: mujoco.MjsBody, name: str, pose: Pose) -> None:
    light = UsdLux.LightAPI(prim)
    rgb = np.array(light.GetColorAttr().Get()) * light.GetIntensityAttr().Get() * 2 ** light.GetExposureAttr().Get()
    if prim.IsA(UsdLux.DomeLight):
        spec.visual.headlight.ambient = rgb
        restore_for_mujoco(prim, spec.visual.headlight, ("diffuse", "specular"))
    elif prim.IsA(UsdLux.DistantLight):
        kind = mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
        added = body.add_light(name=name, type=kind, pos=pose.position, dir=-pose.rotation[:, 2], diffuse=rgb / math.pi)
        restore_for_mujoco(prim, added, ("specular", "castshadow"))
    else:
        raise ValueError(f"{prim.GetPath()} is a {prim.GetTypeName()}. Use a DistantLight or a DomeLight.")
