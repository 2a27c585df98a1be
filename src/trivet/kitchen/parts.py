"""Builds a MuJoCo scene from rigid parts, each with meshes to be seen and simple shapes to be touched."""

from __future__ import annotations

import functools
import math
import weakref
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import ConvexHull

from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.materials import Material, Texture
from trivet.kitchen.geometry.mesh import Mesh, merge
from trivet.sim.geoms import COLLIDER, VISUAL
from trivet.sim.meshes import Meshes, Surface

_GEOM = mujoco.mjtGeom


@shapes.remembered
def _hull(points: ArrayLike) -> tuple[Surface, float]:
    hull = ConvexHull(np.asarray(points))
    return Surface(hull.points[hull.vertices]), hull.volume


class Part:
    """One rigid body. Positions are in its own frame, and sizes are whole lengths.

    `body` is the `MjsBody`, for joints and sites. Further keywords of the `collide_` methods go to `add_geom`.
    """

    def __init__(self, scene: Scene, body: mujoco.MjsBody) -> None:
        self.scene = scene
        self.body = body
        self.name: str = body.name
        self._visuals: dict[tuple[Material, str], list[Mesh]] = defaultdict(list)
        self._volumes_m3: list[tuple[mujoco.MjsGeom, float]] = []

    def add_part(self, name: str, at: ArrayLike = (0, 0, 0), yaw_rad: float = 0.0, *, free: bool = False) -> Part:
        """A child, fixed to this part until it is given a joint. Only a child of the world can be `free`."""
        part = Part(self.scene, self.body.add_body(name=name))
        part.place(at, yaw_rad)
        if free:
            part.body.add_freejoint(name=name)
        self.scene.parts.append(part)
        return part

    def place(self, at: ArrayLike, yaw_rad: float = 0.0) -> None:
        self.body.pos, self.body.quat = np.asarray(at), (math.cos(yaw_rad / 2), 0, 0, math.sin(yaw_rad / 2))

    def show(self, mesh: Mesh, material: Material, name: str = "") -> None:
        """Meshes of one material become one geom. Those given a `name` form a geom of their own, with that name."""
        self._visuals[material, name].append(mesh)

    def slab(self, size: ArrayLike, at: ArrayLike, material: Material, bevel: float = 0.0, **geom: Any) -> None:
        """A box that is both seen and touched."""
        self.show(shapes.box(size, at, bevel), material)
        self.collide_box(size, at, **geom)

    def collide_box(self, size: ArrayLike, at: ArrayLike = (0, 0, 0), **geom: Any) -> None:
        lengths = np.asarray(size, dtype=np.float64)
        self._collide(math.prod(lengths.tolist()), type=_GEOM.mjGEOM_BOX, size=lengths / 2, pos=at, **geom)

    def collide_cylinder(self, radius: float, height: float, at: ArrayLike = (0, 0, 0), **geom: Any) -> None:
        size = (radius, height / 2, 0)
        self._collide(math.pi * radius**2 * height, type=_GEOM.mjGEOM_CYLINDER, size=size, pos=at, **geom)

    def collide_capsule(self, radius: float, start: ArrayLike, end: ArrayLike, **geom: Any) -> None:
        ends = np.array([start, end], dtype=np.float64)
        volume = math.pi * radius**2 * (math.dist(*ends) + 4 / 3 * radius)
        self._collide(volume, type=_GEOM.mjGEOM_CAPSULE, size=(radius, 0, 0), fromto=ends.ravel(), **geom)

    def collide_hull(self, points: ArrayLike, **geom: Any) -> None:
        """The convex hull of `points`, such as a mesh's vertices."""
        surface, volume_m3 = _hull(points)
        name = f"{self.name}_hull_{len(self._volumes_m3)}"
        name = self.scene.meshes.add(name, surface, is_solid=True)
        self._collide(volume_m3, type=_GEOM.mjGEOM_MESH, meshname=name, **geom)

    def collide_ring(
        self,
        bottom_rz: tuple[float, float],
        top_rz: tuple[float, float],
        thickness: float,
        sides: int = 12,
        **geom: Any,
    ) -> None:
        """A vessel's wall about the z axis, as boxes whose inner faces pass through two (radius, height) points."""
        (r0, z0), (r1, z1) = bottom_rz, top_rz
        flare = math.atan2(r1 - r0, z1 - z0)
        size = (thickness, 2 * max(r0, r1) * math.tan(math.pi / sides), math.dist(bottom_rz, top_rz))
        radius, z = (r0 + r1 + thickness * math.cos(flare)) / 2, (z0 + z1 - thickness * math.sin(flare)) / 2
        for angle in np.arange(sides) * 2 * math.pi / sides:
            quat = np.zeros(4)
            mujoco.mju_euler2Quat(quat, (angle, flare, 0), "zyx")
            self.collide_box(size, (radius * math.cos(angle), radius * math.sin(angle), z), quat=quat, **geom)

    def weigh(self, mass_kg: float) -> None:
        """Spread a mass evenly through the collision shapes added so far."""
        total_m3 = sum(volume for _, volume in self._volumes_m3)
        for geom, volume in self._volumes_m3:
            geom.mass = mass_kg * volume / total_m3

    def bounds(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The lowest and highest corner of what is shown, without children."""
        vertices = np.concatenate([mesh.vertices for meshes in self._visuals.values() for mesh in meshes])
        return vertices.min(axis=0), vertices.max(axis=0)

    def _collide(self, volume_m3: float, **geom: Any) -> None:
        # Setting a field takes a fraction of the time of passing it.
        plain = {name: geom.pop(name) for name in ("type", "size", "pos") if name in geom}
        added = self.body.add_geom(self.scene.collider, **geom)
        for name, value in plain.items():
            setattr(added, name, value)
        self._volumes_m3.append((added, volume_m3))

    def _surfaces(self) -> Iterator[tuple[str, Surface, Material, str]]:
        """For each visual geom: a name for its mesh, the mesh, its material, and its own name if it has one."""
        for index, ((material, name), meshes) in enumerate(self._visuals.items()):
            mesh = merge(meshes)
            texcoords = mesh.uv_m / material.texture.size_m if material.texture else ()
            yield (
                f"{self.name}_mesh_{index}",
                Surface(mesh.vertices, mesh.normals, texcoords, mesh.faces),
                material,
                name,
            )


class Scene:
    """A model under construction. Add parts to `world`, then call `finish` or `compile` once.

    With `meshes_as_files` it compiles sooner, but only `compile` can do that, and it cannot be saved.
    """

    def __init__(self, spec: mujoco.MjSpec | None = None, *, meshes_as_files: bool = False) -> None:
        self.spec = spec or mujoco.MjSpec()
        self.meshes = Meshes(self.spec, as_files=meshes_as_files)
        self.spec.compiler.degree = False
        self.spec.compiler.usethread = False  # The meshes are too small to repay it.
        # Parts refer back weakly: a cycle would keep every past scene in memory until the collector ran.
        self.world = Part(weakref.proxy(self), self.spec.worldbody)
        self.parts = [self.world]
        self._materials: dict[Material, str] = {}
        self._textures: dict[Texture, str] = {}

    @functools.cached_property
    def collider(self) -> mujoco.MjsDefault:
        return self._add_class("collider", COLLIDER)

    @functools.cached_property
    def visual(self) -> mujoco.MjsDefault:
        return self._add_class("visual", VISUAL | {"type": _GEOM.mjGEOM_MESH})

    def finish(self) -> mujoco.MjSpec:
        """The spec, ready to compile."""
        # All of NumPy's work comes before all of MuJoCo's, since to take turns is slower.
        visuals = [(part.body, *each) for part in self.parts for each in part._surfaces()]
        for body, mesh_name, surface, material, name in visuals:
            geom = body.add_geom(self.visual)
            geom.meshname, geom.material = self.meshes.add(mesh_name, surface), self.material_name(material)
            if name:
                geom.name = name
        return self.spec

    def compile(self) -> mujoco.MjModel:
        self.finish()
        return self.meshes.compile()

    def material_name(self, material: Material) -> str:
        if material not in self._materials:
            added = self.spec.add_material(
                name=f"material_{len(self._materials)}",
                rgba=(*material.rgb, material.alpha),
                specular=material.specular,
                shininess=material.shininess,
                emission=material.emission,
            )
            if material.texture:
                added.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = self._texture_name(material.texture)
            self._materials[material] = added.name
        return self._materials[material]

    def _add_class(self, name: str, geom: dict[str, Any]) -> mujoco.MjsDefault:
        added = self.spec.add_default(name, self.spec.default)
        for field, value in geom.items():
            setattr(added.geom, field, value)
        return added

    def _texture_name(self, texture: Texture) -> str:
        if texture not in self._textures:
            pixels = texture.pattern(*texture.arguments)
            added = self.spec.add_texture(
                name=f"texture_{len(self._textures)}",
                type=mujoco.mjtTexture.mjTEXTURE_2D,
                height=pixels.shape[0],
                width=pixels.shape[1],
                nchannel=pixels.shape[2],
            )
            added.data = pixels.tobytes()
            self._textures[texture] = added.name
        return self._textures[texture]
