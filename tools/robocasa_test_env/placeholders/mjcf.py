"""The few MJCF shapes that placeholders are made of. Sizes are half-extents in metres, and -y is a fixture's front."""

from __future__ import annotations

import xml.etree.ElementTree as ET
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

Vector = Sequence[float]
ORIGIN = (0.0, 0.0, 0.0)
X, Y, Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)
RIGHT_ANGLE = 1.57


class Size(NamedTuple):
    x: float
    y: float
    z: float


def add(parent: ET.Element, tag: str, **attributes: Any) -> ET.Element:
    def text(value: Any) -> str:
        return " ".join(f"{each:.5g}" for each in value) if isinstance(value, tuple | list) else str(value)

    return ET.SubElement(parent, tag, {name: text(value) for name, value in attributes.items()})


class Body:
    def __init__(self, element: ET.Element) -> None:
        self.element = element

    def box(self, name: str, size: Vector, at: Vector = ORIGIN) -> None:
        """RoboCasa collides geom group 0 and draws group 1."""
        add(self.element, "geom", name=name, type="box", size=size, pos=at, group=0, density=100)
        self._ghost(f"{name}_visual", size, at, material="mat")

    def region(self, name: str, size: Vector, at: Vector = ORIGIN) -> None:
        """An invisible box from which RoboCasa reads a model's bounds, or where objects may go."""
        self._ghost(f"reg_{name}", size, at, rgba=(0, 1, 0, 0))

    def site(self, name: str, at: Vector = ORIGIN, radius: float = 0.01, half_height: float = 0.01) -> None:
        """Invisible until RoboCasa shows it as water, coffee or a flame."""
        add(self.element, "site", name=name, type="cylinder", pos=at, size=(radius, half_height), rgba=(0.3, 0.5, 1, 0))

    def hollow(self, size: Size, opening: Literal["front", "top"], thickness: float = 0.01) -> None:
        sides = {"left": (0, -1), "right": (0, 1), "front": (1, -1), "back": (1, 1), "bottom": (2, -1), "top": (2, 1)}
        del sides[opening]
        for side, (axis, sign) in sides.items():
            wall, at = list(size), list(ORIGIN)
            wall[axis], at[axis] = thickness, sign * (size[axis] - thickness)
            self.box(f"wall_{side}", wall, at)

    def hinged(self, name: str, at: Vector, axis: Vector, limits: Vector, joint: str | None = None) -> Body:
        return self._jointed(name, at, name=joint or f"{name}_joint", type="hinge", axis=axis, range=limits)

    def sliding(self, name: str, at: Vector, axis: Vector, travel: float) -> Body:
        return self._jointed(name, at, name=f"{name}_joint", type="slide", axis=axis, range=(0, travel))

    def _jointed(self, body_name: str, at: Vector, **joint: Any) -> Body:
        element = add(self.element, "body", name=body_name, pos=at)
        add(element, "joint", damping=1, armature=0.01, frictionloss=1, **joint)
        return Body(element)

    def _ghost(self, name: str, size: Vector, at: Vector, **look: Any) -> None:
        add(self.element, "geom", name=name, type="box", size=size, pos=at, group=1, contype=0, conaffinity=0, **look)


class Model:
    """robosuite expects a body called `object` inside an unnamed one, which also holds the anchor for a lid."""

    def __init__(self, size: Size, rgb: Vector | None) -> None:
        """Without a colour, it has a texture for RoboCasa to replace."""
        self.root = ET.Element("mujoco", model="placeholder")
        assets = add(self.root, "asset")
        if rgb is None:
            add(assets, "texture", name="tex", type="cube", file="unused.png")
            add(assets, "material", name="mat", texture="tex")
        else:
            add(assets, "material", name="mat", rgba=(*rgb, 1))
        self.size = size
        self.frame = Body(add(add(self.root, "worldbody"), "body"))
        self.body = Body(add(self.frame.element, "body", name="object"))

    def text(self) -> str:
        ET.indent(self.root)
        return ET.tostring(self.root, encoding="unicode")
