"""The form in which LeRobot's datasets, environments and checkpoints all speak, and how a signature travels in it."""

from __future__ import annotations

import base64
import re
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from trivet.adapters.single_step import single_step
from trivet.contract.cameras import Camera
from trivet.contract.conventions import ImageLayout, MissingFrames, Modality
from trivet.contract.errors import UsageError
from trivet.contract.signature import PolicySignature
from trivet.contract.spec import Spec
from trivet.contract.state_specs import StateVector
from trivet.contract.values import Observation

STATE, ACTION, IMAGES = "observation.state", "action", "observation.images."
_MARK = "trivet_signature_"
_LONGEST_DECLARATION = 1 << 20


def dataset_form(signature: PolicySignature) -> PolicySignature:
    """The same conventions, less what LeRobot does by itself: chunks, histories, and turning images into tensors."""
    if signature.adapters:
        raise UsageError(
            f"A LeRobot dataset cannot be written through the adapter {signature.adapters[0]}, which works only one "
            "way. Give a signature without adapters."
        )
    declared = tuple(signature.proprioception.declared())
    omits = signature.missing_frames is MissingFrames.OMIT
    return single_step(signature, "LeRobot").replace(
        cameras=[_plain(camera) for camera in signature.cameras if camera.modality is Modality.RGB],
        state_vectors=signature.state_vectors or [StateVector(parts=declared) for _ in declared[:1]],
        state_history=None,
        missing_frames=MissingFrames.BLACK if omits else signature.missing_frames,
        instruction=True,
    )


def _plain(camera: Camera) -> Camera:
    return camera.replace(
        name=re.sub(r"[^\w.-]", "_", camera.name.removeprefix(IMAGES)),
        source=camera.source or camera.name,
        shape=(*camera.height_and_width, 3),
        dtype="uint8",
        layout=ImageLayout.HWC,
        calibration=None,
        value_range=None,
        normalization=None,
        history_stride=1,
    )


def state_of(observation: Observation, signature: PolicySignature) -> NDArray[np.float32]:
    """LeRobot has one state, so the signature's vectors go end to end."""
    vectors = [observation.state[vector.name] for vector in signature.state_vectors]
    return np.concatenate([np.zeros(0, np.float32), *vectors])


def state_columns(signature: PolicySignature) -> list[tuple[str, int] | None]:
    """For each value of that state, its key in `Observation.state` and its place there. None for padding."""
    places = signature.proprioception.parts()
    columns: list[tuple[str, int] | None] = []
    for vector in signature.state_vectors:
        used = [(key, at) for key, span in map(places.__getitem__, vector.parts) for at in range(span.start, span.stop)]
        columns += [*used, *[None] * ((vector.width or len(used)) - len(used))]
    return columns


class Conventions(Spec):
    """What an export says of itself.

    Training copies nothing from a dataset into a checkpoint but its statistics. It copies all of those, so the
    conventions travel as the name of one more entry. Merging datasets keeps every name, and so shows if they disagree.
    """

    signature: PolicySignature
    trained_in: str | None = None
    """The simulator that drew the frames, unless it is the benchmark's first."""

    def as_name(self) -> str:
        # In hexadecimal, since LeRobot gives meaning to dots, slashes and some words in these names.
        return _MARK + base64.b16encode(zlib.compress(self.model_dump_json().encode(), 9)).decode()

    @classmethod
    def among(cls, names: Iterable[str]) -> Conventions | None:
        """Of the names in a dataset's or a checkpoint's statistics."""
        try:
            packed = (base64.b16decode(name.removeprefix(_MARK)) for name in names if name.startswith(_MARK))
            texts = {zlib.decompressobj().decompress(each, _LONGEST_DECLARATION) for each in packed}
            found = [cls.model_validate_json(text) for text in sorted(texts)]
        except (ValueError, zlib.error):
            raise UsageError(
                "The signature in these statistics is damaged, or from a later Trivet. Upgrade, or give --signature."
            ) from None
        if any(each.signature != found[0].signature for each in found):
            raise UsageError(
                "These statistics come from exports with different signatures, so no one signature fits. "
                "Export the runs together, and train again."
            )
        return max(found, key=lambda each: each.trained_in or "", default=None)
