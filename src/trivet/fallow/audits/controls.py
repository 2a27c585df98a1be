"""Force probes of the station's passive controls: the oven's dial, button and door, and the drawer."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import mujoco
import numpy as np

from trivet.fallow.audits.benches import station_model
from trivet.fallow.audits.checks import AuditCheck, AuditReport, holds, near
from trivet.fallow.contract import STEP_SECONDS
from trivet.fallow.physics.oven import SETTINGS_C, Oven, dial_angle_rad
from trivet.fallow.station.appliances import BUTTON, DIAL, DOOR, DOOR_OPEN_RAD
from trivet.fallow.station.kitchen import DRAWER
from trivet.fallow.station.world import station_world
from trivet.fallow.tasks.drawer import ITEM, DrawerTask
from trivet.fallow.tasks.oven import OvenTask
from trivet.fallow.tasks.task import FallowTask
from trivet.fallow.thresholds import THRESHOLDS
from trivet.sim.engines import BUILTIN

# The benchmark's own figures are written out below, so that a change to the model's constants fails the audit.


def audit_controls(sim: str = BUILTIN) -> AuditReport:
    oven, drawer = station_model(OvenTask.name), station_model(DrawerTask.name)
    return AuditReport(
        [*probe_dial(oven, sim), *probe_button(oven, sim), *probe_door(oven, sim), *probe_drawer(drawer, sim)]
    )


class _Probe:
    """A task in its starting state, with the arm held at home. Joints move only under the forces applied here."""

    def __init__(self, model: mujoco.MjModel, task: type[FallowTask], sim: str) -> None:
        self.world = station_world(model, [*task.fixtures, *(each.name for each in task.objects)], sim)
        self.task = task(self.world)
        self.world.robot.reset()
        self.task.reset(np.random.default_rng(0))

    def push(self, joint: str, force: float, seconds: float, until: Callable[[], bool] = lambda: False) -> float:
        """In newtons or newton metres. Returns where the joint ends."""
        applied = self.world.data.joint(joint).qfrc_applied
        applied[0] = force
        for _ in range(round(seconds / STEP_SECONDS)):
            self.world.robot.hold()
            self.task.step()
            if until():
                break
        applied[0] = 0.0
        return self.world.joint(joint)

    def ramp(self, joint: str, forces: np.ndarray, until: Callable[[], bool]) -> tuple[float, float]:
        """Change the force on every step. Returns it and the joint's position when `until` first holds, else NaN."""
        for force in forces:
            position = self.push(joint, force, STEP_SECONDS)
            if until():
                return float(force), position
        return math.nan, math.nan

    def is_passive(self, joint: str) -> AuditCheck:
        model = self.world.model
        return holds(joint, "has_no_motor", model.joint(joint).id not in model.actuator_trnid[:, 0])


def _oven_probe(model: mujoco.MjModel, sim: str) -> tuple[_Probe, Oven]:
    probe = _Probe(model, OvenTask, sim)
    assert isinstance(probe.task, OvenTask)
    return probe, probe.task.oven


def probe_dial(model: mujoco.MjModel, sim: str = BUILTIN) -> Iterator[AuditCheck]:
    probe, oven = _oven_probe(model, sim)
    yield probe.is_passive(DIAL)
    yield holds(DIAL, "is_revolute", model.joint(DIAL).type == mujoco.mjtJoint.mjJNT_HINGE)
    probe.push(DIAL, 0.015, 1.0)
    yield near(DIAL, "after_a_light_touch", math.degrees(probe.push(DIAL, 0, 1.0)), "deg", -135, 2)
    torque, _ = probe.ramp(DIAL, np.arange(0.015, 0.06, 0.0005), lambda: oven.setting_c != SETTINGS_C[0])
    yield AuditCheck(DIAL, "torque_to_leave_a_detent", torque, "N m", 0.015, 0.05)
    errors = []
    for setting_c in SETTINGS_C[1:]:
        probe.push(DIAL, 0.03, 2.0, until=lambda wanted=setting_c: oven.setting_c >= wanted)  # type: ignore[misc]
        errors.append(abs(math.degrees(probe.push(DIAL, 0, 0.8) - dial_angle_rad(setting_c))))
    yield AuditCheck(DIAL, "worst_detent_error", max(errors), "deg", most=2)
    yield near(DIAL, "upper_stop", math.degrees(probe.push(DIAL, 0.1, 1.0)), "deg", 135, 0.5)
    yield near(DIAL, "lower_stop", math.degrees(probe.push(DIAL, -0.1, 1.5)), "deg", -135, 0.5)


