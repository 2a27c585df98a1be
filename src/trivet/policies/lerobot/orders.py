"""Reads the order of a state's and an action's values from their statistics, where the widths cannot tell it."""

from __future__ import annotations

import numpy as np

from trivet.adapters.layout import ActionLayout
from trivet.contract.signature import PolicySignature
from trivet.contract.state_specs import EEObservationSpec
from trivet.policies.lerobot.checkpoint import Checkpoint, Statistics
from trivet.policies.lerobot.form import ACTION, STATE, dataset_form, state_columns
from trivet.policies.presets import PRESETS

_KNOWN_ORDERS = {
    "robocasa365": "arm first",
    "robocasa365-dataset": "base first, as in RoboCasa's datasets",
    "fallow": "Fallow's, with the tool's pose as the action",
    "fallow-joints": "Fallow's, with joint angles as the action",
}
_TOLERANCE = 0.02


def misplaced_quaternions(signature: PolicySignature, checkpoint: Checkpoint) -> list[str]:
    """Each one that the signature puts where the training data had none. A quaternion's squares add up to 1."""
    statistics, columns = checkpoint.statistics.get(STATE, {}), state_columns(signature)
    is_normalised = any(vector.normalization for vector in signature.state_vectors)
    if is_normalised or not _has(statistics, len(columns), "mean", "std"):
        return []
    squares = statistics["mean"] ** 2 + statistics["std"] ** 2
    found = []
    for name, spec in signature.proprioception.declared().items():
        if isinstance(spec, EEObservationSpec) and spec.rotation.width == 4 and (name, 3) in columns:
            start = columns.index((name, 3))
            if abs((total := squares[start : start + 4].sum()) - 1) > _TOLERANCE:
                found.append(
                    f"the signature puts the quaternion of {name} at values {start} to {start + 3}, but in training "
                    f"their squares added up to {total:.3g}, not 1."
                )
    return found


def has_switches_in_place(signature: PolicySignature, checkpoint: Checkpoint) -> bool:
    """Whether the mode and the gripper were each only ever at the ends of their range, as a switch is."""
    layout, statistics = ActionLayout.of(signature.action_space), checkpoint.statistics.get(ACTION, {})
    if not _has(statistics, layout.length, "mean", "std", "min", "max"):
        return False
    places = [layout.spans[name].start for name in ("gripper", "mode") if name in layout.spans]
    mean, std, low, high = (statistics[kind][places] for kind in ("mean", "std", "min", "max"))
    # No values between two ends can vary as much as those that keep to the ends.
    two_valued = (high - mean) * (mean - low) - std**2 < _TOLERANCE / 10
    return bool(two_valued.all() and np.isin(np.round([low, high], 2), (-1, 0, 1)).all())


def suggestion(checkpoint: Checkpoint) -> str:
    """What the statistics say of the orders that Trivet knows."""
    forms = {name: dataset_form(PRESETS[name].signature) for name in _KNOWN_ORDERS}
    forms = {
        name: form
        for name, form in forms.items()
        if len(state_columns(form)) in checkpoint.state_widths
        and form.action_space.expected_length() == checkpoint.action_width
    }
    widths = f"Its state has {checkpoint.state_widths[0]} values and its action {checkpoint.action_width}"
    if not forms or not _has(checkpoint.statistics.get(STATE, {}), 1, "mean", "std"):
        return f"{widths}, and its statistics suggest no preset."
    states = [name for name, form in forms.items() if not misplaced_quaternions(form, checkpoint)]
    actions = [name for name, form in forms.items() if has_switches_in_place(form, checkpoint)]
    if len(forms) == 1:  # Then the widths have told the action's order, and a gripper need not be a switch.
        actions = list(forms)
    both = [name for name in states if name in actions]
    verdict = f"They suggest --signature {both[0]}." if len(both) == 1 else "They suggest no one preset."
    return (
        f"{widths}. In its statistics, the state's quaternions lie {_in_words(states)}, "
        f"and the action's gripper and mode {_in_words(actions)}. {verdict}"
    )


def _in_words(names: list[str]) -> str:
    return " or ".join(f"as in {name} ({_KNOWN_ORDERS[name]})" for name in names) or "as in no preset"


def _has(statistics: Statistics, width: int, *kinds: str) -> bool:
    return all(len(statistics.get(kind, ())) >= width for kind in kinds)
