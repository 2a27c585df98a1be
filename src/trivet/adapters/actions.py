"""Plans and makes the conversion of a policy's action to a benchmark's."""

from __future__ import annotations

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from trivet.adapters.arms import SLACK, EndEffector, Joints
from trivet.adapters.findings import Findings
from trivet.adapters.layout import ActionLayout
from trivet.adapters.normalizer import Normalizer
from trivet.adapters.parts import Convert, Moment, constant, plan_body, plan_gripper, plan_mode
from trivet.adapters.robot import Robot, State
from trivet.adapters.rotations import NO_TURN, encode
from trivet.contract.action_spaces import EEActionSpace, JointActionSpace
from trivet.contract.errors import InvalidActionError
from trivet.contract.signature import PolicySignature

LARGEST_VALUE = 1e30
"""Far enough below the largest float that no conversion overflows."""
_OVERSHOOT = 0.1
"""A network that has learnt values of 1, as for a gripper, misses them by this much on either side."""
_ARM_KINDS = {"ee": "end-effector poses", "joint": "joint angles"}


class ActionConverter:
    """Converts one row of a chunk, on the step when it runs, so that it can use the state measured then."""

    def __init__(self, signature: PolicySignature, robot: Robot, findings: Findings) -> None:
        embodiment = robot.embodiment
        self.policy, self.benchmark = ActionLayout.of(signature.action_space), ActionLayout.of(embodiment.action)
        self._robot, self._findings = robot, findings
        self._width = embodiment.action.expected_length()
        self._limits = embodiment.action_range
        self.units = (self._limits and self._limits.scale) or (1.0,) * self._width
        self.arm: EndEffector | Joints | None = None
        self._parts: list[tuple[slice, slice, Convert | None]] = []
        """Where each part is read, where it is written, and its conversion."""

        self.normalizer = None
        if (statistics := signature.action_normalization) is not None:
            self.normalizer = Normalizer(statistics, self.policy.length)
            findings.convert(
                "action.normalization",
                "clipped to -1 and 1, then " * statistics.clip
                + "undone with the signature's statistics"
                + ", a row for each step of the chunk" * bool(statistics.steps),
                lossy=statistics.clip,
            )
        if padding := signature.action_space.expected_length() - self.policy.length:
            findings.convert("action.padding", f"the last {padding} values are dropped")
        if signature.action_space == embodiment.action and (self.policy.repeats or not self.policy.spans):
            self._parts.append((slice(self.policy.length), slice(self.policy.length), None))
        else:
            self._plan_parts()

        self.reads_state = bool(self.arm and self.arm.reads_state) or any(
            body.frame is not self.benchmark.bodies.get(name, body).frame for name, body in self.policy.bodies.items()
        )
        self.assumes_units = bool(self.arm and self.arm.assumes_units)
        """Whether the arm's deltas are taken to be in the benchmark's units, for want of a scale."""

    def reset(self) -> None:
        if self.arm is not None:
            self.arm.reset()

    def __call__(
        self, row: NDArray[np.float64], state: State, state_at_query: State, counts: Counter[str]
    ) -> NDArray[np.float64]:
        """Converts a single action as the policy returned it, which counts as the first of its chunk."""
        return self.convert(self.unnormalized(row[None])[0], state, state_at_query, counts)

    def unnormalized(self, chunk: NDArray[np.float64]) -> NDArray[np.float64]:
        """The chunk without its padding, in the units that the signature's action space declares."""
        chunk = chunk[:, : self.policy.length]
        return self.normalizer.undo(chunk, np.arange(len(chunk))) if self.normalizer else chunk

    def convert(
        self, row: NDArray[np.float64], state: State, state_at_query: State, counts: Counter[str]
    ) -> NDArray[np.float64]:
        """Takes a row of `unnormalized`."""
        if not (np.abs(row) < LARGEST_VALUE).all():
            raise InvalidActionError(f"The action holds a value that is not finite, or is vast: {row.tolist()}.")
        values = row.tolist()
        cut = self.policy.mode_cut
        mode_is_high = cut is not None and cut.is_high(values[self.policy.spans["mode"].start])
        moment = Moment(state, state_at_query, mode_is_high, counts)
        converted = [0.0] * self._width
        for source, target, convert in self._parts:
            converted[target] = convert(values[source], moment) if convert else values[source]
        self._clip(converted, counts)
        return np.array(converted)

    def _clip(self, values: list[float], counts: Counter[str]) -> None:
        if self._limits is None:
            return
        # A controller with units of its own saturates by design, so no value is too large for it.
        saturates = self._limits.scale is not None
        clipped, worst = 0, 0.0
        for _, target, convert in self._parts:
            for index in range(*target.indices(self._width)):
                low, value, high = self._limits.low[index], values[index], self._limits.high[index]
                if low <= value <= high:
                    continue
                excess = max(low - value, value - high)
                if not saturates and not excess <= SLACK:
                    raise InvalidActionError(f"Action value {index} is {value:.4g}, far outside {low:g} to {high:g}.")
                clipped, worst = clipped + (excess > 1e-6), max(worst, excess)
                if convert or not saturates:
                    values[index] = min(max(value, low), high)
        counts["clipped_values"] += clipped
        counts["clipped_steps"] += worst > (_OVERSHOOT if saturates else 1e-6)

    def _plan_parts(self) -> None:
        policy, benchmark, findings = self.policy, self.benchmark, self._findings
        if not policy.spans or not benchmark.spans or policy.repeats or benchmark.repeats:
            self._refuse_layout()
            return
        for name in policy.spans:
            if name not in benchmark.spans and name != "mode":
                findings.refuse(
                    f"action.{name}",
                    f"the policy drives a part that this robot lacks; it takes {benchmark.describe()}.",
                    "remove it. Values at the end can be ignored with UnifiedActionSpace(width=..., payload=...).",
                )
        shared = [name for name in policy.spans if name in benchmark.spans]
        if shared != [name for name in benchmark.spans if name in shared]:
            findings.convert("action.order", f"{', '.join(policy.spans)} to {', '.join(benchmark.spans)}")

        converts = self._plan_arm() if benchmark.arm else {}
        for name, body in benchmark.bodies.items():
            if name in policy.bodies:
                units = body.scale or self.units[benchmark.spans[name]]
                converts[name] = plan_body(policy.bodies[name], body, units, self._robot, findings)
            else:
                converts[name] = self._hold_still(name, body.command != "absolute", (0.0,) * body.dof)
        if benchmark.mode_cut is not None:
            forced = self.arm.forced_mode if self.arm else None
            converts["mode"] = plan_mode(policy.mode_cut, benchmark.mode_cut, forced, findings)
        elif policy.mode_cut is not None and benchmark.arm and benchmark.arm.delta:
            findings.refuse("action.mode", "the benchmark has no mode value.", "remove mode_slot.")
        self._parts = [(policy.spans.get(name, slice(0)), benchmark.spans[name], converts[name]) for name in converts]

    def _plan_arm(self) -> dict[str, Convert | None]:
        own, theirs, findings = self.policy.arm, self.benchmark.arm, self._findings
        assert theirs is not None
        if isinstance(own, EEActionSpace) and isinstance(theirs, EEActionSpace):
            units = self.units[self.benchmark.spans["arm"]]
            self.arm = EndEffector(own, theirs, units, self.benchmark.mode_cut is not None, self._robot, findings)
        elif isinstance(own, JointActionSpace) and isinstance(theirs, JointActionSpace):
            self.arm = Joints(own, theirs, self._robot, findings)
        elif own is not None:
            findings.refuse(
                "action.arm",
                f"the policy sends {_ARM_KINDS[own.kind]}, and the benchmark takes only {_ARM_KINDS[theirs.kind]}.",
                f"declare an {type(theirs).__name__}, with an Adapter if the policy needs kinematics.",
            )

        converts: dict[str, Convert | None] = {}
        if self.arm is not None:
            converts["arm"] = None if self.arm.untouched else self.arm
        elif own is None:
            still = (
                (0.0,) * theirs.dof if theirs.kind == "joint" else (0.0, 0.0, 0.0, *encode(NO_TURN, theirs.rotation))
            )
            converts["arm"] = self._hold_still("arm", theirs.delta, still)
        if theirs.gripper is not None:
            grips = own or theirs.replace(gripper=None, gripper_threshold=None)
            converts["gripper"] = plan_gripper(grips, theirs, self._robot, findings)
        return converts

    def _hold_still(self, name: str, possible: bool, values: tuple[float, ...]) -> Convert:
        if possible:
            self._findings.convert(f"action.{name}", "the policy does not drive it, so it is held still")
        else:
            self._findings.refuse(f"action.{name}", "the benchmark needs a target for it.", "add that group.")
        return constant(values)

    def _refuse_layout(self) -> None:
        if not self.policy.spans:
            problem = "a UnifiedActionSpace without a payload does not say what its values mean."
            fix = "declare payload=... with the action space that fills its first values."
        elif self.policy.repeats and not self.benchmark.repeats:
            problem = f"the policy drives several arms or repeats a group; the robot takes {self.benchmark.describe()}."
            fix = "declare one arm (arm_count=1) and each other part once."
        else:
            problem, fix = "this benchmark's action cannot be converted.", "declare the one that `trivet list` prints."
        self._findings.refuse("action", problem, fix)
