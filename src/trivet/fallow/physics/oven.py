"""The oven's dial, power button, door interlock and heater."""

from __future__ import annotations

import math
from typing import Any

import mujoco

from trivet.fallow.physics.estimates import AMBIENT_C, estimate
from trivet.fallow.physics.ledger import Ledger

DIAL_LIMIT_RAD = math.radians(estimate("oven", "dial_limit", 135, "deg", "The dial turns this far either way"))
DIAL_STIFFNESS = estimate("oven", "dial_stiffness", 0.08, "N m/rad", "Pulls the dial to its nearest detent")
DIAL_DAMPING = estimate("oven", "dial_damping", 0.012, "N m s/rad", "Of the greased spindle")
DIAL_FRICTION = estimate("oven", "dial_friction", 0.002, "N m", "Dry friction of the spindle")
DIAL_ARMATURE = estimate("oven", "dial_armature", 5e-4, "kg m^2", "Of the mechanism behind the knob")
BUTTON_TRAVEL_M = estimate("oven", "button_travel", 0.005, "m", "From rest to the end stop")
BUTTON_TOGGLE_M = estimate("oven", "button_toggle_travel", 0.0035, "m", "An armed button toggles the power here")
BUTTON_REARM_M = estimate("oven", "button_rearm_travel", 0.0015, "m", "The button arms again below this")
BUTTON_STIFFNESS = estimate("oven", "button_stiffness", 800, "N/m", "Of the return spring")
BUTTON_PRELOAD_N = estimate("oven", "button_preload", 1, "N", "The spring's force on the button at rest")
BUTTON_DAMPING = estimate("oven", "button_damping", 15, "N s/m", "Of the button in its guide")
BUTTON_ARMATURE = estimate("oven", "button_armature", 0.05, "kg", "Of the mechanism behind the button")
INTERLOCK_RAD = math.radians(estimate("oven", "interlock_angle", 3, "deg", "A door open wider cuts the heater"))
HEATER_W = estimate("oven", "heater_power", 1500, "W", "While the element is on")
CAVITY_CAPACITY = estimate("oven", "heat_capacity", 2500, "J/K", "Of the liner, the rack and the air")
SHUT_LOSS = estimate("oven", "shut_conductance", 3.5, "W/K", "To the room, with the door shut")
OPEN_LOSS = estimate("oven", "open_door_conductance", 20, "W/K", "Added by a door that is open by 90 degrees")
THERMOSTAT_BAND = estimate("oven", "thermostat_band", 5, "K", "The heater switches this far either side of the setting")

SETTINGS_C = (0, 50, 75, 100, 125, 150, 175, 200, 225, 250)
"""One for each detent, from the dial's lower limit to its upper. 0 is off."""
DETENT_SPACING_RAD = 2 * DIAL_LIMIT_RAD / (len(SETTINGS_C) - 1)

_HARD_STOP: dict[str, Any] = {"solref_limit": (0.0084, 1), "solimp_limit": (0.99, 0.999, 0.001, 0.5, 2)}
DIAL_JOINT: dict[str, Any] = _HARD_STOP | {
    "type": mujoco.mjtJoint.mjJNT_HINGE,
    "range": (-DIAL_LIMIT_RAD, DIAL_LIMIT_RAD),
    "stiffness": DIAL_STIFFNESS,
    "springref": -DIAL_LIMIT_RAD,
    "damping": DIAL_DAMPING,
    "frictionloss": DIAL_FRICTION,
    "armature": DIAL_ARMATURE,
}
"""Arguments of `MjsBody.add_joint`, for a spec whose angles are radians."""
BUTTON_JOINT: dict[str, Any] = _HARD_STOP | {
    "type": mujoco.mjtJoint.mjJNT_SLIDE,
    "range": (0, BUTTON_TRAVEL_M),
    "stiffness": BUTTON_STIFFNESS,
    "springref": -BUTTON_PRELOAD_N / BUTTON_STIFFNESS,
    "damping": BUTTON_DAMPING,
    "armature": BUTTON_ARMATURE,
}


