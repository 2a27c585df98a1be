"""What can go wrong with a policy behind a server, beyond the connection itself."""

from trivet.contract.errors import TrivetError


class ServedPolicyError(Exception):
    """The policy raised an exception in its server. The text holds the traceback, if the server sent one."""

    def __init__(self, address: str, report: str) -> None:
        super().__init__(address, report)

    def __str__(self) -> str:
        address, report = self.args
        return f"The policy at {address} raised an exception:\n{report.rstrip()}"


class PolicyChangedError(TrivetError):
    """Another policy now answers at the address. Retrying would mix two policies in one score."""
