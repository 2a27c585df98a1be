"""Changes the bodies of a model that has yet to be compiled."""

from __future__ import annotations

from collections.abc import Iterable

import mujoco


def scale_dynamics(spec: mujoco.MjSpec, bodies: Iterable[str], mass: float, friction: float) -> None:
    """Scales the masses of these bodies, the dry and viscous friction of their joints, and that of every surface.

    Every surface, because a contact takes its friction from only one of the two that meet.
    """
    for body in map(spec.body, bodies):
        for geom in body.geoms:
            geom.mass *= mass
        for joint in body.joints:
            joint.frictionloss, joint.damping = friction * joint.frictionloss, friction * joint.damping
    for geom in spec.geoms:
        geom.friction *= friction
