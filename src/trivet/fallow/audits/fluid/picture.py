"""The particle audit's picture."""

from __future__ import annotations

import io
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trivet.fallow.audits.fluid.motions import HELD_DEG, Motion, Poured
from trivet.fallow.audits.fluid.trials import ParticlePour, at_no_size
from trivet.fallow.contract import STEP_SECONDS
from trivet.fallow.physics.liquid import TiltedCavity
from trivet.fallow.physics.vessel import WATER_DENSITY
from trivet.fallow.tasks.pour import JUG, RECEIVER
from trivet.sim.pose import Array

_WATER, _MODEL = "#1f6fb2", "#d1491e"


def draw(
    experts: Motion,
    modelled: tuple[Poured, Poured],
    tipped: Mapping[float, ParticlePour],
    poured: Mapping[float, ParticlePour],
) -> bytes:
    """As a PNG. The particles' results are by their spacing in millimetres."""
    figure = Figure(figsize=(12, 4), layout="constrained")
    side, left, delivered = figure.subplots(1, 3)
    _draw_moment(side, experts, modelled[1], poured[min(poured)])
    side.set_title(f"The expert's pour, with {min(poured):g} mm particles")
    _draw_curves(left, modelled[0].in_jug, {mm: each.poured.in_jug for mm, each in tipped.items()})
    left.set(title=f"Tipped and held at {', '.join(f'{each}°' for each in HELD_DEG)}", ylabel="In the jug, g")
    _draw_curves(delivered, modelled[1].delivered, {mm: each.poured.delivered for mm, each in poured.items()})
    delivered.set(title="Along the expert's motion", ylabel="In the crock, g")
    delivered.legend(frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()


def _draw_curves(axes: Axes, modelled_g: Array, by_size: Mapping[float, Array]) -> None:
    seconds = STEP_SECONDS * np.arange(len(modelled_g))
    for mm, grams in by_size.items():
        axes.plot(
            seconds, grams, color=_WATER, alpha=0.55 * (min(by_size) / mm) ** 1.5, label=f"Particles of {mm:g} mm"
        )
    axes.plot(seconds, at_no_size(list(by_size), list(by_size.values())), color=_WATER, label="Extrapolated to 0 mm")
    axes.plot(seconds, modelled_g, color=_MODEL, linestyle="--", label="The pouring model")
    axes.set_xlabel("Seconds")
    axes.spines[["top", "right"]].set_visible(False)


def _draw_moment(axes: Axes, motion: Motion, modelled: Poured, played: ParticlePour) -> None:
    """From the side, when half has been delivered. The dashed line is the pouring model's surface."""
    step = int(np.argmax(modelled.delivered >= modelled.delivered[-1] / 2))
    jug, tilted = motion.jug[step], TiltedCavity(JUG.cavity, motion.jug[step].rotation[2])
    forward = jug.rotation @ tilted.outward

    def seen(points: Array) -> Array:
        return 1000 * np.array([forward, (0, 0, 1)]) @ (points - motion.receiver.position).T

    across_mm, up_mm = seen(played.positions[step].astype(np.float64))
    axes.scatter(across_mm, up_mm, s=3, color=_WATER, alpha=0.25, linewidths=0)
    sections = (
        (jug, JUG.cavity, tilted.downhill),
        (motion.receiver, RECEIVER.cavity, forward @ motion.receiver.rotation),
    )
    for pose, cavity, across in sections:
        corners = [(-1, cavity.rim_m), (-1, cavity.floor_m), (1, cavity.floor_m), (1, cavity.rim_m)]
        outline = [side * cavity.radius_m * across + (0, 0, z) for side, z in corners]
        axes.plot(*seen(pose.apply(outline)), color="0.2")
    head_m = tilted.level_m(modelled.in_jug[step] / 1000 / WATER_DENSITY) - tilted.lip_level_m
    above_lip = jug.apply(tilted.lip_m) + np.array([0, 0, head_m])
    axes.plot(*seen(np.array([above_lip, above_lip - 0.14 * forward])), color=_MODEL, linestyle="--")
    axes.set(aspect="equal", xlabel="mm", ylabel="mm")
    axes.spines[["top", "right"]].set_visible(False)
