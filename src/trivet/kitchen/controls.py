"""What an appliance's controls do, whatever it looks like. These are RoboCasa365's limits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

from trivet.sim.pose import Pose
from trivet.tasks.things import Mechanism, Named
from trivet.tasks.world import World

RUNS_FROM_RAD, LIT_FROM_RAD = 0.4, 0.35
LID_ON_M, LID_LEVEL_RAD = 0.04, math.radians(7)
CYCLE_STEPS = 500
"""How long a toaster or a kettle stays on."""
_TOASTER_LOCKOUT_STEPS = 1000

SpoutSide = Literal["left", "centre", "right"]


def water_runs(lever: Mechanism, world: World) -> bool:
    return RUNS_FROM_RAD < world.joint(lever.name) % math.tau < math.pi


def spout_side(spout: Mechanism, world: World) -> SpoutSide:
    angle = world.joint(spout.name)
    return "centre" if abs(angle) < math.pi / 6 else "right" if angle > 0 else "left"


def flame_burns(knob: Mechanism, world: World) -> bool:
    return LIT_FROM_RAD <= world.joint(knob.name) % math.tau <= math.tau - LIT_FROM_RAD


def lid_is_seated(lid: Pose, seat: Pose) -> bool:
    return max(map(abs, lid.roll_pitch_rad)) < LID_LEVEL_RAD and math.dist(lid.position, seat.position) < LID_ON_M


def is_pressed(buttons: Sequence[Named], world: World) -> bool:
    """Any touch of the hand will do."""
    return any(world.touching(world.robot.hand, button.name) for button in buttons)


def microwave_runs(was_on: bool, door: Mechanism, start: Named, stop: Named, world: World) -> bool:
    if door.fraction(world) >= 0.9:
        return False
    return not is_pressed([stop], world) if was_on else is_pressed([start], world)


def toaster_steps(steps: int, lever: Mechanism, world: World) -> int:
    """One step later. They count from the start of a cycle until it is ready for another, and are 0 when it is."""
    pressed = lever.fraction(world)
    if steps > CYCLE_STEPS and (pressed <= 0.7 or steps >= _TOASTER_LOCKOUT_STEPS):
        steps = 0
    return steps + bool(steps or pressed >= 0.9)


def kettle_steps(steps: int, switch: Mechanism, world: World) -> int:
    """One step later. They count from switching on until the switch has sprung back, and are 0 after that."""
    pressed = switch.fraction(world) >= 0.95
    if steps > CYCLE_STEPS and not pressed:
        steps = 0
    return steps + bool(steps or pressed)


def is_in_cycle(steps: int) -> bool:
    return 0 < steps <= CYCLE_STEPS
