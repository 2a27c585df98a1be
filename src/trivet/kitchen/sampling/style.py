"""A kitchen's look: fronts, handles, worktops, floors, tiles and light."""

from __future__ import annotations

import functools
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from trivet.kitchen.geometry import materials
from trivet.kitchen.geometry.materials import Material, Rgb

Choice = TypeVar("Choice")

_LIGHT_PAINTS: Sequence[Rgb] = ((0.93, 0.93, 0.91), (0.92, 0.89, 0.81), (0.86, 0.87, 0.86), (0.87, 0.83, 0.76))
_COLOURED_PAINTS: Sequence[Rgb] = (
    (0.55, 0.64, 0.55),
    (0.22, 0.32, 0.47),
    (0.25, 0.41, 0.35),
    (0.3, 0.31, 0.34),
    (0.54, 0.64, 0.72),
    (0.68, 0.42, 0.33),
    (0.58, 0.57, 0.53),
)
_WOODS: Sequence[Rgb] = ((0.86, 0.7, 0.5), (0.76, 0.57, 0.37), (0.52, 0.36, 0.24), (0.66, 0.42, 0.27), (0.9, 0.8, 0.64))
_TILES: Sequence[Rgb] = (
    (0.95, 0.95, 0.93),
    (0.92, 0.9, 0.84),
    (0.56, 0.7, 0.68),
    (0.44, 0.56, 0.68),
    (0.72, 0.73, 0.73),
    (0.8, 0.58, 0.46),
    (0.33, 0.48, 0.41),
)
_WALLS: Sequence[Rgb] = (
    (0.96, 0.94, 0.9),
    (0.92, 0.93, 0.92),
    (0.95, 0.89, 0.78),
    (0.82, 0.88, 0.82),
    (0.83, 0.88, 0.93),
)
_ACCENTS: Sequence[Rgb] = (
    (0.72, 0.12, 0.11),
    (0.5, 0.72, 0.7),
    (0.93, 0.88, 0.74),
    (0.13, 0.13, 0.14),
    (0.22, 0.38, 0.62),
    (0.9, 0.68, 0.2),
)


def choose(rng: np.random.Generator, choices: Sequence[Choice]) -> Choice:
    """Unlike `rng.choice`, this leaves the choice as it is instead of making it an array."""
    return choices[int(rng.integers(len(choices)))]


@dataclass(frozen=True)
class Style:
    number: int
    lower_fronts: Material
    upper_fronts: Material
    front_shape: Literal["slab", "shaker", "raised"]
    handle_shape: Literal["bar", "bow", "knob"]
    hardware: Material
    worktop: Material
    backsplash: Material
    wall: Material
    floor: Material
    timber: Material
    appliance: Material
    """Of large appliances."""
    accent: Material
    """Of small ones."""
    warmth: float
    """From -1 for cool daylight to 1 for warm lamps."""
    brightness: float

    def generator(self, subject: str) -> np.random.Generator:
        """For the sizes and details of one kind of fixture, which are the same wherever this style is used."""
        return np.random.default_rng([self.number, zlib.crc32(subject.encode())])


@functools.cache
def numbered_style(number: int) -> Style:
    rng = np.random.default_rng([number, zlib.crc32(b"style")])
    grain = int(rng.integers(4))
    timber = materials.wood(choose(rng, _WOODS), grain)
    light, coloured = (materials.paint(choose(rng, paints)) for paints in (_LIGHT_PAINTS, _COLOURED_PAINTS))
    lower, upper = choose(
        rng, [(light, light), (coloured, light), (coloured, coloured), (timber, timber), (timber, light)]
    )
    stones = [
        materials.marble((0.97, 0.96, 0.95), grain),
        materials.marble((0.93, 0.87, 0.78), grain),
        materials.granite(choose(rng, [(0.27, 0.27, 0.29), (0.85, 0.8, 0.73), (0.62, 0.62, 0.63)]), grain),
        materials.concrete(choose(rng, [(0.66, 0.66, 0.65), (0.97, 0.96, 0.94), (0.3, 0.31, 0.33)]), grain),
    ]
    worktop = choose(rng, stones if lower is timber else [*stones, timber])
    floors = [
        materials.planks(choose(rng, _WOODS), grain),
        materials.planks(choose(rng, [(0.72, 0.68, 0.62), (0.8, 0.66, 0.5)]), grain),
        materials.tiles(choose(rng, [(0.8, 0.78, 0.73), (0.45, 0.46, 0.48), (0.72, 0.48, 0.36)]), (0.55,) * 3, 0.4),
    ]
    grout = choose(rng, [(0.9, 0.9, 0.88), (0.68, 0.68, 0.66)])
    brick = rng.random() < 0.6
    metals = [materials.STEEL, materials.STEEL, (0.82, 0.66, 0.34), (0.14, 0.14, 0.15)]
    return Style(
        number=number,
        lower_fronts=lower,
        upper_fronts=upper,
        front_shape=choose(rng, ("slab", "shaker", "shaker", "raised")),
        handle_shape=choose(rng, ("bar", "bar", "bow", "knob")),
        hardware=Material(choose(rng, metals), specular=0.8, shininess=0.5),
        worktop=worktop,
        backsplash=materials.tiles(choose(rng, _TILES), grout, 0.18 if brick else 0.12, brick=brick, seed=grain),
        wall=materials.paint(choose(rng, _WALLS)),
        floor=choose(rng, floors),
        timber=timber,
        appliance=choose(
            rng,
            [materials.metal(), materials.metal(), materials.metal((0.36, 0.36, 0.38)), materials.plastic((0.92,) * 3)],
        ),
        accent=materials.plastic(choose(rng, _ACCENTS)),
        warmth=float(rng.uniform(-1, 1)),
        brightness=float(rng.uniform(0.96, 1.04)),
    )
