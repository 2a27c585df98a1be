"""Still water in a tilted cylinder, by quadrature in axes that are aligned with gravity.

In those axes z runs up the cylinder from its floor, and u runs across it towards the lowest point of the rim. A point's
height is `z cos(tilt) - u sin(tilt)`, and the water is everything up to the height `level`.
"""

from __future__ import annotations

import math

import numpy as np

from trivet.compiled import kernel
from trivet.fallow.physics.mass_properties import Array, MassProperties
from trivet.kitchen.objects.cavity import Cavity

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(14)


class TiltedCavity:
    """A cavity at one attitude. `up` is the unit vector against gravity, in the body's axes."""

    def __init__(self, cavity: Cavity, up: Array) -> None:
        self.cavity = cavity
        x, y, self.cos = up.tolist()
        self.sin = math.hypot(x, y)
        self.downhill = np.array([-x / self.sin, -y / self.sin, 0.0] if self.sin > 1e-12 else [1.0, 0.0, 0.0])
        self.lip_level_m = cavity.depth_m * self.cos - cavity.radius_m * self.sin
        self._shape = cavity.radius_m, cavity.depth_m, self.sin, self.cos

    @property
    def lip_m(self) -> Array:
        """The lowest point of the rim, in the body's frame."""
        return self.downhill * self.cavity.radius_m + (0.0, 0.0, self.cavity.rim_m)

    @property
    def outward(self) -> Array:
        """The horizontal direction in which water crosses the lip, in the body's axes."""
        return self.downhill * self.cos + (0.0, 0.0, self.sin)

    def capacity_m3(self) -> float:
        """The most that stays below the lip."""
        return _integrals(*self._shape, self.lip_level_m)[0]

    def level_m(self, volume_m3: float) -> float:
        return _level(*self._shape, volume_m3)

    def ideal_flow_m3_s(self, head_m: float, gravity: float) -> float:
        """Over the rim as a weir, with the surface `head_m` above the lip, before any discharge coefficient.

        Each level metre of a crest passes 2/3 sqrt(2 g) h^1.5, where h is the depth of water over it.
        """
        radius, rise = self.cavity.radius_m, self.cavity.radius_m * self.sin
        wetted_rad = math.acos(1 - head_m / rise) if head_m < 2 * rise else math.pi
        from_lip = wetted_rad * (1 + _NODES) / 2
        depths_m = np.maximum(head_m - rise * (1 - np.cos(from_lip)), 0)
        level_lengths_m = radius * np.hypot(np.cos(from_lip), self.cos * np.sin(from_lip)) * wetted_rad * _WEIGHTS
        return 2 / 3 * math.sqrt(2 * gravity) * float(depths_m**1.5 @ level_lengths_m)

    def mass_properties(self, mass_kg: float, density: float) -> MassProperties:
        volume, u, z, uu, vv, zz, uz = _integrals(*self._shape, self.level_m(mass_kg / density))
        u, z = u / volume, z / volume
        uu, vv, zz, uz = uu / volume - u * u, vv / volume, zz / volume - z * z, uz / volume - u * z
        inertia = mass_kg * np.array([[vv + zz, 0, -uz], [0, uu + zz, 0], [-uz, 0, uu + vv]])
        x, y, _ = self.downhill.tolist()
        body_from_aligned = np.array([[x, -y, 0], [y, x, 0], [0, 0, 1]])
        centre = np.array([u * x, u * y, z + self.cavity.floor_m])
        return MassProperties(mass_kg, centre, body_from_aligned @ inertia @ body_from_aligned.T)


@kernel()
def _integrals(radius: float, depth: float, sin: float, cos: float, level: float) -> tuple[float, ...]:
    """The integrals of 1, u, z, uu, vv, zz and uz over the water.

    Each slice of constant u is a rectangle, which is integrated exactly. Slices are summed by Gauss-Legendre in the
    angle round the rim, in three pieces that end where the surface meets the floor and the mouth, so each is smooth.
    """
    reach = max(radius * sin, 1e-300)
    meets_floor = math.acos(min(max(-level / reach, -1.0), 1.0))
    meets_mouth = math.acos(min(max((depth * cos - level) / reach, -1.0), 1.0))
    ends = 0.0, min(meets_floor, meets_mouth), max(meets_floor, meets_mouth), math.pi
    volume = sum_u = sum_z = sum_uu = sum_vv = sum_zz = sum_uz = 0.0
    for piece in range(3):
        half_span = (ends[piece + 1] - ends[piece]) / 2
        for node in range(len(_NODES) if half_span > 0 else 0):
            angle = ends[piece] + half_span * (1 + _NODES[node])
            u, half_width = radius * math.cos(angle), radius * math.sin(angle)
            surface = min(max((level + u * sin) / (cos if cos != 0 else 1e-300), 0.0), depth)
            low, high = (0.0, surface) if cos >= 0 else (surface, depth)
            part = 2 * half_width**2 * (high - low) * half_span * _WEIGHTS[node]
            volume += part
            sum_u += part * u
            sum_z += part * (low + high) / 2
            sum_uu += part * u * u
            sum_vv += part * half_width**2 / 3
            sum_zz += part * (low * low + low * high + high * high) / 3
            sum_uz += part * u * (low + high) / 2
    return volume, sum_u, sum_z, sum_uu, sum_vv, sum_zz, sum_uz


@kernel()
def _level(radius: float, depth: float, sin: float, cos: float, volume: float) -> float:
    """Bisects to about 1e-13 m, from above, so that any water at all has some volume."""
    low, high = min(depth * cos, 0.0) - radius * sin, max(depth * cos, 0.0) + radius * sin
    for _ in range(40):
        middle = (low + high) / 2
        if _integrals(radius, depth, sin, cos, middle)[0] < volume:
            low = middle
        else:
            high = middle
    return high
