"""Works out, from a policy's signature and a benchmark's contract, every conversion between them."""

from __future__ import annotations

import inspect
from dataclasses import dataclass

from trivet.adapters.actions import ActionConverter
from trivet.adapters.ensemble import Ensembler
from trivet.adapters.findings import Findings
from trivet.adapters.layout import ActionLayout
from trivet.adapters.observations import ObservationConverter
from trivet.adapters.robot import Robot
from trivet.contract.adapter import Adapter, defined_adapter
from trivet.contract.benchmark import Contract, Embodiment
from trivet.contract.signature import PolicySignature


@dataclass(frozen=True)
class ConversionPlan:
    """The converters work only if `findings` holds no mismatch."""

    findings: Findings
    signature: PolicySignature
    """What the policy consumes and emits, seen through the user's own adapters."""
    adapters: tuple[Adapter, ...]
    """The user's own, the one nearest to the policy first."""
    robot: Robot
    observations: ObservationConverter
    actions: ActionConverter
    ensembler: Ensembler | None


def plan(signature: PolicySignature, contract: Contract, execution_steps: int | None = None) -> ConversionPlan:
    """`execution_steps` replaces the signature's."""
    findings = Findings()
    adapters = []
    for name in signature.adapters:
        if (adapter := _own_adapter(name, findings)) is not None:
            adapters.append(adapter)
            signature = adapter.signature(signature)
    if execution_steps is not None and not 1 <= execution_steps <= signature.chunk_size:
        findings.refuse(
            "execution_steps",
            f"{execution_steps} actions cannot run from a chunk of {signature.chunk_size}.",
            f"ask for 1 to {signature.chunk_size}, or declare the policy's real chunk_size in its signature.",
        )
    elif execution_steps is not None:
        signature = signature.replace(execution_steps=execution_steps)

    robot = Robot(contract, embodiment_for(signature, contract))
    actions = ActionConverter(signature, robot, findings)
    ensembler = Ensembler(signature, findings) if signature.ensemble else None
    observations = ObservationConverter(signature, contract, robot, findings)
    if findings.mismatches and contract.extended is not None:
        _offer_extra_sensors(signature, contract.extended, findings)
    return ConversionPlan(findings, signature, tuple(adapters), robot, observations, actions, ensembler)


def _offer_extra_sensors(signature: PolicySignature, extended: Contract, findings: Findings) -> None:
    """Rewrites the fix of each mismatch in the observation that the extended contract would mend."""
    trial = Findings()
    ObservationConverter(signature, extended, Robot(extended, embodiment_for(signature, extended)), trial)
    for place, mismatch in enumerate(findings.mismatches):
        left = [each.fix for each in trial.mismatches if each.subject == mismatch.subject]
        if mismatch.subject.startswith(("state.", "camera.")) and mismatch.fix not in left:
            rest = f", and {left[0]}" if left else f", which the report will name; or {mismatch.fix}"
            findings.mismatches[place] = mismatch.replace(fix=f"give --extra-sensors{rest}")


def _own_adapter(name: str, findings: Findings) -> Adapter | None:
    adapter = defined_adapter(name)
    if adapter is None:
        findings.refuse(
            f"adapter.{name}",
            "no subclass of trivet.Adapter with this name is defined here.",
            "define it in the policy's file; for a served policy, in the file given as --signature file.py:NAME.",
        )
        return None
    description = inspect.cleandoc(adapter.__doc__ or "the policy's own adapter").partition("\n")[0]
    findings.convert(f"adapter.{name}", description, lossy=adapter.lossy)
    return adapter()


def embodiment_for(signature: PolicySignature, contract: Contract) -> Embodiment:
    """The first whose arm is driven as the policy drives it, by pose or by joints."""
    arm = type(ActionLayout.of(signature.action_space).arm)
    fitting = (each for each in contract.embodiments if isinstance(ActionLayout.of(each.action).arm, arm))
    return next(fitting, contract.embodiments[0])
