"""Plans and makes the conversion of a benchmark's observation to the one that a policy declares."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

from trivet.adapters.findings import Findings
from trivet.adapters.history import History
from trivet.adapters.robot import Robot
from trivet.adapters.sensors import Sensor, find_source
from trivet.adapters.state import StateConverter
from trivet.contract.benchmark import Contract
from trivet.contract.conventions import MissingFrames, Prompt
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Observation

_MISSING_FRAMES = {
    MissingFrames.WAIT: "the robot holds still and the policy is not asked",
    MissingFrames.BLACK: "the policy gets a blank image in its place",
    MissingFrames.OMIT: "the policy gets no entry for it",
}


class ObservationConverter:
    """Steps count from the episode's first query, and the policy is queried every `signature.execution_steps`."""

    def __init__(self, signature: PolicySignature, contract: Contract, robot: Robot, findings: Findings) -> None:
        self._signature = signature
        self._state = StateConverter(signature, robot, findings)
        self._sensors = [
            Sensor(camera, source, robot, findings)
            for camera in signature.cameras
            if (source := find_source(camera, contract.cameras, findings))
        ]
        self.cameras = tuple(dict.fromkeys(sensor.source for sensor in self._sensors))
        """The benchmark's names for all that a query needs."""

        period = signature.execution_steps
        self._clips = {
            sensor: History(sensor.wanted.frames, sensor.wanted.history_stride, period)
            for sensor in self._sensors
            if sensor.wanted.frames is not None
        }
        self._states: dict[str, History] = {}
        if (history := signature.state_history) is not None:
            names = [*signature.proprioception.declared(), *(vector.name for vector in signature.state_vectors)]
            self._states = {name: History(history.steps, history.stride, period) for name in names}
            spacing = f", {history.stride} steps apart" * (history.stride > 1)
            findings.convert("state", f"a time axis of length {history.steps}{spacing}, oldest first")
        if signature.prompt is Prompt.TASK_NAME:
            findings.convert("instruction", "the task's name in place of the episode's sentence", lossy=True)
        if contract.cameras_can_be_absent and self.cameras:
            rule = signature.missing_frames
            findings.notices.append(
                f"Until a camera has delivered its first frame, {_MISSING_FRAMES[rule]} (MissingFrames.{rule.name})."
            )

    def reset(self) -> None:
        self._state.reset()
        for history in (*self._clips.values(), *self._states.values()):
            history.reset()

    def must_wait(self, observation: Observation) -> bool:
        waits = self._signature.missing_frames is MissingFrames.WAIT
        return waits and any(name not in observation.sensors for name in self.cameras)

    def remembered_cameras(self, step: int) -> tuple[str, ...] | None:
        """The cameras that a later query shows from this step. None if it shows nothing of it, not even the state."""
        cameras = tuple({sensor.source: None for sensor, clip in self._clips.items() if clip.wants(step)})
        return cameras if cameras or any(history.wants(step) for history in self._states.values()) else None

    def remember(self, observation: Observation, step: int) -> None:
        """Take a step between two queries."""
        if any(history.wants(step) for history in self._states.values()):
            self._keep_state(observation, step)
        for sensor, clip in self._clips.items():
            if clip.wants(step) and (frame := self._frame(sensor, observation)) is not None:
                clip.keep(step, frame)

    def __call__(self, observation: Observation, step: int) -> Observation:
        """The policy's observation for a query."""
        state = self._keep_state(observation, step)
        state |= {name: history.stack(step) for name, history in self._states.items()}
        images, calibrations = {}, {}
        for sensor in self._sensors:
            name, frame = sensor.wanted.name, self._frame(sensor, observation)
            if frame is not None and (clip := self._clips.get(sensor)):
                clip.keep(step, frame)
                frame = clip.stack(step)
            if frame is not None:
                images[name] = frame
            if (calibration := sensor.calibration(observation)) is not None:
                calibrations[name] = calibration
        words = observation.task if self._signature.prompt is Prompt.TASK_NAME else observation.instruction
        instruction = words if self._signature.instruction else None
        return Observation(state, images, instruction, observation.time, calibrations, observation.task)

    def _keep_state(self, observation: Observation, step: int) -> dict[str, NDArray[Any]]:
        state = self._state(observation.state)
        for name, history in self._states.items():
            history.keep(step, state[name])
        return state

    def _frame(self, sensor: Sensor, observation: Observation) -> NDArray[Any] | None:
        if sensor.source in observation.sensors:
            return sensor.convert(observation.sensors[sensor.source])
        return None if self._signature.missing_frames is MissingFrames.OMIT else sensor.convert.blank()
