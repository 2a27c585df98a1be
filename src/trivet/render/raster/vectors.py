"""Arithmetic on lanes. A vector is a tuple of three `Floats`."""

from __future__ import annotations

from typing import Any

from trivet.render.raster.lanes import Floats, floats, floor, highest, inlined, ints, lowest, reinterpret, sqrt

Vector = Any


@inlined
def dot(a: Vector, b: Vector) -> Floats:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def scaled(a: Vector, factor: Floats) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inlined
def plus_scaled(a: Vector, b: Vector, factor: Floats) -> Vector:
    return a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor


@inlined
def unit(a: Vector) -> Vector:
    return scaled(a, 1.0 / sqrt(dot(a, a) + 1e-30))


@inlined
def repeated(triple: Any) -> Vector:
    return floats(triple[0]), floats(triple[1]), floats(triple[2])


@inlined
def saturated(x: Floats) -> Floats:
    """Within 0 to 1, even if it was not a number."""
    return lowest(highest(x, 1e-30), 1.0)  # Against 0 itself, LLVM takes two instructions.


@inlined
def log2(x: Floats) -> Floats:
    """Within 1e-4 of the truth, relatively, near 1, where high powers need it."""
    exponent = (reinterpret(x) - 0x3F3504F3) >> 23  # Leaves a mantissa between the roots of 1/2 and of 2.
    mantissa = reinterpret(reinterpret(x) - (exponent << 23))
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    return floats(exponent) + ratio * (2.88539 + ratio * ratio * 0.97910)


@inlined
def power(base: Floats, exponent: float) -> Floats:
    """For a base of at most 1. Negative bases count as 0."""
    x = highest(log2(highest(base, 1e-30)) * exponent, -40.0)
    whole = floor(x)
    part = x - whole
    return reinterpret((ints(whole) + 127) << 23) * (1.0 + part * (0.69583 + part * (0.22607 + part * 0.07802)))
