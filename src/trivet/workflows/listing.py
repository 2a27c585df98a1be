"""Describes the benchmarks and their contracts, with no simulator."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from trivet.adapters.layout import ActionLayout
from trivet.contract.action_spaces import EEActionSpace
from trivet.contract.benchmark import Benchmark, Contract, Embodiment
from trivet.contract.cameras import Camera
from trivet.contract.signature import PolicySignature
from trivet.contract.source import signature_source
from trivet.contract.state_specs import EEObservationSpec, GripperObservationSpec, StateSpec
from trivet.workflows.columns import columns


def summary(benchmark: Benchmark) -> dict[str, Any]:
    """As plain JSON data."""
    return {
        "name": benchmark.name,
        "summary": benchmark.summary,
        "tasks": [task.name for task in benchmark.tasks],
        "episodes_per_task": benchmark.episodes_per_task,
        "splits": list(benchmark.splits),
        "horizons": list(benchmark.horizons),
        "simulators": [simulator.name for simulator in benchmark.simulators],
    }


def details(benchmark: Benchmark) -> dict[str, Any]:
    """The summary and the contract, as plain JSON data."""
    contract = benchmark.contract
    return summary(benchmark) | {
        "max_steps": {task.name: dict(task.horizons) for task in benchmark.tasks},
        "step_seconds": contract.step_seconds,
        "embodiments": [embodiment.model_dump(mode="json") for embodiment in contract.embodiments],
        "signature": _to_paste(contract.signature).model_dump(mode="json"),
        "cameras": [camera.model_dump(mode="json") for camera in contract.cameras],
        "extra_sensors": contract.extended and _to_paste(contract.extended.signature).model_dump(mode="json"),
    }


def overview_text(benchmarks: Iterable[Benchmark]) -> str:
    rows = [
        (each.name, f"{len(each.tasks)} x {each.episodes_per_task}", _names(each.simulators), each.summary)
        for each in benchmarks
    ]
    table = columns([("Benchmark", "Tasks x episodes", "Simulators", ""), *rows], indent="")
    return "\n".join([*table, "", "`trivet list BENCHMARK` prints its tasks, its contract and a signature to paste."])


def details_text(benchmark: Benchmark) -> str:
    contract, horizon = benchmark.contract, benchmark.horizons[0]
    settings = [
        ("Episodes a task", str(benchmark.episodes_per_task)),
        ("Simulators", _names(benchmark.simulators)),
        ("Splits", ", ".join(benchmark.splits)),
        ("Horizons", ", ".join(benchmark.horizons)),
        ("Control", f"{1 / contract.step_seconds:g} Hz"),
    ]
    tasks = [(task.name, task.task_set, f"{task.horizons[horizon]} steps") for task in benchmark.tasks]
    observation = _observation_rows(contract)
    extra = [row for row in _observation_rows(contract.extended or contract) if row not in observation]
    sections = [
        [f"{benchmark.name}: {benchmark.summary}", *columns(settings)],
        ["Tasks", *columns(tasks)],
        ["Observation", *columns(observation)],
        *([["Observation, with --extra-sensors", *columns(extra)]] if extra else []),
        *([f"Action ({each.name})", *columns(_action_rows(each))] for each in contract.embodiments),
        ["This signature needs no conversion. Paste it beside your policy, and change it to say what yours does."],
        [signature_source(_to_paste(contract.signature))],
    ]
    return "\n\n".join("\n".join(section) for section in sections)


def _observation_rows(contract: Contract) -> list[tuple[str, str]]:
    state = contract.embodiments[0].proprioception.declared()
    return [
        *((f'state["{name}"]', _state_meaning(spec, name)) for name, spec in state.items()),
        *((f'sensors["{camera.name}"]', _camera_meaning(camera)) for camera in contract.cameras),
        ("instruction", "the task, in words"),
    ]


def _to_paste(signature: PolicySignature) -> PolicySignature:
    """Without the lenses, on which it would go on insisting after a change of an image's size."""
    return signature.replace(
        cameras=[
            camera.replace(calibration=camera.calibration and camera.calibration.replace(intrinsics=None))
            for camera in signature.cameras
        ]
    )


def _names(named: Iterable[Any]) -> str:
    return ", ".join(each.name for each in named)


def _state_meaning(spec: StateSpec, name: str = "") -> str:
    if isinstance(spec, GripperObservationSpec):
        if spec.encoding is None:
            return f"{spec.dim} finger positions in metres" + ", the second one negative" * (spec.dim == 2)
        return "gripper, {:g} closed to {:g} open".format(*spec.encoding.closed_and_open)
    if isinstance(spec, EEObservationSpec):
        meaning = f"x, y, z in metres and {_rotation(spec.rotation)}, in the {spec.frame} frame"
    elif name == "torso_pos":
        meaning = f"{spec.dof} lift position{'s' * (spec.dof > 1)}, in metres"
    else:
        meaning = f"{spec.dof} joint {'speeds, in rad/s' if name == 'joint_vel' else 'positions, in radians'}"
    return f"{meaning}; {_state_meaning(spec.gripper)}" if spec.gripper else meaning


def _rotation(form: str) -> str:
    return {"quaternion": "a quaternion (x, y, z, w)", "axis_angle": "an axis-angle"}.get(form, form)


def _camera_meaning(camera: Camera) -> str:
    kind = {"rgb": camera.channel_order.name, "depth": "depth in metres"}.get(camera.modality, camera.modality)
    shape = " x ".join(map(str, camera.shape))
    return f"{shape} {camera.dtype}, {kind}, {camera.orientation}" + ", calibrated" * bool(camera.calibration)


def _action_rows(embodiment: Embodiment) -> list[tuple[str, str, str]]:
    layout = ActionLayout.of(embodiment.action)
    scale = embodiment.action_range and embodiment.action_range.scale
    return [
        (
            str(span.start) if span.stop - span.start == 1 else f"{span.start}-{span.stop - 1}",
            name,
            _part_meaning(name, layout, scale[span] if scale else (), embodiment.gripper_cut),
        )
        for name, span in layout.spans.items()
    ]


def _part_meaning(name: str, layout: ActionLayout, units: tuple[float, ...], gripper_cut: float | None) -> str:
    arm = layout.arm
    if name == "mode":
        high = {"binary_0": "above 0", "binary_0.5": "from 0.5"}[str(layout.mode_cut)]
        return f"{high}, the arm's offset is from its previous target; otherwise from its measured pose"
    if name in layout.bodies:
        body = layout.bodies[name]
        meaning = f"{body.command}{f' (forward, left, yaw) in the {body.frame} frame' if body.frame else ''}"
        return f"{meaning}; 1 means {', '.join(f'{unit:g}' for unit in units)} in SI units" if units else meaning
    assert arm is not None
    if name == "gripper":
        assert arm.gripper is not None
        ends = "{:g} closed, {:g} open".format(*arm.gripper.closed_and_open)
        return ends if gripper_cut is None else f"{ends}; closes at {gripper_cut:g}"
    if not isinstance(arm, EEActionSpace):
        return f"{'changes of ' * arm.delta}joint angles in radians"
    meaning = "offset of the target" if arm.delta else "target"
    meaning += f": x, y, z and {_rotation(arm.rotation)}, in the {arm.frame} frame"
    return f"{meaning}; 1 means {units[0]:g} m or {units[3]:g} rad" if units else f"{meaning}, in metres"
