"""Runs a task's script, and gives up when it goes wrong."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from trivet.contract.environment import Outcome, Verdict
from trivet.contract.values import Action
from trivet.fallow.environment import FallowEnvironment
from trivet.fallow.expert import scripts
from trivet.fallow.expert.waypoints import Motion, TrackingError, WaypointFollower

_SCRIPTS: dict[str, Callable[[WaypointFollower, Any], Motion]] = {
    script.__name__: script for script in (scripts.lid, scripts.pan, scripts.drawer, scripts.pour, scripts.oven)
}
_GRACE_SECONDS = 3.0


def expert_steps(environment: FallowEnvironment) -> Iterator[Action | Verdict]:
    """Actions for the rest of an episode, and then, unless success cuts them short, a failing verdict."""
    hand = WaypointFollower(environment.world)
    try:
        if environment.recording.steps:
            yield from scripts.recover(hand, environment.task)
        yield from _SCRIPTS[environment.task.name](hand, environment.task)
        yield from hand.wait(_GRACE_SECONDS)
        yield Verdict(outcome=Outcome.POLICY_FAILURE, reason="incomplete", detail=environment.unmet())
    except TrackingError as error:
        yield Verdict(outcome=Outcome.POLICY_FAILURE, reason="tracking", detail=str(error))
