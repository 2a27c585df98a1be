"""A hot pan as three lumps of heat: its body, its handle and the fingers that hold it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from trivet.fallow.physics.estimates import AMBIENT_C, estimate
from trivet.fallow.physics.ledger import Ledger

START_BODY_C = estimate("pan", "start_temperature", 180, "degC", "Of the body, as it comes off the heat")
HANDLE_MASS_SHARE = estimate("pan", "handle_mass_share", 0.15, "1", "The handle's part of the pan's mass")
SPECIFIC_HEAT = estimate("pan", "specific_heat", 470, "J/(kg K)", "Of carbon steel")
BODY_TO_HANDLE = estimate("pan", "body_to_handle_conductance", 0.08, "W/K", "Through the handle's root")
BODY_TO_AIR = estimate("pan", "body_to_air_conductance", 0.9, "W/K", "Convection and linearised radiation")
HANDLE_TO_AIR = estimate("pan", "handle_to_air_conductance", 0.12, "W/K", "Convection and linearised radiation")
GRIPPER_CAPACITY = estimate("gripper", "heat_capacity", 40, "J/K", "Of both fingers with their pads")
GRIPPER_TO_AIR = estimate("gripper", "to_air_conductance", 0.15, "W/K", "To the air and up the arm")
PAD_CONTACT = estimate("gripper", "contact_conductance", 0.3, "W/K", "Across both pads, when pressed fully home")
TRIVET_CONTACT = estimate("trivet", "contact_conductance", 0.4, "W/K", "From a pan that is pressed fully onto it")
SURFACE_CONTACT = estimate("worktop", "contact_conductance", 2.5, "W/K", "From a pan that is pressed fully onto it")
HALF_CONTACT_N = estimate("pan", "half_contact_force", 10, "N", "The force at which a contact conducts half its most")


@dataclass(frozen=True)
class PanContacts:
    """Summed normal forces on the pan, in newtons."""

    gripper_on_handle: float = 0.0
    gripper_on_body: float = 0.0
    trivet: float = 0.0
    surface: float = 0.0
    """From any other support."""


def contact_conductance(most_w_per_k: float, force_n: float) -> float:
    """Rises with the force as roughness flattens, until the solids on either side limit it."""
    return most_w_per_k * force_n / (force_n + HALF_CONTACT_N) if force_n > 0 else 0.0


class HotPan:
    """The air and whatever the pan stands on stay at room temperature."""

    def __init__(self, mass_kg: float, body_c: float = START_BODY_C) -> None:
        self.reset(mass_kg, body_c)

    def reset(self, mass_kg: float, body_c: float = START_BODY_C) -> None:
        """Start with the handle at the temperature that it settles to beside so hot a body."""
        capacity = float(mass_kg) * SPECIFIC_HEAT
        self.capacities_j_per_k = (capacity * (1 - HANDLE_MASS_SHARE), capacity * HANDLE_MASS_SHARE, GRIPPER_CAPACITY)
        self.body_c = float(body_c)
        self.handle_c = AMBIENT_C + (self.body_c - AMBIENT_C) * BODY_TO_HANDLE / (BODY_TO_HANDLE + HANDLE_TO_AIR)
        self.gripper_c = AMBIENT_C
        self.ledger = Ledger(self.stored_j, ("air", "trivet", "surface"))

    @property
    def temperatures_c(self) -> tuple[float, float, float]:
        return self.body_c, self.handle_c, self.gripper_c

    @property
    def stored_j(self) -> float:
        """Heat above room temperature."""
        return sum(c * (t - AMBIENT_C) for c, t in zip(self.capacities_j_per_k, self.temperatures_c, strict=True))

    def step(self, contacts: PanContacts, seconds: float) -> None:
        """One step of the midpoint rule. The fastest node takes about a minute to respond."""
        node_w, _ = _heat_flows(self.temperatures_c, contacts)
        node_w, boundary_w = _heat_flows(self._warmed(node_w, seconds / 2), contacts)
        self.body_c, self.handle_c, self.gripper_c = self._warmed(node_w, seconds)
        for account, watts in boundary_w.items():
            self.ledger.gain(account, watts * seconds)

    def state(self) -> dict[str, Any]:
        return {
            "body_c": self.body_c,
            "handle_c": self.handle_c,
            "gripper_c": self.gripper_c,
            "energy_j": self.ledger.state(self.stored_j),
        }

    def _warmed(self, node_w: tuple[float, ...], seconds: float) -> tuple[float, ...]:
        nodes = zip(self.temperatures_c, node_w, self.capacities_j_per_k, strict=True)
        return tuple(celsius + watts * seconds / capacity for celsius, watts, capacity in nodes)


def _heat_flows(temperatures_c: tuple[float, ...], contacts: PanContacts) -> tuple[tuple[float, ...], dict[str, float]]:
    """Watts into each node, and into the whole by each route."""
    body, handle, gripper = (celsius - AMBIENT_C for celsius in temperatures_c)
    body_to_handle = BODY_TO_HANDLE * (body - handle)
    body_to_gripper = contact_conductance(PAD_CONTACT, float(contacts.gripper_on_body)) * (body - gripper)
    handle_to_gripper = contact_conductance(PAD_CONTACT, float(contacts.gripper_on_handle)) * (handle - gripper)
    to_trivet = contact_conductance(TRIVET_CONTACT, float(contacts.trivet)) * body
    to_surface = contact_conductance(SURFACE_CONTACT, float(contacts.surface)) * body
    to_air = BODY_TO_AIR * body, HANDLE_TO_AIR * handle, GRIPPER_TO_AIR * gripper
    node_w = (
        -body_to_handle - body_to_gripper - to_trivet - to_surface - to_air[0],
        body_to_handle - handle_to_gripper - to_air[1],
        body_to_gripper + handle_to_gripper - to_air[2],
    )
    return node_w, {"air": -sum(to_air), "trivet": -to_trivet, "surface": -to_surface}
