"""Evaluate robot manipulation policies in simulated kitchens."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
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

# Every name loads on first use: `trivet --help` needs neither NumPy nor pydantic, and declaring a signature needs
# neither a simulator nor a network library.
_FUNCTIONS = {"evaluate": "trivet.workflows.evaluation", "serve": "trivet.policies.server"}
_CONTRACT = "errors values conventions action_spaces cameras state_specs normalization signature adapter benchmark"


def __getattr__(name: str) -> Any:
    if name not in __all__ and name not in _FUNCTIONS:
        raise AttributeError(f"module 'trivet' has no attribute {name!r}")
    homes = [_FUNCTIONS[name]] if name in _FUNCTIONS else [f"trivet.contract.{each}" for each in _CONTRACT.split()]
    return next(getattr(module, name) for module in map(importlib.import_module, homes) if hasattr(module, name))


def __dir__() -> list[str]:
    return [*globals(), *__all__, "evaluate"]
