"""What is done to the particles. Each trial can run in a process of its own."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import warp as wp
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import curve_fit
from scipy.special import jnp_zeros

from trivet.fallow.audits.fluid.motions import WATER_KG, Motion, Poured
from trivet.fallow.audits.fluid.particles import DENSITY, GRAVITY, Particles
from trivet.fallow.contract import STEP_SECONDS
from trivet.fallow.tasks.pour import JUG, RECEIVER
from trivet.sim.pose import Array, Pose, rotation_about

_LEAN_RAD, _SLOSH_SECONDS, _SAMPLE_SECONDS = math.radians(8), 0.9, 0.01
wp.config.log_level = wp.LOG_WARNING


class Sloshing(NamedTuple):
    """Of the water in a jug that stands still."""

    depth_mm: float
    slosh_hz: float


class ParticlePour(NamedTuple):
    poured: Poured
    positions: list[NDArray[np.float32]]
    """Of the particles, on each step."""


def upright_in_closed_form() -> Sloshing:
    """The first mode of a cylinder of ideal liquid has the wave number at which the Bessel function J1 first peaks."""
    radius_m = JUG.cavity.radius_m
    depth_m, wave_number = WATER_KG / (DENSITY * math.pi * radius_m**2), jnp_zeros(1, 1)[0] / radius_m
    return Sloshing(1000 * depth_m, math.sqrt(GRAVITY * wave_number * math.tanh(wave_number * depth_m)) / math.tau)


def slosh(spacing_m: float) -> Sloshing:
    """The water settles under gravity that leans, and swings once that is set straight."""
    water = Particles([JUG.cavity], [Pose.at((0, 0, 0))], WATER_KG, spacing_m)
    water.settle(rotation_about((0, _LEAN_RAD, 0)) @ (0, 0, -GRAVITY))
    times, centres = np.arange(0, _SLOSH_SECONDS, _SAMPLE_SECONDS), []
    for _ in times:
        centres.append(water.positions.mean(axis=0, dtype=np.float64))
        water.advance(_SAMPLE_SECONDS, water.poses)
    across_m, _, height_m = np.transpose(centres)

    def swing(seconds: Array, size: float, hz: float, decay: float, phase: float, rest: float) -> Array:
        return size * np.exp(-decay * seconds) * np.cos(math.tau * hz * seconds + phase) + rest

    strongest_hz = np.fft.rfftfreq(1024, _SAMPLE_SECONDS)[
        np.abs(np.fft.rfft(across_m - across_m.mean(), 1024)).argmax()
    ]
    fitted, _ = curve_fit(swing, times, across_m, (across_m[0], strongest_hz, 1, 0, 0), maxfev=10_000)
    return Sloshing(2000 * (height_m[len(times) // 2 :].mean() - JUG.cavity.floor_m), fitted[1])


def pour(motion: Motion, spacing_m: float) -> ParticlePour:
    water = Particles([JUG.cavity, RECEIVER.cavity], [motion.jug[0], motion.receiver], motion.water_kg, spacing_m)
    water.settle()
    rows, positions = [], []
    for pose in motion.jug:
        water.advance(STEP_SECONDS, [pose, motion.receiver])
        water.drop_all_below(motion.receiver.position[2])
        rows.append((water.kg_in(0), water.kg_in(1)))
        positions.append(water.positions)
    return ParticlePour(Poured(*1000 * np.transpose(rows)), positions)


def at_no_size(spacings: Sequence[float], results: ArrayLike) -> Array:
    """Where a straight line through the results meets a spacing of zero."""
    return np.polyfit(spacings, np.asarray(results, np.float64), 1)[1]
