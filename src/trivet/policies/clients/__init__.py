"""Clients for policy servers."""

from __future__ import annotations

from trivet.contract.errors import UsageError
from trivet.policies.policy import Policy, PolicySource


def connect(source: PolicySource) -> Policy:
    raise UsageError(f"No client speaks the protocol of {source.reference}.")