def probe_button(model: mujoco.MjModel, sim: str = BUILTIN) -> Iterator[AuditCheck]:
    probe, oven = _oven_probe(model, sim)
    yield probe.is_passive(BUTTON)
    force, travel = probe.ramp(BUTTON, np.arange(0, 8, 0.05), lambda: oven.powered)
    yield AuditCheck(BUTTON, "travel_to_toggle", 1000 * travel, "mm", 3.5, 3.6)
    yield AuditCheck(BUTTON, "force_to_toggle", force, "N", 1, 8)
    yield AuditCheck(BUTTON, "end_stop", 1000 * probe.push(BUTTON, 20, 0.3), "mm", 4, 6)
    half_way = 1000 * probe.push(BUTTON, 2.8, 0.3)
    yield AuditCheck(BUTTON, "half_release", half_way, "mm", 1.5, 3.5)
    probe.push(BUTTON, 8, 0.3)
    yield holds(BUTTON, "ignores_a_press_until_rearmed", oven.powered)
    _, travel = probe.ramp(BUTTON, np.arange(4, 0, -0.05), lambda: oven.button_armed)
    yield AuditCheck(BUTTON, "travel_to_rearm", 1000 * travel, "mm", 1.4, 1.5)
    yield near(BUTTON, "springs_back_to", 1000 * probe.push(BUTTON, 0, 0.3), "mm", 0, 0.1)
    probe.push(BUTTON, 8, 0.3)
    yield holds(BUTTON, "second_press_switches_off", not oven.powered)


def probe_door(model: mujoco.MjModel, sim: str = BUILTIN) -> Iterator[AuditCheck]:
    probe, oven = _oven_probe(model, sim)
    yield probe.is_passive(DOOR)
    probe.push(DIAL, 0.1, 0.5)
    probe.push(BUTTON, 8, 0.3)
    yield near(DOOR, "stays_open_at", math.degrees(probe.push(DOOR, 0, 1.0)), "deg", math.degrees(DOOR_OPEN_RAD), 1)
    yield holds(DOOR, "no_heat_while_open", oven.powered and oven.stored_j == 0)
    probe.push(DOOR, -0.8, 4.0)
    yield near(DOOR, "stays_shut_at", math.degrees(probe.push(DOOR, 0, 1.0)), "deg", 0, 1)
    yield holds(DOOR, "heats_while_shut", oven.heater_on and oven.stored_j > 0)
    _, angle = probe.ramp(DOOR, np.arange(0.2, 0.8, 0.002), lambda: not oven.heater_on)
    yield AuditCheck(DOOR, "interlock_cuts_at", math.degrees(angle), "deg", 3, 3.5)
    yield holds(DOOR, "interlock_leaves_the_power_on", oven.powered)


def probe_drawer(model: mujoco.MjModel, sim: str = BUILTIN) -> Iterator[AuditCheck]:
    probe = _Probe(model, DrawerTask, sim)
    world = probe.world

    def item_in_drawer() -> np.ndarray:
        return (world.pose(DRAWER).inverse() @ world.pose(ITEM.name)).position

    yield probe.is_passive(DRAWER)
    yield near(DRAWER, "under_a_light_pull", 1000 * probe.push(DRAWER, 1.0, 1.0), "mm", 0, 1)
    start = item_in_drawer()
    force, _ = probe.ramp(DRAWER, np.arange(1, 20, 0.1), lambda: world.joint(DRAWER) > 0.005)
    yield AuditCheck(DRAWER, "force_to_open", force, "N", 1, 20)
    pull = 4.0 if math.isnan(force) else force + 0.3
    probe.push(DRAWER, pull, 5.0, until=lambda: world.joint(DRAWER) > THRESHOLDS.drawer_open_m + 0.02)
    opened = probe.push(DRAWER, 0, 1.0)
    yield AuditCheck(DRAWER, "opens_to", 1000 * opened, "mm", least=1000 * THRESHOLDS.drawer_open_m)
    yield near(DRAWER, "creep_when_let_go", 1000 * (probe.push(DRAWER, 0, 1.0) - opened), "mm", 0, 1)
    yield AuditCheck(DRAWER, "contents_slip", 1000 * math.dist(start, item_in_drawer()), "mm", most=5)
    probe.push(DRAWER, -pull, 5.0, until=lambda: world.joint(DRAWER) <= 0)
    yield near(DRAWER, "shuts_to", 1000 * probe.push(DRAWER, 0, 1.0), "mm", 0, 1000 * THRESHOLDS.drawer_shut_m)
