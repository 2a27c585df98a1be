"""Why an episode failed, from what was measured in it."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum, auto

from trivet.contract.environment import Event, EventKind, Outcome, Stage, StageKind, Verdict


class Reason(StrEnum):
    NEVER_REACHED = auto()
    MISSED_GRASP = auto()
    DROPPED = auto()
    WRONG_OBJECT = auto()
    MISPLACED = auto()
    STEP_UNDONE = auto()
    COLLISION = auto()
    TIMEOUT = auto()


_ENDINGS_WITHOUT_A_CAUSE = (None, "timeout", "incomplete")
_MISHAPS = {
    EventKind.DROPPED: Reason.DROPPED,
    EventKind.WRONG_OBJECT: Reason.WRONG_OBJECT,
    EventKind.MISSED_GRASP: Reason.MISSED_GRASP,
}


def failure_reason(verdict: Verdict, events: Sequence[Event], stages: Sequence[Stage]) -> str | None:
    """None for a success. A verdict that names its own cause, such as `tracking`, keeps it."""
    if verdict.outcome is Outcome.SUCCESS:
        return None
    if verdict.outcome is Outcome.SIMULATOR_FAILURE or verdict.reason not in _ENDINGS_WITHOUT_A_CAUSE:
        return verdict.reason or verdict.outcome.value
    return _diagnose(events, stages).value


def last_advance(events: Sequence[Event]) -> int:
    """The step of the latest grasp or completed stage. Whatever went wrong before it, the policy recovered from."""
    return max((event.step for event in events if event.kind in (EventKind.STAGE, EventKind.GRASPED)), default=0)


def first_mishap(events: Sequence[Event]) -> Event | None:
    """Of those that a failed episode did not recover from. To let go without completing a stage is one."""
    advanced, kinds = last_advance(events), (*_MISHAPS, EventKind.COLLISION, EventKind.RELEASED)
    return next((event for event in events if event.kind in kinds and event.step >= advanced), None)


def _diagnose(events: Sequence[Event], stages: Sequence[Stage]) -> Reason:
    done = {event.subject: event.step for event in events if event.kind is EventKind.STAGE}
    undone = [stage for stage in stages if stage.name not in done]
    advanced = last_advance(events)
    since = [event.kind for event in events if event.step >= advanced]
    handling = [
        event.kind for event in events if event.kind in (EventKind.GRASPED, EventKind.RELEASED, EventKind.DROPPED)
    ]
    holding = handling[-1:] == [EventKind.GRASPED]
    next_kind = undone[0].kind if undone else None

    for kind, reason in _MISHAPS.items():
        if kind in since:
            return reason
    if not holding and EventKind.RELEASED in since and next_kind in (StageKind.LIFT, StageKind.PLACE):
        return Reason.MISPLACED
    if EventKind.COLLISION in since:
        return Reason.COLLISION
    if not stages or holding:
        return Reason.TIMEOUT
    if not done:
        return Reason.NEVER_REACHED
    if next_kind is StageKind.GRASP and stages[stages.index(undone[0]) - 1].kind is StageKind.REACH:
        return Reason.MISSED_GRASP
    # With every stage done at some time, what was achieved did not last until the rule was met.
    return Reason.STEP_UNDONE if undone or not handling else Reason.MISPLACED
