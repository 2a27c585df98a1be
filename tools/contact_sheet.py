"""Draws 24 different `pretrain` kitchens with the raster renderer: `python tools/contact_sheet.py [FILE]`."""

from __future__ import annotations

import sys
from pathlib import Path

import mujoco
import numpy as np
from PIL import Image

from trivet.kitchen.kitchen import Kitchen
from trivet.kitchen.parts import Scene
from trivet.kitchen.sampling.furnishing import Furnishing
from trivet.kitchen.sampling.layout import NUMBERS, Layout, numbered_layout
from trivet.kitchen.sampling.style import numbered_style
from trivet.render.renderer import create_renderer
from trivet.sim.pose import Pose

SHEET = Path(__file__).parents[1] / "docs" / "images" / "kitchens.jpg"
ROWS, COLUMNS = 6, 4
HEIGHT, WIDTH, GAP = 330, 500, 6
OVERSAMPLING = 3


def viewpoint(layout: Layout) -> Pose:
    """From standing height, across the room toward its units."""
    width, depth, walls = layout.width_m, layout.depth_m, {run.wall for run in layout.runs}
    if layout.shape == "galley":
        eye, target = (layout.dining.x_m - 0.9, 0.4 * depth, 1.6), (1.2, 0.75 * depth, 1.15)
    elif layout.shape in ("one_wall", "island"):
        # From the far corner, so that the dining counter and its stools show too.
        eye, target = (min(layout.dining.x_m + 2.6, width - 0.15), 0.1, 1.7), (layout.dining.x_m - 1.1, depth, 0.85)
        if "east" in walls:
            eye, target = (max(layout.dining.x_m - 2.6, 0.15), 0.1, 1.7), (layout.dining.x_m + 1.3, depth, 0.85)
    else:
        eye, target = (min(0.72 * width, 4.4), depth - 3.4, 1.6), (min(0.3 * width, 1.7), depth, 1.15)
        if "west" not in walls or ("east" in walls and layout.number % 2):
            eye, target = (width - eye[0], *eye[1:]), (width - target[0], *target[1:])
    return Pose.from_axes(eye, (0, 0, 1), np.subtract(eye, target))


def draw_kitchen(number: int) -> Image.Image:
    kitchen = Kitchen(numbered_layout(number), numbered_style(number), Scene())
    Furnishing(kitchen).fill(np.random.default_rng(number))
    view = viewpoint(kitchen.layout)
    kitchen.scene.spec.worldbody.add_camera(name="visitor", pos=view.position, quat=view.quat_wxyz, fovy=51)
    model = kitchen.scene.finish().compile()
    for fixture in kitchen.fixtures:
        for name in fixture.effects:
            model.geom(name).rgba[3] = 0
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_camlight(model, data)
    rgb = create_renderer("raster", model).render(data, "visitor", OVERSAMPLING * HEIGHT, OVERSAMPLING * WIDTH).rgb
    return Image.fromarray(rgb).resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)


def main(path: Path) -> None:
    sheet = Image.new("RGB", (COLUMNS * (WIDTH + GAP) - GAP, ROWS * (HEIGHT + GAP) - GAP), "white")
    for index, number in enumerate(NUMBERS["pretrain"][: ROWS * COLUMNS]):
        row, column = divmod(index, COLUMNS)
        sheet.paste(draw_kitchen(number), (column * (WIDTH + GAP), row * (HEIGHT + GAP)))
    path.parent.mkdir(parents=True, exist_ok=True)
    sheet.save(path, quality=78, optimize=True, progressive=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SHEET)
