"""Traces a frame, denoises it and exposes it."""

from __future__ import annotations

import importlib
import math
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.contract.errors import missing_extra
from trivet.render.lens import Lens
from trivet.render.pathtrace.emitters import emitters_of
from trivet.render.pathtrace.meshes import MeshMaker
from trivet.render.raster.instances import TRANSPARENT
from trivet.render.raster.renderer import RasterRenderer
from trivet.render.renderer import Image, Renderer
from trivet.render.srgb import encoded, linear

SAMPLES = 64

_BOUNCES = 6
# Mitsuba's LLVM variants are left out: with some system LLVM libraries they abort the process.
_VARIANTS = ("cuda_ad_rgb", "scalar_rgb")


class PathTracer(Renderer):
    """Depth, segmentation and the sky come from `raster`, which draws the same triangles."""

    @staticmethod
    def check() -> None:
        try:
            for library in ("mitsuba", "pyoidn"):
                importlib.import_module(library)
        except ImportError as error:
            raise missing_extra("The pathtrace renderer", "pathtrace") from error

    def __init__(self, model: mujoco.MjModel) -> None:
        self.check()
        self._raster = RasterRenderer(model)
        self._meshes = MeshMaker(self._raster.scene)

    def render(
        self,
        data: mujoco.MjData,
        camera: str,
        height: int,
        width: int,
        *,
        depth: bool = False,
        segmentation: bool = False,
    ) -> Image:
        plain = self._raster.render(data, camera, height, width, depth=True, segmentation=True)
        assert plain.depth is not None
        rgb, covered = plain.rgb, np.isfinite(plain.depth)
        if covered.any():
            radiance = self._trace(data, camera, height, width, float(np.median(plain.depth[covered])))
            rgb[covered] = _exposed(_denoised(radiance, guide=rgb)[covered], like=rgb[covered])
        return Image(rgb, plain.depth if depth else None, plain.segmentation if segmentation else None)

    def close(self) -> None:
        self._raster.close()

    def _trace(self, data: mujoco.MjData, camera: str, height: int, width: int, subject_m: float) -> NDArray[Any]:
        import mitsuba

        mitsuba.set_variant(*_VARIANTS)
        scene = self._raster.scene
        view = scene.view(data, camera, height, width, cull=False)
        geoms = view.instances[view.instances["geom"] >= 0]
        description = {"type": "scene"} | {f"geom_{one['geom']}": self._meshes.make(one, view.lens) for one in geoms}
        centre = view.eye_from_world @ (*scene.model.stat.center, 1)
        lamps = emitters_of(view, mitsuba.load_dict(description, optimize=False), centre, subject_m)
        description |= {f"light_{index}": lamp for index, lamp in enumerate(lamps)}
        description["sensor"] = _sensor(view.lens)
        description["integrator"] = {
            # Only the slower of the two lets lamps shine through glass.
            "type": "volpath" if TRANSPARENT in geoms["layer"] else "path",
            "max_depth": _BOUNCES,
            # Left to itself, Mitsuba would choose by the number of cores, and the noise would differ with it.
            "block_size": 32,
        }
        radiance = mitsuba.render(mitsuba.load_dict(description, optimize=False), spp=SAMPLES)
        return np.nan_to_num(np.array(radiance))


def _sensor(lens: Lens) -> dict[str, Any]:
    """At the origin of eye coordinates. Mitsuba's cameras have x to the left and y up."""
    import mitsuba

    film = {"type": "hdrfilm", "height": lens.height, "width": lens.width, "rfilter": {"type": "box"}}
    sensor = {"film": film, "near_clip": lens.near, "far_clip": lens.far}
    upright = mitsuba.ScalarTransform4f().rotate([0, 0, 1], 180)
    if lens.orthographic:
        half_width_m = lens.width / 2 / lens.focal_y
        return sensor | {"type": "orthographic", "to_world": upright.scale([half_width_m, half_width_m, 1])}
    return sensor | {
        "type": "perspective",
        "to_world": upright,
        "fov_axis": "y",
        "fov": math.degrees(2 * math.atan(lens.height / 2 / lens.focal_y)),
        "principal_point_offset_x": 0.5 - lens.centre_x / lens.width,
        "principal_point_offset_y": 0.5 - lens.centre_y / lens.height,
    }


def _denoised(radiance: NDArray[Any], guide: NDArray[np.uint8]) -> NDArray[Any]:
    """The raster image stands in for albedo. Mitsuba's own takes time for every shape at every sample."""
    import mitsuba
    import pyoidn

    albedo = linear(guide / 255).astype(np.float32)
    if mitsuba.variant() == "scalar_rgb":
        return pyoidn.denoise(radiance, albedo=albedo, hdr=True)
    height, width, _ = radiance.shape
    denoiser: Any = mitsuba.OptixDenoiser(mitsuba.ScalarVector2u(width, height), albedo=True)
    return np.array(denoiser(mitsuba.TensorXf(radiance), mitsuba.TensorXf(albedo)))


def _exposed(radiance: NDArray[Any], like: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """MuJoCo's lights have no physical unit. So the frame is made as bright, on average, as `raster` draws it."""
    radiance, gain = radiance.clip(0), linear(like / 255).mean() / max(radiance.mean(), 1e-9)
    for _ in range(4):
        gain *= (like.mean() / 255 / max(encoded(gain * radiance).mean(), 1e-9)) ** 2.2
    return np.rint(255 * encoded(gain * radiance)).astype(np.uint8)
