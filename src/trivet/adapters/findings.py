"""What planning finds: the conversions that it will make, and the differences that it cannot bridge."""

from __future__ import annotations

from dataclasses import dataclass, field

from trivet.contract.errors import IncompatiblePolicyError
from trivet.contract.spec import Spec


class Conversion(Spec):
    subject: str
    """The part of the signature, such as `action.gripper` or `camera.wrist`."""
    description: str
    lossy: bool = False


class Mismatch(Spec):
    subject: str
    problem: str
    fix: str


@dataclass
class Findings:
    """Each planner adds to this and carries on, so that one attempt shows all that is wrong."""

    conversions: list[Conversion] = field(default_factory=list)
    mismatches: list[Mismatch] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """Assumptions that the user should read before a run."""

    def convert(self, subject: str, description: str, *, lossy: bool = False) -> None:
        self.conversions.append(Conversion(subject=subject, description=description, lossy=lossy))

    def refuse(self, subject: str, problem: str, fix: str) -> None:
        self.mismatches.append(Mismatch(subject=subject, problem=problem, fix=fix))

    def raise_if_refused(self, heading: str = "The policy's signature does not fit this benchmark:") -> None:
        if self.mismatches:
            lines = [f"- {each.subject}: {each.problem}\n  Fix: {each.fix}" for each in self.mismatches]
            raise IncompatiblePolicyError("\n".join([heading, *lines]))
