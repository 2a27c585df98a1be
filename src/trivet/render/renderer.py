"""What every renderer offers, and how to get one by name."""

from __future__ import annotations

import importlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from trivet.contract.errors import unknown_name

if TYPE_CHECKING:
    import mujoco
    import numpy as np
    from numpy.typing import NDArray

# Each is imported on first use, so that none needs the libraries of another.
_CLASSES = {
    "raster": ("trivet.render.raster.renderer", "RasterRenderer"),
    "gl": ("trivet.render.gl", "GlRenderer"),
    "pathtrace": ("trivet.render.pathtrace.renderer", "PathTracer"),
}
RENDERERS = tuple(_CLASSES)


@dataclass(frozen=True)
class Image:
    """One camera's view. Row 0 is the top. The arrays belong to the caller."""

    rgb: NDArray[np.uint8]
    """Height x width x 3."""
    depth: NDArray[np.float32] | None = None
    """Metres along the optical axis to the nearest geom, transparent or not; infinity where there is none."""
    segmentation: NDArray[np.int32] | None = None
    """That geom's id, or -1."""


class Renderer(Protocol):
    """Draws geom groups 0 to 2 of one model. It is used from one thread."""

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
        """Draws the poses in `data` and the model's colours, sizes and lights as they stand. Changes nothing."""

    def render_all(
        self, data: mujoco.MjData, cameras: Sequence[str], height: int, width: int, with_depth: Collection[str] = ()
    ) -> list[Image]:
        """As `render` for each of the cameras, which a renderer may draw at the same time."""
        return [self.render(data, camera, height, width, depth=camera in with_depth) for camera in cameras]

    def close(self) -> None:
        """Frees what the renderer holds. Closing twice is harmless."""


def create_renderer(name: str, model: mujoco.MjModel) -> Renderer:
    """The renderer of that name for `model`. Raises as `check_renderer` does."""
    return _renderer_class(name)(model)


def check_renderer(name: str) -> None:
    """Raises a `UsageError` that names the fix if this renderer cannot run on this machine."""
    if name != "raster":
        _renderer_class(name).check()


def _renderer_class(name: str) -> Any:
    if name not in _CLASSES:
        raise unknown_name("renderer", name, RENDERERS)
    module, attribute = _CLASSES[name]
    return getattr(importlib.import_module(module), attribute)