def dial_angle_rad(setting_c: int) -> float:
    """Where the detent of one of `SETTINGS_C` is."""
    return SETTINGS_C.index(setting_c) * DETENT_SPACING_RAD - DIAL_LIMIT_RAD


def nearest_setting_c(dial_rad: float) -> int:
    detent = round((dial_rad + DIAL_LIMIT_RAD) / DETENT_SPACING_RAD)
    return SETTINGS_C[min(max(detent, 0), len(SETTINGS_C) - 1)]


class Oven:
    """Reads three passive joints, each given by name or id. The door is shut at 0; the button is pressed inwards.

    A detent is the dial's own spring, moved to the nearest setting, so MuJoCo applies its torque at the physics rate.
    """

    def __init__(
        self, model: mujoco.MjModel, data: mujoco.MjData, dial: str | int, button: str | int, door: str | int
    ) -> None:
        self._dial, self._button, self._door = data.joint(dial), data.joint(button), data.joint(door)
        self._dial_spring = model.joint(dial).qpos_spring
        self.reset()

    def reset(self) -> None:
        """Switch off and cool down. Call it once the three joints are in their starting positions."""
        self.powered = self.heater_on = False
        self.button_armed = self.thermostat_calls = True
        self.cavity_c = AMBIENT_C
        self.ledger = Ledger(0.0, ("heater", "room"))
        self._seat_detent()

    @property
    def dial_rad(self) -> float:
        return float(self._dial.qpos[0])

    @property
    def button_m(self) -> float:
        return float(self._button.qpos[0])

    @property
    def door_rad(self) -> float:
        return abs(float(self._door.qpos[0]))

    @property
    def stored_j(self) -> float:
        """Heat above room temperature."""
        return CAVITY_CAPACITY * (self.cavity_c - AMBIENT_C)

    def step(self, seconds: float) -> list[str]:
        """Respond to the measured joints, and describe what changed, as in `power on`."""
        before = self._indicators()
        self._seat_detent()
        if self.button_armed and self.button_m >= BUTTON_TOGGLE_M:
            self.powered, self.button_armed = not self.powered, False
        elif self.button_m < BUTTON_REARM_M:
            self.button_armed = True
        if abs(self.cavity_c - self.setting_c) > THERMOSTAT_BAND:
            self.thermostat_calls = self.cavity_c < self.setting_c
        self.heater_on = self.powered and self.thermostat_calls and self.door_rad <= INTERLOCK_RAD
        self._heat(seconds)
        return [now for now, was in zip(self._indicators(), before, strict=True) if now != was]

    def state(self) -> dict[str, Any]:
        names = "setting_c", "powered", "button_armed", "thermostat_calls", "heater_on", "cavity_c"
        return {name: getattr(self, name) for name in names} | {"energy_j": self.ledger.state(self.stored_j)}

    def _indicators(self) -> tuple[str, ...]:
        words = "off", "on"
        return f"dial {self.setting_c}", f"power {words[self.powered]}", f"heater {words[self.heater_on]}"

    def _seat_detent(self) -> None:
        self.setting_c = nearest_setting_c(self.dial_rad)
        self._dial_spring[0] = dial_angle_rad(self.setting_c)

    def _heat(self, seconds: float) -> None:
        """The trapezoid rule, on a node that takes minutes to respond."""
        conductance = SHUT_LOSS + OPEN_LOSS * math.sin(min(self.door_rad, math.pi / 2))
        heater_j = HEATER_W * seconds * self.heater_on
        excess = self.cavity_c - AMBIENT_C
        rise = (heater_j - conductance * excess * seconds) / (CAVITY_CAPACITY + conductance * seconds / 2)
        self.cavity_c += rise
        self.ledger.gain("heater", heater_j)
        self.ledger.gain("room", -conductance * (excess + rise / 2) * seconds)
