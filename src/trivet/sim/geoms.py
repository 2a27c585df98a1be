"""The two kinds of geom in every scene, as keywords for `add_geom`."""

from typing import Any

VISUAL: dict[str, Any] = {"group": 2, "contype": 0, "conaffinity": 0, "mass": 0.0}
"""Drawn, but neither touched nor weighed."""

COLLIDER: dict[str, Any] = {"group": 3, "solref": (0.008, 1.0), "solimp": (0.95, 0.99, 0.001, 0.5, 2.0)}
"""Touched, but not drawn. Harder than MuJoCo's default, under which light objects sink visibly into a grasp."""

GRIPPED_SOLIMP = (0.99, 0.999, 0.001, 0.5, 2.0)
"""For pads and what they hold, whose values MuJoCo averages. Softer, things creep out; harder, contacts flicker."""
