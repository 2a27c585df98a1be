"""Makes a checkpoint's signature: conventions from its export or from the user, and all else from the checkpoint."""

from __future__ import annotations

from dataclasses import dataclass

from trivet.adapters.findings import Findings
from trivet.contract.cameras import Camera
from trivet.contract.errors import IncompatiblePolicyError, UsageError
from trivet.contract.normalization import Normalization
from trivet.contract.signature import PolicySignature
from trivet.contract.state_specs import Proprioception
from trivet.policies.lerobot.checkpoint import Checkpoint
from trivet.policies.lerobot.form import IMAGES, STATE, Conventions, dataset_form, state_columns
from trivet.policies.lerobot.orders import has_switches_in_place, misplaced_quaternions, suggestion
from trivet.signatures import ROBOCASA365, ROBOCASA365_DATASET

_ROBOCASAS_NAMES = {camera.source: camera.name for camera in ROBOCASA365_DATASET.cameras}


@dataclass(frozen=True)
class Fitted:
    signature: PolicySignature
    """In the form of a dataset, so without chunks."""
    features: dict[str, str]
    """What the checkpoint's processors call each of its cameras."""
    trained_in: str | None
    warnings: list[str]


def fit(checkpoint: Checkpoint, declared: PolicySignature | None) -> Fitted:
    """Raises `IncompatiblePolicyError`, with each mismatch."""
    exported = Conventions.among(checkpoint.statistics) if declared is None else None
    if exported is None and declared is None:
        raise IncompatiblePolicyError(
            "The checkpoint does not say in which order its state and action come, and a wrong guess would score 0 "
            f"without an error. {suggestion(checkpoint)} Give --signature: a preset, or your own as path/file.py:NAME."
        )
    signature = exported.signature if exported else _in_dataset_form(declared)
    findings = Findings()
    # An export knows the size of its images, whereas a fine-tuned model lists that of its base.
    cameras = _fit_cameras(signature, checkpoint, findings, resize=exported is None)
    signature = _fit_state(signature.replace(cameras=list(cameras.values())), checkpoint, findings)
    if (width := signature.action_space.expected_length()) != checkpoint.action_width:
        findings.refuse(
            "action",
            f"the checkpoint gives {checkpoint.action_width} values, and the signature declares {width}.",
            "declare the action space that it was trained on, in a UnifiedActionSpace if it was padded.",
        )
    for name in checkpoint.inputs:
        if name != STATE and len(checkpoint.inputs[name]) != 3:
            findings.refuse(name, "a policy is given only cameras and one state.", "train without this feature.")
    findings.raise_if_refused("The signature does not fit this checkpoint:")
    features = {camera.name: feature for feature, camera in cameras.items()}
    if exported:
        return Fitted(signature, features, exported.trained_in, [])
    return Fitted(signature, features, None, _departures(signature, checkpoint) or _doubts(signature, checkpoint))


def _in_dataset_form(declared: PolicySignature | None) -> PolicySignature:
    assert declared is not None
    # Adapters run outside the policy, so it need not look through them.
    return dataset_form(declared.replace(adapters=())).replace(adapters=declared.adapters)


def _fit_cameras(
    signature: PolicySignature, checkpoint: Checkpoint, findings: Findings, *, resize: bool
) -> dict[str, Camera]:
    """By feature, under the name that the checkpoint's processors expect before they rename it."""
    found = {}
    for feature, (_, height, width) in checkpoint.cameras.items():
        name = next((old for old, new in checkpoint.renamed.items() if new == feature), feature)
        wanted = {each.removeprefix(IMAGES) for each in (feature, name)}
        by_name = (camera for camera in signature.cameras if camera.name in wanted)
        by_source = (
            camera for camera in signature.cameras if wanted & {camera.source, _ROBOCASAS_NAMES.get(camera.source)}
        )
        if camera := next(by_name, None) or next(by_source, None):
            found[name] = camera.replace(shape=(height, width, 3)) if resize else camera
        else:
            short, offered = feature.removeprefix(IMAGES), ", ".join(each.name for each in signature.cameras)
            findings.refuse(
                f"camera.{short}",
                f"the checkpoint reads it, and the signature has {offered or 'no camera'}.",
                f"declare Camera(name={short!r}, source=..., shape=({height}, {width}, 3)).",
            )
    return found


def _fit_state(signature: PolicySignature, checkpoint: Checkpoint, findings: Findings) -> PolicySignature:
    widths, width = checkpoint.state_widths, len(state_columns(signature))
    if widths == (0,):
        return signature.replace(proprioception=Proprioception(), state_vectors=())
    if width not in widths:
        findings.refuse(
            "state",
            f"the checkpoint reads {widths[0]} values, and the signature packs {width}.",
            "declare a StateVector with the parts that it was trained on, in their order.",
        )
        return signature
    for problem in misplaced_quaternions(signature, checkpoint):
        findings.refuse("state", problem, f"declare the order that it was trained on. {suggestion(checkpoint)}")
    statistics = checkpoint.statistics.get(STATE, {})
    if len(signature.state_vectors) > 1 or not {"mean", "std"} <= statistics.keys():
        return signature
    trained = Normalization(mean=statistics["mean"][:width].tolist(), std=statistics["std"][:width].tolist())
    return signature.replace(state_vectors=[signature.state_vectors[0].replace(statistics=trained)])


def _departures(signature: PolicySignature, checkpoint: Checkpoint) -> list[str]:
    """From the signature that the checkpoint carries, which is that of the very data that it was trained on."""
    try:
        carried = fit(checkpoint, None).signature
    except UsageError:
        return []
    fields = [name for name, value in signature if value != getattr(carried, name)]
    warning = (
        f"--signature differs in {', '.join(fields)} from that of the export which the checkpoint was trained on. "
        "Leave it out, unless that is what you mean to test."
    )
    return [warning] if fields else []


def _doubts(signature: PolicySignature, checkpoint: Checkpoint) -> list[str]:
    """Not a refusal, since a gripper may have been trained on values between its ends."""
    for other in (ROBOCASA365, ROBOCASA365_DATASET):
        is_as_wide = other.action_space.expected_length() == checkpoint.action_width
        if is_as_wide and has_switches_in_place(other, checkpoint) and not has_switches_in_place(signature, checkpoint):
            return [f"The checkpoint's actions seem to be in another order than declared. {suggestion(checkpoint)}"]
    return []
