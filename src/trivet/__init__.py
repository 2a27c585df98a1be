"""Evaluate robot manipulation policies in simulated kitchens."""

import importlib
from typing import TYPE_CHECKING, Any

from trivet.about import VERSION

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
    from trivet.contract.benchmark import Benchmark, Contract, Embodiment, Provenance, Simulator, SimulatorOptions, Task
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
        Prompt,
        QuaternionSign,
        RotationFormat,
    )
    from trivet.contract.environment import (
        Environment,
        EpisodeId,
        Event,
        EventKind,
        Evidence,
        Outcome,
        Stage,
        StageKind,
        Verdict,
        hash_state,
    )
    from trivet.contract.errors import InvalidActionError, SimulatorError, TrivetError
    from trivet.contract.normalization import Normalization
    from trivet.contract.signature import ObservationSpace, PolicySignature, TemporalEnsemble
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
    from trivet.processes.child import ChildProcess

    # These are not in `__all__`, since a light install cannot load them.
    from trivet.reports.comparison import compare as compare
    from trivet.runs.storage.folder import open_run as open_run
    from trivet.workflows.evaluation import evaluate as evaluate
    from trivet.workflows.studies.robustness import robustness as robustness
    from trivet.workflows.studies.sweep import sweep as sweep

__version__ = VERSION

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
    "ChildProcess",
    "Command",
    "CompositeActionSpace",
    "Contract",
    "DeltaOrigin",
    "EEActionSpace",
    "EEObservationSpec",
    "Embodiment",
    "Environment",
    "EpisodeId",
    "Event",
    "EventKind",
    "Evidence",
    "Frame",
    "GripperFormat",
    "GripperObservationSpec",
    "ImageFit",
    "ImageLayout",
    "Interpolation",
    "InvalidActionError",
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
    "Outcome",
    "PolicySignature",
    "Prompt",
    "Proprioception",
    "Provenance",
    "QuaternionSign",
    "RotationFormat",
    "Simulator",
    "SimulatorError",
    "SimulatorOptions",
    "Stage",
    "StageKind",
    "StateHistory",
    "StateVector",
    "Task",
    "TemporalEnsemble",
    "TrivetError",
    "UnifiedActionSpace",
    "Verdict",
    "hash_state",
    "serve",
]

# Every name loads on first use: `trivet --help` needs neither NumPy nor pydantic, and declaring a signature needs
# neither a simulator nor a network library.
_ELSEWHERE = {
    "evaluate": "trivet.workflows.evaluation",
    "open_run": "trivet.runs.storage.folder",
    "compare": "trivet.reports.comparison",
    "sweep": "trivet.workflows.studies.sweep",
    "robustness": "trivet.workflows.studies.robustness",
    "serve": "trivet.policies.server",
    "ChildProcess": "trivet.processes.child",
}
_CONTRACT = (
    "errors",
    "values",
    "conventions",
    "action_spaces",
    "cameras",
    "state_specs",
    "normalization",
    "signature",
    "adapter",
    "benchmark",
    "environment",
)


def __getattr__(name: str) -> Any:
    if name not in __all__ and name not in _ELSEWHERE:
        raise AttributeError(f"module 'trivet' has no attribute {name!r}")
    homes = [_ELSEWHERE[name]] if name in _ELSEWHERE else [f"trivet.contract.{each}" for each in _CONTRACT]
    return next(getattr(module, name) for module in map(importlib.import_module, homes) if hasattr(module, name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, *_ELSEWHERE})
