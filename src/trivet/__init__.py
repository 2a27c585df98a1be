"""Evaluate robot manipulation policies in simulated kitchens."""

import importlib
from typing import TYPE_CHECKING, Any

from trivet.contract.action_spaces import (
    ActionRange,
    ActionScale,
    ActionSpace,
    BodyActionSpace,
    CompositeActionSpace,
    EEActionSpace,
    JointActionSpace,
    UnifiedActionSpace,
)
from trivet.contract.adapter import Adapter
from trivet.contract.benchmark import Benchmark, Embodiment
from trivet.contract.cameras import Camera, CameraCalibration, CameraIntrinsics
from trivet.contract.conventions import (
    BodyPart,
    CameraAxes,
    CameraOrientation,
    ChannelOrder,
    Command,
    DeltaOrigin,
    Frame,
    GripperFormat,
    ImageFit,
    ImageLayout,
    Interpolation,
    MissingDepth,
    MissingFrames,
    Modality,
    ModeCut,
    Mount,
    QuaternionSign,
    RotationFormat,
)
from trivet.contract.errors import TrivetError
from trivet.contract.normalization import Normalization
from trivet.contract.signature import ObservationSpace, PolicySignature
from trivet.contract.state_specs import (
    EEObservationSpec,
    GripperObservationSpec,
    JointObservationSpec,
    Proprioception,
    StateHistory,
    StateVector,
)
from trivet.contract.values import Action, Observation

if TYPE_CHECKING:
    from trivet.policies.server import serve
    from trivet.workflows.evaluation import evaluate as evaluate  # Not in `__all__`: a light install cannot load it.

__version__ = "0.1.0"

__all__ = [
    "Action",
    "ActionRange",
    "ActionScale",
    "ActionSpace",
    "Adapter",
    "Benchmark",
    "BodyActionSpace",
    "BodyPart",
    "Camera",
    "CameraAxes",
    "CameraCalibration",
    "CameraIntrinsics",
    "CameraOrientation",
    "ChannelOrder",
    "Command",
    "CompositeActionSpace",
    "DeltaOrigin",
    "EEActionSpace",
    "EEObservationSpec",
    "Embodiment",
    "Frame",
    "GripperFormat",
    "GripperObservationSpec",
    "ImageFit",
    "ImageLayout",
    "Interpolation",
    "JointActionSpace",
    "JointObservationSpec",
    "MissingDepth",
    "MissingFrames",
    "Modality",
    "ModeCut",
    "Mount",
    "Normalization",
    "Observation",
    "ObservationSpace",
    "PolicySignature",
    "Proprioception",
    "QuaternionSign",
    "RotationFormat",
    "StateHistory",
    "StateVector",
    "TrivetError",
    "UnifiedActionSpace",
    "serve",
]

# Loaded on first use, so that declaring a signature needs neither a simulator nor a network library.
_LAZY = {"evaluate": "trivet.workflows.evaluation", "serve": "trivet.policies.server"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'trivet' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)
