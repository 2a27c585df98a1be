"""Reads poses, in any frame, from the state that a benchmark publishes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from trivet.adapters.findings import Findings
from trivet.adapters.rotations import QuaternionPose
from trivet.contract.benchmark import Contract, Embodiment
from trivet.contract.conventions import Frame

State = Mapping[str, NDArray[Any]]


class Robot:
    def __init__(self, contract: Contract, embodiment: Embodiment) -> None:
        self.embodiment = embodiment
        self.published = embodiment.proprioception
        self._fixed_base = None if contract.world_from_base is None else QuaternionPose.read(contract.world_from_base)
        self._world_from_mount = QuaternionPose()
        base = self.published.base_pose
        self.base_is_known = self._fixed_base is not None or (base is not None and base.frame is Frame.WORLD)

    def begin(self, state: State) -> None:
        """Take the first state of an episode."""
        if self.base_is_known:
            self._world_from_mount = self.world_from(Frame.BASE, state)

    def require_frames(self, subject: str, wanted: Frame, given: Frame, findings: Findings) -> None:
        """Refuse unless poses can be carried between the policy's frame and the benchmark's."""
        usable = (Frame.WORLD, Frame.BASE, Frame.MOUNT) if self.base_is_known else (given,)
        if wanted is not given and not (wanted in usable and given in usable):
            findings.refuse(
                subject,
                f"the benchmark uses the {given.name} frame, and publishes nothing that relates it to {wanted.name}.",
                f"declare {' or '.join(f'Frame.{frame.name}' for frame in usable)}, or convert with an Adapter.",
            )

    def world_from(self, frame: Frame, state: State) -> QuaternionPose:
        if frame is Frame.WORLD:
            return QuaternionPose()
        if frame is Frame.MOUNT:
            return self._world_from_mount
        if self._fixed_base is not None:
            return self._fixed_base
        assert self.published.base_pose is not None
        return QuaternionPose.read(state["base_pose"].tolist(), self.published.base_pose.rotation)

    def carry(self, pose: QuaternionPose, source: Frame, target: Frame, state: State) -> QuaternionPose:
        """The same pose, seen from `target` instead of `source`."""
        if source is target:
            return pose
        return self.world_from(target, state).inverse() @ self.world_from(source, state) @ pose

    def tool(self, frame: Frame, state: State) -> QuaternionPose:
        """The end effector's measured pose."""
        spec = self.published.ee_pose
        assert spec is not None
        return self.carry(QuaternionPose.read(state["ee_pose"].tolist(), spec.rotation), spec.frame, frame, state)
