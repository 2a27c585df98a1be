"""Counts the signs of a wrong declaration in the actions that a benchmark receives, and words them as warnings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from trivet.adapters.layout import ActionLayout
from trivet.contract.benchmark import Embodiment
from trivet.contract.conventions import ModeCut

SMALL_COMMAND = 0.1
"""In controller units. Offsets in metres stay below this, and a policy in controller units passes it as it reaches."""

_STILL = 1e-6
_FEWEST_MOVES = 5
_MOST_LARGE_SHARE = 0.02
_CLIPPED_SHARE = 0.1


class SymptomCounter:
    """Converted gripper and mode values are always at their ends, so only those that pass untouched are counted."""

    def __init__(self, embodiment: Embodiment, assumes_units: bool) -> None:
        layout = ActionLayout.of(embodiment.action)
        self._position = None
        if assumes_units and embodiment.action_range and embodiment.action_range.scale:
            self._position = slice(layout.spans["arm"].start, layout.spans["arm"].start + 3)
        cuts_at_a_half = {"gripper": embodiment.gripper_cut == 0.5, "mode": layout.mode_cut is ModeCut.BINARY_0_5}
        self._switches = {name: layout.spans[name].start for name, cuts in cuts_at_a_half.items() if cuts}

    def count(self, values: Sequence[float], counts: Counter[str]) -> None:
        if self._position is not None:
            largest = max(map(abs, values[self._position]))
            counts["unscaled_moves"] += largest > _STILL
            counts["large_unscaled_moves"] += largest > SMALL_COMMAND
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
        warnings.append(
            f"The position commands look like metres: {moves - counts['large_unscaled_moves']} of {moves} were within "
            f"{SMALL_COMMAND:g}, but they were read in the controller's units, whose full range is 1. If they are "
            "metres and radians, declare EEActionSpace(scale=ActionScale(position=1.0, rotation=1.0))."
        )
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
