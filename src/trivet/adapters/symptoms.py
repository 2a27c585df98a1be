"""Counts the signs of a wrong declaration in the actions that a benchmark receives, and words them as warnings."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from trivet.adapters.actions import ActionConverter
from trivet.adapters.layout import ActionLayout
from trivet.contract.benchmark import Embodiment
from trivet.contract.conventions import ModeCut

SMALL_COMMAND = 0.1
"""In controller units. Offsets in metres stay below this, and a policy in controller units passes it as it reaches."""

_STILL = 1e-6
_FEWEST_MOVES = 5
_MOST_LARGE_SHARE = 0.02
_CLIPPED_SHARE = 0.1
_AT_FULL_SPEED = 0.2
"""How near, as a share, to the controller's longest step a command in metres counts as that step."""
_FEWEST_FULL_SPEED_SHARE, _MOST_FASTER_SHARE = 0.1, 0.05
_DECIDED = 0.2
"""How near to -1, 0 or 1 a gripper's value counts as a decision."""
_MOST_UNDECIDED_SHARE = 0.2
_MOTION_COUNTS = ("unscaled_moves", "large_unscaled_moves", "full_speed_moves", "faster_moves", "undecided_grips")
_DECLARE_METRES = (
    "Only if its training actions were metres and radians, declare EEActionSpace(scale=ActionScale(position=1.0, "
    "rotation=1.0)), which magnifies its motion (20 times on RoboCasa365). `trivet doctor` tries both readings."
)


class SymptomCounter:
    """Converted gripper and mode values are always at their ends, so only those that pass untouched are counted."""

    def __init__(self, embodiment: Embodiment, actions: ActionConverter) -> None:
        layout = ActionLayout.of(embodiment.action)
        self._position = None
        self._longest_step = math.inf
        """The controller's, in metres, unless the policy is known not to speak in those."""
        if actions.assumes_units and embodiment.action_range and embodiment.action_range.scale:
            self._position = slice(layout.spans["arm"].start, layout.spans["arm"].start + 3)
            # The statistics of its training show what size of command the policy was taught.
            taught = actions.normalizer.reach()[actions.policy.spans["arm"]][:3].max() if actions.normalizer else 0.0
            if taught <= SMALL_COMMAND:
                self._longest_step = embodiment.action_range.scale[self._position.start]
        cuts_at_a_half = {"gripper": embodiment.gripper_cut == 0.5, "mode": layout.mode_cut is ModeCut.BINARY_0_5}
        self._switches = {name: layout.spans[name].start for name, cuts in cuts_at_a_half.items() if cuts}

    def count(self, values: Sequence[float], counts: Counter[str]) -> None:
        if self._position is not None:
            largest = max(map(abs, values[self._position]))
            counts["unscaled_moves"] += largest > _STILL
            counts["large_unscaled_moves"] += largest > SMALL_COMMAND
            speed = largest / self._longest_step
            counts["full_speed_moves"] += abs(speed - 1) <= _AT_FULL_SPEED
            counts["faster_moves"] += speed - 1 > _AT_FULL_SPEED
            if largest > _STILL and "gripper" in self._switches:
                grip = abs(values[self._switches["gripper"]])
                counts["undecided_grips"] += _DECIDED < grip < 1 - _DECIDED
        for name, index in self._switches.items():
            counts[f"{name}_below_cut"] += 0.0 < values[index] < 0.5


def warnings_from(statistics: Mapping[str, int] | Iterable[Mapping[str, int]]) -> list[str]:
    """What to tell the user, from the `Driver.statistics()` of one episode or of many."""
    counts: Counter[str] = Counter()
    for episode in [statistics] if isinstance(statistics, Mapping) else statistics:
        counts.update(episode)
    steps, moves = counts["steps"], counts["unscaled_moves"]
    warnings = []
    if moves >= _FEWEST_MOVES and counts["large_unscaled_moves"] <= _MOST_LARGE_SHARE * moves:
        warnings.append(_small_motion(counts))
    if count := counts["gripper_below_cut"]:
        warnings.append(
            f"The gripper value was between 0 and 0.5 on {count} of {steps} steps, which opens the gripper. "
            "If the policy means to close it above 0, declare EEActionSpace(gripper_threshold=0.0)."
        )
    if count := counts["mode_below_cut"]:
        warnings.append(
            f"The mode value was between 0 and 0.5 on {count} of {steps} steps, which counts as low. "
            "If the policy means it to be high above 0, declare mode_slot=ModeCut.BINARY_0."
        )
    if counts["clipped_steps"] > _CLIPPED_SHARE * steps:
        warnings.append(
            f"Values were outside the benchmark's range, and so clipped, on {counts['clipped_steps']} of {steps} "
            "steps. Check the signature's scale, action_normalization and order of groups."
        )
    if count := counts["overlong_chunks"]:
        warnings.append(
            f"The policy returned several actions on {count} queries, but its signature says chunk_size=1, so only "
            "the first of each ran. Declare chunk_size and execution_steps."
        )
    return warnings


def without_motion(statistics: Mapping[str, int]) -> dict[str, int]:
    """For an episode whose motion, however small, is known to have been enough."""
    return {name: count for name, count in statistics.items() if name not in _MOTION_COUNTS}


def _small_motion(counts: Counter[str]) -> str:
    """Size alone does not tell metres from a model that has learned little, and so predicts nearly the mean action.

    Metres that were recorded under this controller reach its longest step often and never pass it. A weak model has no
    reason to stop there, and wavers with the gripper too. Neither is proof, so the advice is always conditional.
    """
    moves = counts["unscaled_moves"]
    small = (
        f"{moves - counts['large_unscaled_moves']} of {moves} were within {SMALL_COMMAND:g}, "
        "in the controller's units, whose full range is 1"
    )
    if (
        counts["full_speed_moves"] >= _FEWEST_FULL_SPEED_SHARE * moves
        and counts["faster_moves"] <= _MOST_FASTER_SHARE * moves
        and counts["undecided_grips"] <= _MOST_UNDECIDED_SHARE * moves
    ):
        return (
            f"The position commands look like metres: {small}, and they level off at its longest step in metres. "
            f"An undertrained policy can do that by chance. {_DECLARE_METRES}"
        )
    return (
        f"The arm barely moves. Of its position commands, {small}. An undertrained policy does that, and so do "
        f"statistics that are wrong or undone twice. Metres would be small too, but size alone does not show them. "
        f"{_DECLARE_METRES}"
    )
