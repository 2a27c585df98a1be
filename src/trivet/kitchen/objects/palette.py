"""Colours and materials that several kinds of object share."""

from __future__ import annotations

from trivet.kitchen.geometry.materials import Material, Rgb, metal, plastic

RED: Rgb = (0.78, 0.14, 0.11)
ORANGE: Rgb = (0.95, 0.5, 0.1)
YELLOW: Rgb = (0.96, 0.78, 0.15)
GREEN: Rgb = (0.24, 0.55, 0.25)
TEAL: Rgb = (0.14, 0.55, 0.56)
BLUE: Rgb = (0.16, 0.36, 0.7)
NAVY: Rgb = (0.13, 0.19, 0.36)
PLUM: Rgb = (0.45, 0.2, 0.48)
SAGE: Rgb = (0.58, 0.69, 0.56)
CREAM: Rgb = (0.94, 0.9, 0.8)
WHITE: Rgb = (0.95, 0.95, 0.94)
CHARCOAL: Rgb = (0.15, 0.15, 0.16)
BROWN: Rgb = (0.36, 0.2, 0.1)
LEAF: Rgb = (0.27, 0.5, 0.15)

BRIGHTS = (RED, BLUE, YELLOW, GREEN, ORANGE, TEAL, PLUM, NAVY)
GLAZES = (BLUE, WHITE, RED, SAGE, YELLOW, TEAL, CREAM, NAVY)
TIMBERS = ((0.82, 0.62, 0.38), (0.55, 0.35, 0.2), (0.9, 0.76, 0.54), (0.7, 0.44, 0.24))

STEEL: Material = metal()
COPPER: Material = metal((0.85, 0.5, 0.32))
BLACK: Material = plastic(CHARCOAL)
