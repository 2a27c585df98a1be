"""Draws the sheet of object categories for the docs.

python tools/draw_objects.py docs/images/objects.jpg
python tools/draw_objects.py mugs.png mug cup     # every instance of these categories
"""

from __future__ import annotations

import argparse
import itertools
import math
from pathlib import Path

import mujoco
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trivet.kitchen import room
from trivet.kitchen.geometry import materials, shapes
from trivet.kitchen.geometry.mesh import unit
from trivet.kitchen.objects.catalogue import CATEGORIES, INSTANCES, make_object
from trivet.kitchen.objects.kitchen_object import KitchenObject
from trivet.kitchen.parts import Scene
from trivet.kitchen.sampling.style import numbered_style
from trivet.render.renderer import create_renderer

TILE = 140
"""Pixels along each side of an object's picture."""
_FIELD_OF_VIEW_DEG = 20
_TOWARD_CAMERA = unit(np.array([-0.45, -1.0, 0.85]))


def portrait(thing: KitchenObject) -> Image.Image:
    scene = Scene()
    room.add_lights(scene, numbered_style(0))
    scene.world.show(shapes.box((4, 4, 0.02), (0, 0, -0.01)), materials.paint((0.7, 0.82, 0.9)))
    thing.add_to(scene, "thing")
    centre = thing.bounds_m.mean(axis=0)
    reach = max(np.linalg.norm(mesh.vertices - centre, axis=1).max() for mesh, _ in thing.visuals)
    right = unit(np.cross((0, 0, 1), _TOWARD_CAMERA))
    scene.spec.worldbody.add_camera(
        name="view",
        pos=centre
        - (0, 0, 0.15 * reach)
        + _TOWARD_CAMERA * 1.25 * reach / math.tan(math.radians(_FIELD_OF_VIEW_DEG / 2)),
        xyaxes=[*right, *np.cross(_TOWARD_CAMERA, right)],
        fovy=_FIELD_OF_VIEW_DEG,
    )
    model = scene.finish().compile()
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return Image.fromarray(create_renderer("raster", model).render(data, "view", 2 * TILE, 2 * TILE).rgb).reduce(2)


def sheet(labelled: dict[str, KitchenObject], columns: int) -> Image.Image:
    image = Image.new("RGB", (columns * TILE, math.ceil(len(labelled) / columns) * TILE), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(13)
    for index, (label, thing) in enumerate(labelled.items()):
        top, left = (TILE * place for place in divmod(index, columns))
        image.paste(portrait(thing), (left, top))
        pen.rectangle((left, top, left + TILE, top + TILE), outline="white")
        pen.text((left + TILE / 2, top + TILE - 3), label, fill=(20, 20, 20), font=font, anchor="md")
    return image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("image", type=Path)
    parser.add_argument("categories", nargs="*")
    arguments = parser.parse_args()
    instances = [*itertools.chain(*INSTANCES.values())]
    chosen = {f"{name} {number}": make_object(name, number) for name in arguments.categories for number in instances}
    image = sheet(chosen, len(instances)) if chosen else sheet({name: make_object(name) for name in CATEGORIES}, 12)
    arguments.image.parent.mkdir(parents=True, exist_ok=True)
    image.save(arguments.image, quality=85)


if __name__ == "__main__":
    main()
