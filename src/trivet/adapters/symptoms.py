"""Counts the signs of a wrong declaration in the actions that a benchmark receives, and words them as warnings."""

from __future__ import annotations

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
_AT_FULL_SPEED, _FASTER = 0.002, 1.2
"""As shares of the controller's longest step: how near a command that was limited to it is, and what is beyond it."""
_MOSTLY_A_TURN = 1.5
"""Rotation over position. The expert's is usually 0.05 to 0.4 in controller units, and ten times that in SI units."""
_DECIDED = 0.2
"""How near to -1, 0 or 1 a gripper's value counts as a decision."""
_TELLING_SHARE = 0.25
_MOTION_COUNTS = (
    "unscaled_moves",
    "large_unscaled_moves",
    "moves_like_metres",
    "moves_unlike_metres",
    "wavering_grips",
)
_DECLARE_METRES = (
    "Only if its training actions were metres and radians, declare EEActionSpace(scale=ActionScale(position=1.0, "
    "rotation=1.0)), which magnifies its motion (20 times on RoboCasa365). `trivet doctor` tries both readings."
)


class SymptomCounter:
    """Converted gripper and mode values are always at their ends, so only those that pass untouched are counted."""

    def __init__(self, embodiment: Embodiment, actions: ActionConverter) -> None:
        layout = ActionLayout.of(embodiment.action)
        self._arm = None
        if actions.assumes_units and embodiment.action_range and embodiment.action_range.scale:
            self._arm = layout.spans["arm"]
            self._longest_step = embodiment.action_range.scale[self._arm.start]
            # The statistics of its training show what size of command the policy was taught.
            taught = actions.normalizer.reach()[actions.policy.spans["arm"]][:3].max() if actions.normalizer else 0.0
            self._taught_large = bool(taught > SMALL_COMMAND)
        cuts_at_a_half = {"gripper": embodiment.gripper_cut == 0.5, "mode": layout.mode_cut is ModeCut.BINARY_0_5}
        self._switches = {name: layout.spans[name].start for name, cuts in cuts_at_a_half.items() if cuts}

    def count(self, values: Sequence[float], counts: Counter[str]) -> None:
        if self._arm is not None:
            self._count_motion(values, [abs(value) for value in values[self._arm]], counts)
        for name, index in self._switches.items():
            # A network that has learnt a mode of 0 or 1 is often near 0, and rightly low there.
            is_about_zero = name == "mode" and 0.0 < abs(values[index]) < _DECIDED
            counts[f"{name}_about_zero"] += is_about_zero
            counts[f"{name}_below_cut"] += 0.0 < values[index] < 0.5 and not is_about_zero

    def _count_motion(self, values: Sequence[float], arm: Sequence[float], counts: Counter[str]) -> None:
        """Size alone does not tell metres from a model that has learned little, and predicts nearly the mean action."""
        position, rotation = max(arm[:3]), max(arm[3:])
        if position <= _STILL:
            return
        counts["unscaled_moves"] += 1
        counts["large_unscaled_moves"] += position > SMALL_COMMAND
        speed = position / self._longest_step
        if speed > _FASTER or self._taught_large:
            counts["moves_unlike_metres"] += 1
        else:
            counts["moves_like_metres"] += abs(speed - 1) <= _AT_FULL_SPEED or rotation > _MOSTLY_A_TURN * position
        if "gripper" in self._switches:
            counts["wavering_grips"] += _DECIDED < abs(values[self._switches["gripper"]]) < 1 - _DECIDED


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
    if (count := counts["mode_below_cut"]) > counts["mode_about_zero"]:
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
    """No count is proof, and a wrong scale is violent, so the advice is conditional at the most."""
    moves = counts["unscaled_moves"]
    small = (
        f"{moves - counts['large_unscaled_moves']} of {moves} position commands were within {SMALL_COMMAND:g}, "
        "in the controller's units, whose full range is 1"
    )
    barely = f"The arm barely moves: {small}. An undertrained policy does that, and so do wrong statistics."
    if counts["moves_unlike_metres"] >= _TELLING_SHARE * moves:
        return (
            f"{barely} Metres are unlikely: as those, its commands or its declared statistics would pass the "
            "controller's longest step."
        )
    if counts["moves_like_metres"] >= _TELLING_SHARE * moves > counts["wavering_grips"]:
        return (
            f"The position commands look like metres: {small}, and {counts['moves_like_metres']} were dwarfed by their "
            "rotation, as by radians, or stopped just at the controller's longest step in metres. "
            f"An undertrained policy can do that by chance. {_DECLARE_METRES}"
        )
    return f"{barely} Metres would be small too, and these actions do not show which it is. {_DECLARE_METRES}"
