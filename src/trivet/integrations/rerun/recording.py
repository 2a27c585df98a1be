"""One episode as a Rerun recording, written step by step as it is played again."""

from __future__ import annotations

import itertools
import uuid
from collections.abc import Iterable

import numpy as np
import rerun as rr
from numpy.typing import NDArray

from trivet.contract.environment import EventKind
from trivet.contract.values import Observation
from trivet.integrations.rerun.layout import TIMELINE, layout
from trivet.integrations.rerun.scene import SceneMirror
from trivet.reports.events import PEAK_FORCE, ToldEvent, peak_force, told
from trivet.reports.plots import plots
from trivet.runs.replay.reenactment import PlayedStep, Reenactment
from trivet.runs.rollout.pictures import as_picture, newest_frame
from trivet.runs.rollout.queries import first_values
from trivet.runs.rollout.recording import action_series

_JPEG_QUALITY = 92
_PLAN_COLOUR, _TRAIL_COLOUR = (255, 150, 30), (70, 150, 255)
_LINE_COLOURS = (0x74AEF2FF, 0xF3A65AFF, 0xBB9AF0FF, 0x55C8D0FF, 0xEE8CBDFF, 0xB5C45AFF, 0xE8EAEDFF)
_TRAIL_STEPS = 60
_WITHOUT_ALARM = (EventKind.STAGE, EventKind.GRASPED, EventKind.RELEASED, EventKind.APPLIANCE, PEAK_FORCE)


def new_stream() -> rr.RecordingStream:
    stream = rr.RecordingStream("Trivet", recording_id=uuid.uuid4())
    stream.set_log_time_enabled(False)
    return stream


class EpisodeRecording:
    def __init__(self, stream: rr.RecordingStream, reenactment: Reenactment, name: str, about: str) -> None:
        """The reenactment has just begun."""
        self._stream, self._reenactment = stream, reenactment
        self._posed_scene = getattr(reenactment.environment, "posed_scene", None)
        scene = self._posed_scene() if self._posed_scene else None
        self._mirror = SceneMirror(stream, scene) if scene else None
        self._viewpoint = scene.viewpoint if scene else None
        self._trail: list[tuple[float, float, float]] = []
        self._pictures: dict[tuple[str, ...], None] = {}
        self._arranged_for: object = None
        self._rows_plotted = self._events_told = 0
        instruction = reenactment.environment.observe(()).instruction
        stream.send_recording_name(name)
        stream.log("world", rr.ViewCoordinates.RIGHT_HAND_Z_UP, static=True)
        stream.log("about", rr.TextDocument(f"{instruction or ''}\n\n{about}"), static=True)
        self._show_scene()
        self._tell([ToldEvent(0, EventKind.STAGE, f"Start: {instruction or name}")])
        stream.log("stage", rr.StateChange(state="start"))

    def add(self, step: PlayedStep) -> None:
        reenactment = self._reenactment
        if (inputs := reenactment.inputs(step)) is not None:
            self._stream.set_time(TIMELINE, sequence=len(reenactment.actions))
            self._show_inputs(inputs)
            path = reenactment.path(step)
            self._stream.log("world/plan", rr.LineStrips3D([path] if path else [], colors=_PLAN_COLOUR, radii=0.006))
        reenactment.take(step)
        self._show_scene()

    def add_picture(self, name: str, step: int, picture: NDArray[np.uint8]) -> None:
        self._stream.set_time(TIMELINE, sequence=step)
        self._show_picture(("pictures", name), picture)

    def catch_up(self, ending: str | None = None) -> None:
        """Adds the curves and events since the last call. Give the `ending` once there is one."""
        reenactment, stream = self._reenactment, self._stream
        evidence, steps = reenactment.environment.evidence(), len(reenactment.actions)
        series = {**evidence.series, **action_series(reenactment.actions, reenactment.contract)}
        curves, rows = plots(series, reenactment.contract), np.arange(self._rows_plotted, steps + bool(ending))
        for plot in curves:
            for colour, (name, values) in zip(itertools.cycle(_LINE_COLOURS), plot.lines.items()):
                path = rr.new_entity_path(["plots", plot.title, name or plot.unit])
                if len(values) == steps + 1 and len(rows):
                    stream.log(path, rr.SeriesLines(colors=colour), static=True)
                    times = [rr.TimeColumn(TIMELINE, sequence=rows)]
                    stream.send_columns(path, times, rr.Scalars.columns(scalars=values[rows].astype(float)))
        fresh = evidence.events[self._events_told :]
        for event in fresh:
            if event.kind is EventKind.STAGE:
                stream.set_time(TIMELINE, sequence=event.step)
                stream.log("stage", rr.StateChange(state=event.subject))
        last = [*peak_force(series), ToldEvent(steps, ending, f"Ended: {ending.replace('_', ' ')}")] if ending else []
        self._tell([*told(fresh), *last])
        self._rows_plotted, self._events_told = steps, len(evidence.events)
        wanted = [list(path) for path in self._pictures], [plot.title for plot in curves]
        if wanted != self._arranged_for:
            self._arranged_for = wanted
            stream.send_blueprint(layout(*wanted, self._viewpoint, 1 / reenactment.contract.step_seconds))

    def _tell(self, events: Iterable[ToldEvent]) -> None:
        for event in events:
            self._stream.set_time(TIMELINE, sequence=event.step)
            level = "INFO" if event.kind in (*_WITHOUT_ALARM, "success") else "WARN"
            self._stream.log("events", rr.TextLog(event.text, level=level))

    def _show_scene(self) -> None:
        self._stream.set_time(TIMELINE, sequence=len(self._reenactment.actions))
        if self._mirror and self._posed_scene:
            self._mirror.show(self._posed_scene())
        if hand := self._reenactment.hand():
            self._trail = [*self._trail[-_TRAIL_STEPS:], hand]
            self._stream.log("world/trail", rr.LineStrips3D([self._trail], colors=_TRAIL_COLOUR, radii=0.002))

    def _show_inputs(self, inputs: Observation) -> None:
        for name, sensor in inputs.sensors.items():
            if (frame := newest_frame(sensor)) is not None:
                self._show_picture(("inputs", "images", str(name)), as_picture(frame))
        arrays = {name: first_values(each) for name, each in inputs.state.items() if isinstance(each, np.ndarray)}
        lines = [f"{name}: {text}" for name, text in {"instruction": inputs.instruction, **arrays}.items()]
        self._stream.log("inputs/words", rr.TextDocument("\n".join(lines)))

    def _show_picture(self, path: tuple[str, ...], picture: NDArray[np.uint8]) -> None:
        self._pictures[path] = None
        self._stream.log(list(path), rr.Image(picture).compress(_JPEG_QUALITY))
