"""Geoms as Mitsuba meshes with materials, in eye coordinates."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.render.lens import Lens
from trivet.render.raster.geometry import unpack
from trivet.render.raster.instances import TRANSPARENT
from trivet.render.raster.scene import RasterScene
from trivet.render.srgb import linear

# For each face of a cube texture, in OpenGL's order: the directions of u, of v, and of the face.
_CUBE_FACES = np.array(
    [
        [(0, 0, -1), (0, -1, 0), (1, 0, 0)],
        [(0, 0, 1), (0, -1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(1, 0, 0), (0, -1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, -1, 0), (0, 0, -1)],
    ]
)


class MeshMaker:
    def __init__(self, scene: RasterScene) -> None:
        self._scene = scene
        self._pictures: dict[int, NDArray[np.float32]] = {}

    def make(self, instance: Any, lens: Lens) -> Any:
        import mitsuba

        corners = unpack(self._scene.geometry, instance["first_batch"], instance["batches"])
        points, matrix = corners[..., :3].copy(), instance["eye_from_shape"]
        points[..., 2] += points[..., 2].clip(-1, 1) * instance["stretch"]
        points = points @ matrix[:, :3].T + matrix[:, 3]
        points[..., 0] *= lens.focal_x / lens.focal_y  # Mitsuba's pixels are square.
        normals = corners[..., 3:6] / instance["scale"] ** 2 @ matrix[:, :3].T
        normals /= np.linalg.norm(normals, axis=-1, keepdims=True).clip(1e-30)

        properties = mitsuba.Properties()
        properties["bsdf"] = mitsuba.load_dict(self._bsdf(instance))
        if instance["glow"].any():
            # Found by bounces, all but alone. Aiming rays at every glowing dial would starve the lamps of them.
            radiance = self._colour(instance["glow"], instance["texture"], instance["alpha"])
            properties["emitter"] = mitsuba.load_dict({"type": "area", "radiance": radiance, "sampling_weight": 1e-9})
        mesh = mitsuba.Mesh(f"geom_{instance['geom']}", 3 * len(corners), len(corners), properties, True, True)
        buffers = mitsuba.traverse(mesh)
        buffers["faces"] = np.arange(3 * len(corners), dtype=np.uint32)
        for name, values in ("positions", points), ("normals", normals), ("texcoords", self._uv(instance, corners)):
            buffers[f"vertex_{name}"] = values.astype(np.float32).ravel()
        buffers.update()
        # Given new positions, Mitsuba works out normals of its own.
        buffers["vertex_normals"] = normals.astype(np.float32).ravel()
        buffers.update()
        return mesh

    def _bsdf(self, instance: Any) -> dict[str, Any]:
        model = self._scene.model
        material = model.geom_matid[instance["geom"]]
        surface = {
            "type": "principled",
            "base_color": self._colour(instance["colour"], instance["texture"]),
            "specular": float(instance["specular"].clip(0.01, 1)),
            "roughness": float(2 / (instance["shininess"] + 2)) ** 0.25,  # As wide a highlight as Blinn-Phong's.
            "metallic": float(model.mat_metallic[material].clip(0, 1)) if material >= 0 else 0.0,
        }
        bsdf = {"type": "twosided", "surface": surface}
        if instance["layer"] == TRANSPARENT:
            return {
                "type": "mask",
                "opacity": self._opacity(float(instance["alpha"]), instance["texture"]),
                "material": bsdf,
            }
        return bsdf

    def _opacity(self, alpha: float, texture: int) -> Any:
        import mitsuba

        if texture < 0 or self._scene.textures.table[texture]["channels"] < 4:
            return alpha
        stencil = self._pixels(texture)[..., 3:] * np.float32(alpha / 255)
        return {"type": "bitmap", "bitmap": mitsuba.Bitmap(stencil), "raw": True}

    def _colour(self, rgb: NDArray[np.float32], texture: int, strength: float = 1.0) -> dict[str, Any]:
        import mitsuba

        tint = (linear(rgb.clip(0, 1)) * strength).astype(np.float32)
        if texture < 0:
            return {"type": "rgb", "value": tint.tolist()}
        return {"type": "bitmap", "bitmap": mitsuba.Bitmap(self._picture(texture) * tint), "raw": True}

    def _picture(self, texture: int) -> NDArray[np.float32]:
        if texture not in self._pictures:
            self._pictures[texture] = linear(np.arange(256) / 255).astype(np.float32)[self._pixels(texture)[..., :3]]
        return self._pictures[texture]

    def _pixels(self, index: int) -> NDArray[np.uint8]:
        """A cube's faces lie one below another."""
        texture = self._scene.textures.table[index]
        shape = texture["images"] * texture["height"], texture["width"], texture["channels"]
        return self._scene.textures.source[texture["address"] :][: np.prod(shape)].reshape(shape)

    def _uv(self, instance: Any, corners: NDArray[np.float32]) -> NDArray[Any]:
        if instance["texture"] < 0:
            return corners[..., 6:]
        source = corners[..., [6, 7, 7]] if instance["has_texcoords"] else corners[..., :3]
        mapped = source @ instance["texture_from_shape"][:, :3].T + instance["texture_from_shape"][:, 3]
        texture = self._scene.textures.table[instance["texture"]]
        if not texture["cube"]:
            return mapped[..., :2]
        # Each triangle takes the one face that its middle points at.
        face = (mapped.sum(axis=1) @ _CUBE_FACES[:, 2].T).argmax(axis=1)
        on_face = mapped @ _CUBE_FACES[face].swapaxes(1, 2)
        uv = (0.5 + 0.5 * on_face[..., :2] / on_face[..., 2:].clip(1e-9)).clip(0, 1)
        uv[..., 1] = (uv[..., 1] + face[:, None] % texture["images"]) / texture["images"]
        return uv
