"""The known-torque test of the adapter that gives the jug the mass properties of its water.

The jug is tilted in mid-air, so that its centre of mass is far from its origin and its principal axes are not its own.
What a torque should do to it is worked out from a cloud of points, with none of the pouring model's mathematics.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import qmc

from trivet.fallow.audits.benches import bare_worktop
from trivet.fallow.audits.checks import AuditCheck, AuditReport
from trivet.fallow.physics.mass_properties import Array, MassProperties, write_mass_properties
from trivet.fallow.physics.pouring import Pouring
from trivet.fallow.physics.vessel import WATER_DENSITY
from trivet.fallow.tasks.pour import JUG, RECEIVER
from trivet.sim.engines import BUILTIN, Engine, open_engine

TORQUE_N_M = 0.001
WATER_KG = 0.25
SPIN_TOLERANCE = 0.002
CENTRE_TOLERANCE_MM = 0.05
_ATTITUDE = Rotation.from_euler("zyz", (35, 50, -70), degrees=True)
_POSITION_M = (0.1, -0.2, 0.5)

_MIX_UPS: dict[str, Callable[[MassProperties], MassProperties]] = {
    "inertia_about_the_body_origin": lambda wet: replace(wet, inertia_about_centre=wet.inertia_about(np.zeros(3))),
    "principal_moments_on_the_body_axes": lambda wet: replace(
        wet, inertia_about_centre=np.diag(np.linalg.eigvalsh(wet.inertia_about_centre))
    ),
}


def audit_inertia(sim: str = BUILTIN) -> AuditReport:
    model = bare_worktop({each.name: each.design for each in (JUG, RECEIVER)})
    data = mujoco.MjData(model)
    engine = open_engine(sim, model, data)
    _hold_up(model, data)
    expected = _from_point_cloud(model, data)
    pouring = Pouring(model, data, JUG.name, JUG.cavity, RECEIVER.name, RECEIVER.cavity)
    pouring.reset(WATER_KG, 20.0)
    checks = []
    for axis, (spin_error, centre_error_mm) in zip("xyz", _twist(engine, model, data, *expected), strict=True):
        checks.append(AuditCheck(f"torque about {axis}", "angular_acceleration_error", spin_error, most=SPIN_TOLERANCE))
        checks.append(
            AuditCheck(f"torque about {axis}", "pivot_error", centre_error_mm, "mm", most=CENTRE_TOLERANCE_MM)
        )
    # The same experiment on known mistakes shows that this attitude can tell them from the truth.
    for name, mix_up in _MIX_UPS.items():
        write_mass_properties(model, mujoco.MjData(model), {pouring.jug.body: mix_up(pouring.jug.wet)})
        worst = max(spin_error for spin_error, _ in _twist(engine, model, data, *expected))
        checks.append(AuditCheck("planted mix-up", name, worst, least=10 * SPIN_TOLERANCE))
    return AuditReport(checks)


def _hold_up(model: mujoco.MjModel, data: mujoco.MjData) -> None:
    mujoco.mj_resetData(model, data)
    data.joint(JUG.name).qpos = [*_POSITION_M, *_ATTITUDE.as_quat(scalar_first=True)]
    mujoco.mj_kinematics(model, data)


def _from_point_cloud(dry_model: mujoco.MjModel, data: mujoco.MjData) -> tuple[Array, Array]:
    """The centre of mass and the inertia about it, both in the world's frame."""
    cavity, dry, placed = JUG.cavity, dry_model.body(JUG.name), data.body(JUG.name)
    area, turn, along = qmc.Sobol(3, seed=0).random_base2(18).T
    ring = cavity.radius_m * np.sqrt(area) * np.exp(1j * math.tau * turn)
    inside = _ATTITUDE.apply(np.column_stack([ring.real, ring.imag, cavity.floor_m + cavity.depth_m * along]))
    count = round(len(inside) * WATER_KG / (WATER_DENSITY * cavity.volume_m3))
    points = np.vstack([inside[np.argsort(inside[:, 2])[:count]] + _POSITION_M, placed.xipos])
    masses = np.append(np.full(count, WATER_KG / count), dry.mass)
    centre = np.average(points, axis=0, weights=masses)
    spread = (points - centre).T * masses @ (points - centre)
    axes = placed.ximat.reshape(3, 3)
    return centre, np.trace(spread) * np.eye(3) - spread + axes * dry.inertia @ axes.T


def _twist(
    engine: Engine, model: mujoco.MjModel, data: mujoco.MjData, centre: Array, inertia: Array
) -> Iterator[tuple[float, float]]:
    """For each axis: the relative error of the spin, and how far from `centre` the jug pivots as it falls."""
    for torque in TORQUE_N_M * np.eye(3):
        _hold_up(model, data)
        data.body(JUG.name).xfrc_applied[3:] = torque
        engine.step()
        velocity, spin = data.joint(JUG.name).qvel[:3], _ATTITUDE.apply(data.joint(JUG.name).qvel[3:])
        expected = np.linalg.solve(inertia, torque) * data.time
        sideways = velocity + np.cross(spin, centre - _POSITION_M) - model.opt.gravity * data.time
        yield math.dist(spin, expected) / math.hypot(*expected), 1000 * math.hypot(*sideways) / math.hypot(*spin)
