"""What the actions of a few episodes show by themselves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from trivet.adapters.layout import ActionLayout
from trivet.adapters.symptoms import SMALL_COMMAND, warnings_from, without_motion
from trivet.contract.benchmark import Contract
from trivet.workflows.doctor.trials import Played

_SATURATED_SHARE = 0.9
_TINY_TRAVEL = 0.01
"""Metres or radians, between an episode's furthest targets."""


def symptoms(played: Sequence[Played], contract: Contract) -> list[str]:
    invalid = [each.why_invalid for each in played if each.why_invalid]
    return [
        *([f"{len(invalid)} of {len(played)} episodes ended on an invalid action. {invalid[0]}"] if invalid else []),
        *_sizes([each for each in played if each.actions], contract),
        *warnings_from(without_motion(each.statistics) if each.succeeded else each.statistics for each in played),
    ]


def _sizes(played: Sequence[Played], contract: Contract) -> Iterator[str]:
    if not played:
        return
    kind = played[0].kinds[-1]
    embodiment = next((each for each in contract.embodiments if each.name == kind), contract.embodiments[0])
    layout, limits = ActionLayout.of(embodiment.action), embodiment.action_range
    if layout.arm is None:
        return
    arm = layout.spans["arm"]
    episodes = [np.array(list(compress(each.actions, (own == kind for own in each.kinds)))) for each in played]
    episodes = [actions for actions in episodes if len(actions)]
    if not layout.arm.delta:
        travel = max(np.ptp(actions[:, arm], axis=0).max() for actions in episodes)
        if travel < _TINY_TRAVEL:
            yield f"The actions are tiny: in no episode did the arm's targets differ by more than {travel:.2g}."
    elif limits is not None and limits.scale is not None:
        # The base counts as motion too, since a task may need no arm.
        moving = np.r_[(slice(arm.start, arm.start + 3), *(layout.spans[name] for name in layout.bodies))]
        shares = np.abs(np.concatenate(episodes)) / np.maximum(np.abs(limits.low), np.abs(limits.high))
        if (usual := np.quantile(shares[:, moving].max(axis=1), 0.98)) <= SMALL_COMMAND:
            yield f"The actions are tiny: on 98% of steps, no command to move passed {usual:.1%} of its range."
        if (saturated := (shares[:, arm].max(axis=1) >= 0.999).mean()) >= _SATURATED_SHARE:
            yield f"The actions are saturated: on {saturated:.0%} of steps, an arm value was at its limit or beyond."
