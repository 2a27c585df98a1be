"""Fallow's own interface, for those who write their own loop."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any, Self

from numpy.typing import NDArray

from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import EpisodeId, Outcome, Verdict
from trivet.contract.errors import UsageError, unknown_name
from trivet.contract.values import Action, Observation
from trivet.fallow.actions import parse_action
from trivet.fallow.contract import CONTRACT, HORIZON_STEPS, SPLITS
from trivet.fallow.expert.baseline import expert_steps
from trivet.fallow.reset_audit import open_environment
from trivet.fallow.scene_files.files import load_stage
from trivet.fallow.station.building import built_in_model
from trivet.fallow.tasks import find_task
from trivet.render.renderer import check_renderer
from trivet.sim.engines import BUILTIN


class Session:
    """One Fallow task for a loop of your own, episode after episode.

    Args:
        stage_path: A file that `trivet stage` wrote, perhaps edited since, or None for the built-in station.
        task: `lid`, `pan`, `drawer`, `pour` or `oven`.
        sensors: Whether observations have camera images.
        renderer: `raster`, `gl` or `pathtrace`.
        audit_reset: Whether each reset first proves that nothing leaks through it.
        sim: `builtin` for MuJoCo, or `physx`, which needs that extra.

    Example:
        with Session(None, "lid") as session:
            observation, terminated = session.reset(1000, "heldout"), False
            while not terminated:
                observation, terminated = session.step(policy(observation))
            print(session.result["outcome"])
    """

    def __init__(
        self,
        stage_path: str | os.PathLike[str] | None,
        task: str,
        sensors: bool = True,
        *,
        renderer: str = "raster",
        audit_reset: bool = False,
        sim: str = BUILTIN,
    ) -> None:
        rules = find_task(task)
        check_renderer(renderer)
        model = built_in_model(rules) if stage_path is None else load_stage(stage_path, rules)
        options = SimulatorOptions(renderer=renderer, sensors=sensors, audit_reset=audit_reset)
        self._environment = open_environment(model, rules, options, sim)
        self._cameras = [camera.name for camera in CONTRACT.cameras] if sensors else []
        self._horizon = HORIZON_STEPS[rules.name]
        self._episode: EpisodeId | None = None
        self.result: dict[str, Any] | None = None
        """Once the episode has ended, its record: JSON data with the keys of a run's episode file."""

    def reset(self, seed: int = 0, split: str = SPLITS[0], index: int = 0) -> Observation:
        """Start episode `index` of a run with this seed and split, and return its first observation."""
        if split not in SPLITS:
            raise unknown_name("split", str(split), SPLITS)
        for name, number in (("A seed", seed), ("An index", index)):
            if not isinstance(number, Integral) or number < 0:
                raise UsageError(f"{name} is a whole number from 0 up, not {number!r}.")
        self.result = self._episode = None
        episode = EpisodeId(task=self._environment.task.name, split=split, seed=int(seed), index=int(index))
        self._environment.reset(episode)
        self._episode = episode
        return self._environment.observe(self._cameras)

    def step(self, action: Mapping[str, Any] | Action) -> tuple[Observation, bool]:
        """Advance 50 ms. A malformed action raises a `ValueError`, and changes nothing."""
        self._require_episode()
        if self.result is not None:
            raise UsageError("The episode has ended. Read session.result, then call reset to start another.")
        environment = self._environment
        verdict = environment.step(parse_action(action))
        if verdict is None and environment.recording.steps >= self._horizon:
            verdict = Verdict(outcome=Outcome.POLICY_FAILURE, reason="timeout", detail=environment.unmet())
        if verdict is not None:
            self._end(verdict)
        return environment.observe(self._cameras), verdict is not None

    def expert_actions(self) -> Iterator[dict[str, Any]]:
        """The privileged baseline's actions, from a reset until the episode ends. Give each to `step` in turn."""
        self._require_episode()
        steps = expert_steps(self._environment)
        while self.result is None:
            chosen = next(steps)
            if isinstance(chosen, Verdict):
                self._end(chosen)
            else:
                yield {
                    "kind": chosen.kind,
                    "values": chosen.values[:7].tolist(),
                    "gripper_open": chosen.values[7].item(),
                }

    @property
    def series(self) -> Mapping[str, NDArray[Any]]:
        """The episode's time series so far. They belong to the evaluator, not to the policy."""
        self._require_episode()
        return self._environment.evidence().series

    def close(self) -> None:
        self._environment.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _require_episode(self) -> EpisodeId:
        if self._episode is None:
            raise UsageError("There is no episode yet. Call session.reset(seed, split) first.")
        return self._episode

    def _end(self, verdict: Verdict) -> None:
        evidence = self._environment.evidence()
        recorded = {name: value for name, value in vars(evidence).items() if name not in ("series", "images")}
        self.result = {
            **self._require_episode().model_dump(),
            **verdict.model_dump(mode="json"),
            "steps": self._environment.recording.steps,
            **recorded,
            "events": [event.model_dump(mode="json") for event in evidence.events],
        }
