"""Chooses the signature that an export is written in."""

from __future__ import annotations

from collections.abc import Sequence

from trivet.adapters.plan import plan
from trivet.contract.benchmark import Contract, Embodiment
from trivet.contract.conventions import QuaternionSign
from trivet.contract.errors import UsageError, unknown_name
from trivet.contract.signature import PolicySignature
from trivet.policies.lerobot.form import dataset_form
from trivet.policies.signatures import choose_signature


def export_signature(
    contract: Contract, embodiment: Embodiment, choice: str | PolicySignature | None, cameras: Sequence[str] | None
) -> PolicySignature:
    """`embodiment` is the one that the episodes drove. Raises `UsageError`."""
    signature = dataset_form(choose_signature(choice).signature or _default(contract, embodiment))
    if cameras is not None:
        names = [camera.name for camera in signature.cameras]
        for name in cameras:
            if name not in names:
                raise unknown_name("colour camera", name, names)
        signature = signature.replace(cameras=[camera for camera in signature.cameras if camera.name in cameras])
    for camera in signature.cameras:
        if any(side % 2 for side in camera.height_and_width):
            raise UsageError(f"H.264 needs an even height and width, but {camera.name} has {camera.height_and_width}.")
    plan(signature, contract).findings.raise_if_refused()
    return signature


def _default(contract: Contract, embodiment: Embodiment) -> PolicySignature:
    """The benchmark's own, but the hand's quaternion keeps its sign, since a jump is hard to learn."""
    state = embodiment.proprioception
    if state.ee_pose and state.ee_pose.rotation.width == 4 and state.ee_pose.arm_count == 1:
        sign = QuaternionSign.CONTINUOUS_FROM_POSITIVE_X
        state = state.replace(ee_pose=state.ee_pose.replace(quaternion_sign=sign))
    return PolicySignature(action_space=embodiment.action, proprioception=state, cameras=contract.cameras)
