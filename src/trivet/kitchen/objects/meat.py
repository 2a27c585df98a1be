"""Meat, fish and eggs."""

from __future__ import annotations

import numpy as np

from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.materials import paint, plastic
from trivet.kitchen.geometry.mesh import Mesh, merge
from trivet.kitchen.objects import palette
from trivet.kitchen.objects.category import category
from trivet.kitchen.objects.design import Design
from trivet.kitchen.objects.organic import along_x, bent, curved_solid, leaf, lying, pillow, warped
from trivet.kitchen.objects.skins import skin
from trivet.sim.pose import Array

_MEAT = "meat food graspable washable cookable microwavable fridgable freezable"
_FAT = (0.96, 0.88, 0.78)


def _cut(length: float, width: float, thickness: float, at: tuple[float, float, float]) -> Mesh:
    """A slice that is broad at -x and narrows toward +x."""

    def taper(points: Array) -> Array:
        return np.column_stack([points[:, 0], points[:, 1] * (1 - 0.45 * points[:, 0] / length), points[:, 2]])

    return bent(warped(pillow((length, width, thickness), at, 2.5, 0.22), taper), 0.16)


@category(0.14, _MEAT)
def steak(design: Design) -> None:
    length, thickness = design.vary(0.11), design.vary(0.022)
    flesh = skin("marbled", design.tint((0.68, 0.13, 0.14), (0.58, 0.12, 0.14)), (0.9, 0.62, 0.58), 0.1, 0.3)
    lean = design.show(_cut(length, 0.054, thickness, (0, 0.002, 0)), flesh)
    design.hull(lean, design.show(_cut(0.96 * length, 0.05, thickness - 0.002, (0, 0.008, 0.001)), paint(_FAT)))


@category(0.12, _MEAT)
def pork_chop(design: Design) -> None:
    length, thickness = design.vary(0.09), design.vary(0.019)
    flesh = skin("mottled", design.tint((0.93, 0.62, 0.58), (0.9, 0.55, 0.52)), 0.88, 0.06, 0.3)
    lean = design.show(_cut(length, 0.052, thickness, (0, 0.002, 0)), flesh)
    design.hull(lean, design.show(_cut(0.98 * length, 0.048, thickness - 0.002, (0, -0.004, 0.001)), paint(_FAT)))
    rib = [(-0.3 * length, 0.027, thickness / 2), (0.2 * length, 0.021, thickness / 2), (0.75 * length, 0.03, 0.008)]
    design.solid(shapes.tube(rib, (0.007, 0.006, 0.007), 6), paint(palette.CREAM))


@category(0.09, _MEAT)
def chicken_drumstick(design: Design) -> None:
    length = design.vary(0.082)
    outline = [(0, 0), (0.7, 0.08), (1, 0.32), (0.8, 0.6), (0.38, 0.88), (0, 1)]
    roast = skin("mottled", design.tint((0.82, 0.5, 0.2), (0.72, 0.38, 0.14), (0.88, 0.6, 0.3)), 0.7, 0.05, 0.3)
    design.solid(lying(outline, design.vary(0.046), length).scaled((1, 1, 0.85)), roast)
    knuckles = [shapes.ellipsoid([0.013] * 3, (length / 2 + 0.026, side * 0.005, 0), 8) for side in (1, -1)]
    bone = along_x(shapes.cylinder(0.0055, 0.04, (0, 0, length / 2 + 0.006), segments=8))
    design.solid(merge([bone, *knuckles]), paint(palette.CREAM))


@category(0.13, _MEAT)
def fish(design: Design) -> None:
    length, width = design.vary(0.135), design.vary(0.05)
    back = design.tint((0.42, 0.54, 0.64), (0.55, 0.6, 0.55), (0.85, 0.48, 0.42))
    outline = [(0, 0), (0.5, 0.07), (0.95, 0.3), (0.9, 0.55), (0.3, 0.93), (0, 1)]
    design.solid(lying(outline, width, length).scaled((1, 1, 0.5)), skin("woven", back, 1.45, 0.02, 0.6))
    fin = paint((back[0] * 0.6, back[1] * 0.6, back[2] * 0.6))
    tail = [leaf(0.038, 0.016).turned("z", turn).moved((0.43 * length, 0, 0)) for turn in (-0.55, 0.55)]
    fins = [leaf(0.04, 0.018).turned("z", side * 0.3).moved((-0.012, side * 0.4 * width, 0)) for side in (1, -1)]
    design.show(merge(tail + fins), fin)
    for size, lift, material in ((0.01, 0.0, paint(palette.WHITE)), (0.006, 0.0012, palette.BLACK)):
        for side in (1, -1):
            eye = (-0.38 * length, 0.003, side * (0.16 * width + lift))
            design.show(shapes.ellipsoid((size, size, 0.004), eye, 8), material)


@category(0.06, _MEAT)
def sausage(design: Design) -> None:
    outline = [(0, 0), (0.7, 0.035), (1, 0.14), (1, 0.5), (1, 0.86), (0.7, 0.965), (0, 1)]
    casing = skin("mottled", design.tint((0.7, 0.27, 0.16), (0.58, 0.27, 0.14), (0.8, 0.42, 0.28)), 0.8, 0.04, 0.4)
    curved_solid(design, lying(outline, design.vary(0.025), design.vary(0.115), 10), design.vary(0.22, 0.2), casing, 1)


@category(0.02, _MEAT)
def shrimp(design: Design) -> None:
    length, curl = design.vary(0.075), design.vary(0.022)
    outline = [(0, 0), (0.85, 0.05), (1, 0.22), (0.8, 0.6), (0.4, 0.94), (0, 1)]
    shell = skin("ringed", design.tint((0.98, 0.5, 0.3)), (1.0, 0.86, 0.76), 0.11, 0.4)
    curved_solid(design, lying(outline, 0.018, length, 8), curl, shell, 1)
    tail = merge([leaf(0.018, 0.008).turned("z", turn).moved((0.46 * length, 0, 0)) for turn in (-0.4, 0.4)])
    design.show(bent(tail, curl), paint((0.9, 0.3, 0.14)))


@category(0.09, "food graspable cookable microwavable fridgable")
def kebab_skewer(design: Design) -> None:
    length = design.vary(0.17, 0.06)
    design.solid(along_x(shapes.cylinder(0.002, length, segments=6)), paint(palette.TIMBERS[2]))
    grilled = skin("mottled", design.tint((0.55, 0.28, 0.13), (0.75, 0.48, 0.2)), 0.6, 0.03)
    between = [plastic(palette.RED), plastic(palette.GREEN), plastic(design.pick(palette.YELLOW, palette.PLUM))]
    pieces = []
    for index in range(7):
        chunk = shapes.box((0.009 if index % 2 else 0.022, 0.025, 0.023), (0.0165 * (index - 3), 0, 0), 0.004)
        turned = chunk.turned("x", design.rng.uniform(-0.15, 0.15))
        pieces.append(design.show(turned, between[index // 2] if index % 2 else grilled))
    design.hull(*pieces)


@category(0.058, "dairy food graspable washable cookable fridgable")
def egg(design: Design) -> None:
    outline = [(0, 0), (0.62, 0.09), (1, 0.42), (0.84, 0.72), (0.45, 0.94), (0, 1)]
    shell = paint(design.tint((0.88, 0.68, 0.5), (0.94, 0.92, 0.88), (0.8, 0.56, 0.38)))
    design.solid(lying(outline, design.vary(0.043, 0.04), design.vary(0.057, 0.04), 16, 13), shell)
