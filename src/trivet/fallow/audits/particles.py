"""The particle audit: the same jug is poured by the pouring model and by a particle fluid, and the two must agree.

Particles stand off a wall by part of their width, and so find a lip too high. That error is in proportion to their
size, so each trial is run at three sizes and compared where a straight line through the results meets zero.
"""

from __future__ import annotations

import multiprocessing
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from trivet.fallow.audits.checks import AuditCheck, AuditReport, near
from trivet.fallow.audits.fluid import motions, trials
from trivet.fallow.audits.fluid.motions import Motion, Poured
from trivet.fallow.audits.fluid.picture import draw
from trivet.fallow.tasks.pour import JUG
from trivet.kitchen.objects.cavity import Cavity

SPACINGS_MM = (8.0, 6.0, 4.0)
CLOSED_FORM_TOLERANCE = 0.03
MASS_TOLERANCE_G = 20.0
"""The task allows 50 g either way."""
TILT_TOLERANCE_DEG = 3.0
"""About what moves that much water."""
FLOWING_G = 5.0
"""Water has begun to flow once this much has left, which is all that the task may spill."""
_PLANTED_LIP_M = 0.01


class PourFigures(NamedTuple):
    """What is compared, by name."""

    tilts_deg: dict[str, float]
    masses_g: dict[str, float]


def audit_particles(spacings_mm: Sequence[float] = SPACINGS_MM) -> AuditReport:
    (tipping, holds), experts = motions.tipping(), motions.experts_pour()
    finest_first = sorted(spacings_mm)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        started = {
            mm: (
                pool.submit(trials.pour, tipping, mm / 1000),
                pool.submit(trials.pour, experts, mm / 1000),
                pool.submit(trials.slosh, mm / 1000),
            )
            for mm in finest_first
        }
        tipped = {mm: jobs[0].result() for mm, jobs in started.items()}
        poured = {mm: jobs[1].result() for mm, jobs in started.items()}
        upright = {mm: jobs[2].result() for mm, jobs in started.items()}

    def by_the_model(cavity: Cavity) -> tuple[Poured, Poured]:
        return motions.by_the_pouring_model(tipping, cavity), motions.by_the_pouring_model(experts, cavity)

    by_size = {mm: findings(tipping, holds, tipped[mm].poured, poured[mm].poured) for mm in finest_first}
    modelled = by_the_model(JUG.cavity)
    checks = [*check_the_fluid(upright), *compare(findings(tipping, holds, *modelled), by_size)]
    # The same comparison of a known mistake shows that it can tell one from the truth.
    too_deep = by_the_model(replace(JUG.cavity, rim_m=JUG.cavity.rim_m + _PLANTED_LIP_M))
    caught = sum(not check.passed for check in compare(findings(tipping, holds, *too_deep), by_size))
    checks.append(AuditCheck("planted fault", "checks_that_catch_a_lip_10_mm_too_high", caught, least=1))
    numbers = {
        "closed_form": trials.upright_in_closed_form()._asdict(),
        "pouring_model": findings(tipping, holds, *modelled)._asdict(),
        "particles": [{"spacing_mm": mm, **upright[mm]._asdict(), **by_size[mm]._asdict()} for mm in finest_first],
    }
    picture = draw(experts, modelled, tipped, poured)
    return AuditReport(checks, {"particles.json": numbers, "particles.png": picture})


def check_the_fluid(by_size: Mapping[float, trials.Sloshing]) -> Iterator[AuditCheck]:
    for name, exact in trials.upright_in_closed_form()._asdict().items():
        finest, coarsest = (abs(getattr(by_size[pick(by_size)], name) / exact - 1) for pick in (min, max))
        yield AuditCheck("particles", f"{name}_error", finest, most=CLOSED_FORM_TOLERANCE)
        yield AuditCheck("particles", f"{name}_error_over_the_coarsests", finest / coarsest, most=1)


def findings(tipping: Motion, holds: Sequence[int], tipped: Poured, poured: Poured) -> PourFigures:
    has_flowed = tipped.in_jug <= 1000 * tipping.water_kg - FLOWING_G
    onset_deg = tipping.jug[has_flowed.argmax()].tilt_deg if has_flowed.any() else 90.0
    left_g = {
        f"left_at_{tilt}_deg": float(tipped.in_jug[step]) for tilt, step in zip(motions.HELD_DEG, holds, strict=True)
    }
    return PourFigures({"starts_to_flow": onset_deg}, left_g | {"delivered_by_the_expert": float(poured.delivered[-1])})


def compare(modelled: PourFigures, by_size: Mapping[float, PourFigures]) -> Iterator[AuditCheck]:
    for field, unit, tolerance in (("tilts_deg", "deg", TILT_TOLERANCE_DEG), ("masses_g", "g", MASS_TOLERANCE_G)):
        for name, value in getattr(modelled, field).items():
            expected = trials.at_no_size(list(by_size), [getattr(each, field)[name] for each in by_size.values()])
            yield near("pouring model", name, value, unit, float(expected), tolerance)
