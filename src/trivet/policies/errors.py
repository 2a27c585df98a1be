"""What can go wrong with a policy, beyond its output and the connection to it."""

from __future__ import annotations

from trivet.contract.errors import TrivetError


class ServedPolicyError(Exception):
    """The policy raised an exception in its server. The text holds the traceback, if the server sent one."""

    def __init__(self, address: str, report: str) -> None:
        super().__init__(address, report)

    def __str__(self) -> str:
        address, report = self.args
        return f"The policy at {address} raised an exception:\n{report.rstrip()}"


class PolicyChangedError(TrivetError):
    """The policy is no longer the one that the run began with. Going on would mix two policies in one score."""

    @classmethod
    def of_file(cls, name: str, when: str) -> PolicyChangedError:
        return cls(f"{name} changed {when}. Evaluate a copy that nothing writes to.")


class PolicyMemoryError(TrivetError):
    """One episode's actions would depend on what the policy remembers of another."""
