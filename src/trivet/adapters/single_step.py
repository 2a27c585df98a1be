"""A signature for those who deal in one action at a time: a dataset's frames, or a Gymnasium environment's steps."""

from __future__ import annotations

from trivet.adapters.layout import ActionLayout
from trivet.contract.conventions import DeltaOrigin
from trivet.contract.errors import UsageError
from trivet.contract.signature import PolicySignature


def single_step(signature: PolicySignature, user: str) -> PolicySignature:
    """Without chunks. Raises `UsageError`, which names the `user`, if an action means nothing outside its chunk."""
    arm, statistics = ActionLayout.of(signature.action_space).arm, signature.action_normalization
    if arm and arm.delta_origin is DeltaOrigin.CHUNK_START:
        raise UsageError(
            f"{user} has one action for each step, and no chunk for DeltaOrigin.CHUNK_START to begin with. "
            "Declare absolute targets, with delta=False, and make them relative in the model."
        )
    if statistics and statistics.steps:
        raise UsageError(
            f"{user} has one action for each step, so it cannot use statistics for each step of a chunk. "
            "Leave out action_normalization, and normalise in the model."
        )
    return signature.replace(chunk_size=1, execution_steps=1, ensemble=None)
