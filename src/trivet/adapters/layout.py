"""Where each part of an action lies in its vector."""

from __future__ import annotations

from dataclasses import dataclass

from trivet.adapters.parts import ArmSpace
from trivet.contract.action_spaces import ActionSpace, BodyActionSpace, CompositeActionSpace, UnifiedActionSpace
from trivet.contract.conventions import ModeCut


@dataclass(frozen=True)
class ActionLayout:
    """An action space taken apart. Of a part that repeats, only the first is kept, and `repeats` says so."""

    spans: dict[str, slice]
    """By `arm`, `gripper`, `mobile_base`, `torso` and `mode`, in the order of the values."""
    arm: ArmSpace | None
    bodies: dict[str, BodyActionSpace]
    mode_cut: ModeCut | None
    length: int
    """Without padding."""
    repeats: bool

    @classmethod
    def of(cls, space: ActionSpace) -> ActionLayout:
        if isinstance(space, UnifiedActionSpace):
            return cls.of(space.payload) if space.payload else cls({}, None, {}, None, space.width, False)
        whole = space if isinstance(space, CompositeActionSpace) else CompositeActionSpace(groups=(space,))
        spans, bodies, arm, repeats = {}, {}, None, False
        for group, span in zip(whole.groups, whole.group_slices(), strict=True):
            name = group.part.value if isinstance(group, BodyActionSpace) else "arm"
            if name in spans:
                repeats = True
            elif isinstance(group, BodyActionSpace):
                bodies[name], spans[name] = group, span
            else:
                arm, repeats = group, repeats or group.arm_count > 1
                end = span.start + group.per_arm_length()
                spans["arm"] = slice(span.start, end - (group.gripper is not None))
                if group.gripper is not None:
                    spans["gripper"] = slice(end - 1, end)
        if whole.mode_slot is not None:
            spans["mode"] = slice(whole.mode_index(), whole.mode_index() + 1)
        in_order = dict(sorted(spans.items(), key=lambda item: item[1].start))
        return cls(in_order, arm, bodies, whole.mode_slot, whole.expected_length(), repeats)

    def describe(self) -> str:
        """Such as `arm 6, gripper 1`."""
        return ", ".join(f"{name} {span.stop - span.start}" for name, span in self.spans.items())
