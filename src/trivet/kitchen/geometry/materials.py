"""What surfaces look like."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from trivet.kitchen.geometry import textures

Rgb = tuple[float, float, float]
WHITE: Rgb = (1.0, 1.0, 1.0)
STEEL: Rgb = (0.77, 0.775, 0.78)


@dataclass(frozen=True)
class Texture:
    """`pattern(*arguments)` gives the pixels, which repeat every `size_m`."""

    pattern: Callable[..., textures.Pixels]
    arguments: tuple[Hashable, ...]
    size_m: float


@dataclass(frozen=True)
class Material:
    """Equal materials are shared within a scene."""

    rgb: Rgb
    specular: float = 0.1
    shininess: float = 0.2
    alpha: float = 1.0
    emission: float = 0.0
    texture: Texture | None = None


def paint(rgb: Rgb) -> Material:
    return Material(rgb, specular=0.05)


def plastic(rgb: Rgb) -> Material:
    return Material(rgb, specular=0.35, shininess=0.45)


def ceramic(rgb: Rgb) -> Material:
    return Material(rgb, specular=0.5, shininess=0.8)


def glass(rgb: Rgb = (0.8, 0.9, 0.94), alpha: float = 0.35) -> Material:
    return Material(rgb, specular=0.9, shininess=0.9, alpha=alpha)


def glow(rgb: Rgb, alpha: float = 1.0) -> Material:
    return Material(rgb, specular=0.0, alpha=alpha, emission=1.0)


def metal(rgb: Rgb = STEEL, seed: int = 0) -> Material:
    return Material(rgb, specular=0.7, shininess=0.35, texture=Texture(textures.brushed, (seed,), 0.6))


def wood(rgb: Rgb, seed: int = 0, size_m: float = 0.6) -> Material:
    return Material(rgb, specular=0.12, texture=Texture(textures.wood, (seed,), size_m))


def planks(rgb: Rgb, seed: int = 0) -> Material:
    return Material(rgb, specular=0.1, texture=Texture(textures.planks, (seed, 8), 1.2))


def marble(rgb: Rgb, seed: int = 0) -> Material:
    return Material(rgb, specular=0.2, shininess=0.7, texture=Texture(textures.marble, (seed,), 0.9))


def granite(rgb: Rgb, seed: int = 0) -> Material:
    return Material(rgb, specular=0.2, shininess=0.7, texture=Texture(textures.granite, (seed,), 0.45))


def concrete(rgb: Rgb, seed: int = 0) -> Material:
    return Material(rgb, specular=0.05, texture=Texture(textures.concrete, (seed,), 0.9))


def tiles(rgb: Rgb, grout_rgb: Rgb, width_m: float, *, brick: bool = False, seed: int = 0) -> Material:
    """Square tiles, or bricks of half their width in staggered rows."""
    arguments = (seed, 8 if brick else 4, 4, brick, rgb, grout_rgb)
    return Material(WHITE, specular=0.2, shininess=0.7, texture=Texture(textures.tiles, arguments, 4 * width_m))


def woven(rgb: Rgb) -> Material:
    return Material(rgb, specular=0.0, texture=Texture(textures.weave, (0,), 0.6))


def daylight() -> Material:
    return Material(WHITE, specular=0.0, emission=1.0, texture=Texture(textures.garden, (0,), 1.0))


SHADOW = Material((0.04, 0.03, 0.02), specular=0.0, alpha=0.36, texture=Texture(textures.fade, (), 1.0))
BLACK_PLASTIC = plastic((0.1, 0.1, 0.11))
DARK_GLASS = Material((0.07, 0.08, 0.1), specular=0.8, shininess=0.85)
CHROME = Material((0.78, 0.79, 0.81), specular=0.9, shininess=0.6)
