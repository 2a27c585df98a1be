"""Draws each perturbation at its level. A size is exact, and only its direction is random."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from trivet.contract.perturbations import Factor, Perturbations

_SHARES = np.repeat([1, 0.75, 0.5, 0.25, 0.1], 24).tolist()
"""Of a move's size, in each try at finding room for it. Only a thing that is hemmed in gets past the first."""


class Move(NamedTuple):
    """Along the floor, and about the upright."""

    offset_m: list[float]
    turn_rad: float


class StartChange(NamedTuple):
    base: Move
    arm_rad: list[float]


def draw_looks(perturbations: Perturbations, scene_cameras: Sequence[str], wrist_camera: str) -> dict[str, Any]:
    """The changes of lights and cameras, for `change_looks`. The cameras' names are those in the model."""
    looks: dict[str, Any] = {"light": None, "cameras": {}}
    if Factor.LIGHT in perturbations:
        looks["light"] = _draw_light(perturbations)
        perturbations.note(Factor.LIGHT, looks["light"])
    for factor, names in ((Factor.CAMERA, scene_cameras), (Factor.WRIST_CAMERA, [wrist_camera])):
        if factor in perturbations:
            moves = {name: _draw_camera_move(perturbations, factor, number) for number, name in enumerate(names)}
            looks["cameras"] |= moves
            perturbations.note(factor, moves)
    return looks


def draw_dynamics(perturbations: Perturbations, attempt: int) -> dict[str, float]:
    """The factors of `mass` and of `friction`."""
    rng = perturbations.generator(Factor.DYNAMICS, attempt)
    gains = {name: gain ** _sign(rng) for name, gain in perturbations.size(Factor.DYNAMICS).items()}
    perturbations.note(Factor.DYNAMICS, gains)
    return gains


def object_moves(perturbations: Perturbations, name: str, attempt: int) -> Iterator[Move]:
    """For one object. Take the first for which there is room."""
    rng, size = perturbations.generator(Factor.OBJECT_POSE, name, attempt), perturbations.size(Factor.OBJECT_POSE)
    return (_draw_move(rng, size, share) for share in _SHARES)


def start_changes(perturbations: Perturbations, attempt: int = 0) -> Iterator[StartChange]:
    """Take the first with which the robot touches nothing."""
    rng, size = perturbations.generator(Factor.ROBOT_START, attempt), perturbations.size(Factor.ROBOT_START)
    for share in _SHARES:
        yield StartChange(_draw_move(rng, size, share), (share * size["arm_radians"] * _direction(rng, 7)).tolist())


def _draw_light(perturbations: Perturbations) -> dict[str, Any]:
    rng, size = perturbations.generator(Factor.LIGHT), perturbations.size(Factor.LIGHT)
    tint = 1 + size["tint"] * np.cos(rng.uniform(0, math.tau) + np.arange(3) * math.tau / 3)
    return {
        "gain_rgb": (size["gain"] ** _sign(rng) * tint).round(6).tolist(),
        "turn_rad": math.radians(size["degrees"]) * _sign(rng),
    }


def _draw_camera_move(perturbations: Perturbations, factor: Factor, number: int) -> dict[str, list[float]]:
    """In the camera's own axes: x right, y up and z back."""
    rng, size = perturbations.generator(factor, number), perturbations.size(factor)
    way = _direction(rng, 3)
    if factor is Factor.WRIST_CAMERA:  # The hand is just below it, and its mount just behind.
        way[1:] = abs(way[1]), -abs(way[2])
    return {"offset_m": (size["metres"] * way).tolist(), "turn_rad": (size["radians"] * _direction(rng, 3)).tolist()}


def _draw_move(rng: np.random.Generator, size: dict[str, float], share: float) -> Move:
    # There is often room to turn where there is none to slide, so the turn is the last to shrink.
    turn_rad = math.radians(size["degrees"]) * min(2 * share, 1) * _sign(rng)
    return Move((share * size["metres"] * _direction(rng, 2)).tolist(), turn_rad)


def _direction(rng: np.random.Generator, dimensions: int) -> np.ndarray:
    vector = rng.normal(size=dimensions)
    return vector / math.hypot(*vector)


def _sign(rng: np.random.Generator) -> int:
    return 1 if rng.random() < 0.5 else -1
