"""Pouring from a jug into a receiver: still water in each, and ballistic packets between them."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import mujoco
import numpy as np

from trivet.fallow.physics.estimates import estimate
from trivet.fallow.physics.ledger import Ledger
from trivet.fallow.physics.mass_properties import Array, write_mass_properties
from trivet.fallow.physics.momentum_audit import MomentumAudit
from trivet.fallow.physics.vessel import WATER_DENSITY, Packet, Vessel
from trivet.kitchen.objects.cavity import Cavity

JUG_SPECIFIC_HEAT = estimate("jug", "specific_heat", 500, "J/(kg K)", "Of stainless steel")
RECEIVER_SPECIFIC_HEAT = estimate("receiver", "specific_heat", 850, "J/(kg K)", "Of glazed stoneware")
DISCHARGE = estimate("jug", "discharge_coefficient", 0.61, "1", "Of its rim, as of any sharp-crested weir")
DROP_KG = estimate("water", "drop_mass", 5e-5, "kg", "Less than this clings to the lip")
RECEIVER_TILT_LIMIT_RAD = math.radians(5)
"""A receiver that holds water and tilts further is outside the model."""


class Pouring:
    """Owns the mass, centre of mass and inertia of both bodies in `model`. Make it while they are still dry.

    Gravity points along -z. Call `reset` before anything else.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        jug: str | int,
        jug_cavity: Cavity,
        receiver: str | int,
        receiver_cavity: Cavity,
    ) -> None:
        self._model, self._scratch = model, mujoco.MjData(model)
        self.jug = Vessel(model, data, jug, jug_cavity, JUG_SPECIFIC_HEAT)
        self.receiver = Vessel(model, data, receiver, receiver_cavity, RECEIVER_SPECIFIC_HEAT)
        self.momentum_audit = MomentumAudit(model, data, self._scratch)

    def reset(
        self, fill_kg: float, water_c: float, jug_dry_kg: float | None = None, receiver_dry_kg: float | None = None
    ) -> None:
        """Fill the jug and empty the receiver, once both are in place. Dry masses default to the compiled ones."""
        self.jug.reset(fill_kg, water_c, jug_dry_kg)
        self.receiver.reset(0.0, 0.0, receiver_dry_kg)
        write_mass_properties(self._model, self._scratch, {each.body: each.wet for each in (self.jug, self.receiver)})
        self.packets: list[Packet] = []
        self.mass_ledger = Ledger(self.stored_kg, ("spilled",))
        self.enthalpy_ledger = Ledger(self.stored_j, ("spilled", "air"))
        self.momentum_audit.reset()
        self.unsupported: str | None = None
        """Once the episode has left the model, a sentence that says how."""

    @property
    def delivered_kg(self) -> float:
        return self.receiver.water_kg

    @property
    def in_flight_kg(self) -> float:
        return math.fsum(packet.mass_kg for packet in self.packets)

    @property
    def spilled_kg(self) -> float:
        return abs(self.mass_ledger.gains["spilled"])

    @property
    def stored_kg(self) -> float:
        return self.jug.water_kg + self.in_flight_kg + self.receiver.water_kg

    @property
    def stored_j(self) -> float:
        return self.jug.enthalpy_j + sum(packet.enthalpy_j for packet in self.packets) + self.receiver.enthalpy_j

    def step(self, seconds: float) -> None:
        """Catch up with physics that has just advanced by `seconds`."""
        for vessel in (self.jug, self.receiver):
            vessel.read_pose()
            self.enthalpy_ledger.gain("air", -vessel.exchange_heat(seconds))
        impulses = {self.receiver: self._fly(seconds), self.jug: self._overflow(seconds)}
        self._update_bodies({vessel: each for vessel, each in impulses.items() if vessel.needs_levelling()})
        if self.unsupported is None and self.delivered_kg and self.receiver.tilt_rad > RECEIVER_TILT_LIMIT_RAD:
            self.unsupported = (
                f"The receiver holds water and is tilted by {math.degrees(self.receiver.tilt_rad):.1f} degrees; "
                f"the pouring model ends at {math.degrees(RECEIVER_TILT_LIMIT_RAD):g}."
            )

    def state(self) -> dict[str, Any]:
        return {
            "jug": self.jug.state(),
            "receiver": self.receiver.state(),
            "spilled_kg": self.spilled_kg,
            "packets": [{name: np.asarray(value).tolist() for name, value in vars(p).items()} for p in self.packets],
            "mass_kg": self.mass_ledger.state(self.stored_kg),
            "enthalpy_j": self.enthalpy_ledger.state(self.stored_j),
            "momentum": self.momentum_audit.state(),
            "unsupported": self.unsupported,
        }

    def _overflow(self, seconds: float) -> Array:
        """Emit some of the water that stands above the jug's lip. Returns the impulse on the jug."""
        jug = self.jug
        excess = jug.water_kg - jug.capacity_kg if jug.tilted.cos > 0 else jug.water_kg
        if excess <= (DROP_KG if jug.tilted.cos > 0 else 0):
            return np.zeros(6)
        gravity = -self._model.opt.gravity[2]
        head = max(jug.tilted.level_m(jug.water_kg / WATER_DENSITY) - jug.tilted.lip_level_m, 0.0)
        drained = DISCHARGE * WATER_DENSITY * jug.tilted.ideal_flow_m3_s(head, gravity) * seconds
        critical_speed = math.sqrt(gravity * head * 2 / 3)
        self.packets.append(jug.release(min(max(drained, DROP_KG), excess), critical_speed))
        return -self.packets[-1].momentum()

    def _fly(self, seconds: float) -> Array:
        """Move each packet along its parabola, and catch or lose it. Returns the impulse on the receiver."""
        receiver, gravity = self.receiver, self._model.opt.gravity
        impulse, flying = np.zeros(6), []
        for packet in self.packets:
            entry = self._entry_time(packet, seconds)
            flight = seconds if entry is None else entry
            packet.position_m = packet.position_m + (packet.velocity_m_s + gravity * flight / 2) * flight
            packet.velocity_m_s = packet.velocity_m_s + gravity * flight
            if entry is not None:
                room = min(max(receiver.capacity_kg - receiver.water_kg, 0.0) / packet.mass_kg, 1.0)
                caught = replace(packet, mass_kg=packet.mass_kg * room, enthalpy_j=packet.enthalpy_j * room)
                receiver.receive(caught)
                impulse += caught.momentum()
                self._spill(packet, 1 - room)
            elif packet.velocity_m_s[2] < 0 and packet.position_m[2] < receiver.position_m[2]:
                self._spill(packet, 1.0)
            else:
                flying.append(packet)
        self.packets = flying
        return impulse

    def _entry_time(self, packet: Packet, seconds: float) -> float | None:
        """When, within `seconds`, the packet falls through the receiver's aperture. 0 if it was emitted inside."""
        cavity, rotation = self.receiver.cavity, self.receiver.world_from_body
        start = (packet.position_m - self.receiver.position_m) @ rotation
        velocity, gravity = packet.velocity_m_s @ rotation, self._model.opt.gravity @ rotation
        if gravity[2] >= 0 or packet.missed:
            return None
        above = start[2] - cavity.rim_m
        if above < 0:
            packet.missed = start[2] < cavity.floor_m or math.hypot(*start[:2]) >= cavity.radius_m
            return None if packet.missed else 0.0
        time = float((velocity[2] + math.sqrt(velocity[2] ** 2 - 2 * gravity[2] * above)) / -gravity[2])
        x, y, _ = start + (velocity + gravity * time / 2) * time
        if time > seconds:
            return None
        packet.missed = math.hypot(x, y) >= cavity.radius_m
        return None if packet.missed else time

    def _spill(self, packet: Packet, share: float) -> None:
        self.mass_ledger.gain("spilled", -share * packet.mass_kg)
        self.enthalpy_ledger.gain("spilled", -share * packet.enthalpy_j)

    def _update_bodies(self, impulses: dict[Vessel, Array]) -> None:
        """Give vessels their new mass properties, and the velocities that conserve momentum across the change."""
        if not impulses:
            return
        with self.momentum_audit.expecting({vessel.body: impulse for vessel, impulse in impulses.items()}):
            for vessel, impulse in impulses.items():
                momentum = vessel.momentum() + impulse
                vessel.level_water()
                vessel.set_momentum(momentum)
            write_mass_properties(self._model, self._scratch, {vessel.body: vessel.wet for vessel in impulses})
