"""Block capitals for labels, as flat meshes."""

from __future__ import annotations

import math
import re

import numpy as np

from trivet.kitchen.geometry.mesh import Mesh, merge
from trivet.kitchen.objects.organic import bent

_GLYPHS = {
    "A": "010 101 111 101 101",
    "B": "110 101 110 101 110",
    "C": "011 100 100 100 011",
    "E": "111 100 110 100 111",
    "G": "0111 1000 1011 1001 0111",
    "I": "1 1 1 1 1",
    "J": "001 001 001 101 010",
    "K": "101 101 110 101 101",
    "L": "100 100 100 100 111",
    "M": "10001 11011 10101 10001 10001",
    "N": "1001 1101 1011 1001 1001",
    "O": "0110 1001 1001 1001 0110",
    "P": "110 101 110 100 100",
    "R": "110 101 110 101 101",
    "S": "011 100 010 001 110",
    "T": "111 010 010 010 010",
    "U": "101 101 101 101 111",
    "Y": "101 101 010 010 010",
}
_CORNERS = np.array([(0, 0, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1)])


def word(text: str, width: float, height: float) -> Mesh:
    """Upright, facing -y, and centred on the origin."""
    rows = ["0".join(row) for row in zip(*(_GLYPHS[letter].split() for letter in text), strict=True)]
    strokes = np.array(
        [
            _CORNERS * (len(run[0]), 1, 1) + (run.start() - len(row) / 2, 0, 1.5 - line)
            for line, row in enumerate(rows)
            for run in re.finditer("1+", row)
        ]
    )
    faces = 4 * np.arange(len(strokes))[:, None, None] + np.array([(0, 1, 2), (0, 2, 3)])
    return Mesh.from_faces(strokes.reshape(-1, 3) * (width / len(rows[0]), 1, height / 5), faces.reshape(-1, 3))


def on_both_faces(mesh: Mesh, depth: float, z: float) -> Mesh:
    """Printed on the front and back of a box of this depth."""
    front = mesh.moved((0, -depth / 2 - 0.0006, z))
    return merge([front, front.turned("z", math.pi)])


def round_the_side(mesh: Mesh, radius: float, z: float) -> Mesh:
    """Printed on the front and back of a cylinder, over any band."""
    return on_both_faces(bent(mesh, radius + 0.001), 2 * radius + 0.001, z)
