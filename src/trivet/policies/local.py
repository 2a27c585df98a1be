"""A user's policy, running in this process."""

from __future__ import annotations

import dataclasses
import inspect
import itertools
from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext, suppress
from typing import Any

from trivet.contract.errors import UsageError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Observation
from trivet.policies.memory import EpisodeMemory
from trivet.policies.object_graph import torch_modules_of
from trivet.policies.policy import PolicyIdentity
from trivet.policies.policy_files import PolicyFiles
from trivet.policies.randomness import seed_generators
from trivet.policies.torch_models import layers_in_training_mode
from trivet.policies.working_folder import WorkingFolder

_TRAINING_MODE = (
    "The policy's torch model ran in training mode, in which dropout and batch norm behave otherwise. "
    "Call `.eval()` on it first."
)


class LocalPolicy:
    """Gives a callable, or an object with `predict`, the form of a `Policy`."""

    def __init__(
        self,
        model: Any,
        signature: PolicySignature | None,
        identity: PolicyIdentity,
        files: PolicyFiles,
        folder: WorkingFolder,
        *,
        is_the_callers: bool = False,
        warnings: Sequence[str] = (),
    ) -> None:
        """`is_the_callers` is for an object that its owner goes on using, whose variables must not be cleared."""
        self.model, self.signature, self.identity, self.sources = model, signature, identity, files.sources
        self.timed: Callable[[Callable[[], Any]], Any] = lambda call: call()
        """Makes each call into the user's code. A run replaces it with one that has a deadline."""
        self._watching = files.watching_a_call if identity.identified else nullcontext
        self._folder, self._warnings = folder, warnings
        self._predict = getattr(model, "predict", model)
        if inspect.isclass(model):
            raise UsageError(f"{model.__name__} is a class, but a policy is an instance: write {model.__name__}().")
        if not callable(self._predict):
            raise UsageError(
                "A policy is a function of an observation, or an object with a `predict(observation)` method, "
                f"but this is {'None' if model is None else f'of type {type(model).__name__}'}. "
                "Check what the factory returns."
            )
        self._reset = getattr(model, "reset", None)
        self._reset_keywords = () if self._reset is None else _keywords_of(self._reset)
        self._episode = ""
        self._memory = EpisodeMemory(
            model, lambda seed: self.begin(seed, self._episode), self.ask, may_rewind=not is_the_callers
        )
        self._is_training: bool | None = None

    @property
    def remembers_by_episode(self) -> bool:
        """Whether it keeps each episode's memory under that episode's key, so that episodes can share it."""
        return "episode" in self._reset_keywords

    @property
    def has_episode_state(self) -> bool:
        """Whether it has one memory, which episodes that overlap would mix."""
        return (self._reset is not None and not self.remembers_by_episode) or self._memory.rewound is not None

    @property
    def takes_batches(self) -> bool:
        return callable(getattr(self.model, "predict_batch", None))

    @property
    def warnings(self) -> list[str]:
        found = [*self._warnings, *[_TRAINING_MODE] * bool(self._is_training)]
        if self._memory.rewound:
            found.append(
                f"The policy's actions depended on what earlier episodes left in {self._memory.rewound}, "
                "so Trivet put its variables back before each episode. A `reset` method should do that."
            )
        return found

    def reset(self, seed: int, episode: str | None = None) -> None:
        """For episodes that follow one another. Those that overlap use `begin`, `ask` and `finish`."""
        self.close()
        self._episode = episode or episode_key(seed, ())
        self._memory.reset(seed)

    def predict(self, observation: Observation) -> Any:
        return self._memory.predict(dataclasses.replace(observation, episode=observation.episode or self._episode))

    def begin(self, seed: int, episode: str) -> None:
        seed_generators(seed)
        if (reset := self._reset) is not None:
            given = {"seed": seed, "episode": episode}
            self._call(lambda: reset(**{name: given[name] for name in self._reset_keywords}))

    def finish(self, episode: str) -> None:
        if self.remembers_by_episode and hasattr(self.model, "finish"):
            self._call(lambda: self.model.finish(episode))

    def ask(self, observation: Observation) -> Any:
        """One call of the user's `predict`, which need not be a step of any episode."""
        return self._query(lambda: self._predict(observation))

    def ask_batch(self, observations: list[Observation]) -> Any:
        return self._query(lambda: self.model.predict_batch(observations))

    def close(self) -> None:
        episode, self._episode = self._episode, ""
        if episode:
            self.finish(episode)

    def _query(self, function: Callable[[], Any]) -> Any:
        reply = self._call(function)
        if self._is_training is None:  # Not before, since some policies call `eval` as they predict.
            self._is_training = bool(layers_in_training_mode(torch_modules_of(self.model)))
        return reply

    def _call(self, function: Callable[[], Any]) -> Any:
        def watched() -> Any:
            with self._watching():
                return function()

        with self._folder.entered():
            return self.timed(watched)


def episode_key(seed: int, taken: Collection[str]) -> str:
    """Made from the seed, so that it is the same in every run unless an episode is played twice at once."""
    keys = itertools.chain([str(seed)], (f"{seed}-{number}" for number in itertools.count(2)))
    return next(key for key in keys if key not in taken)


def _keywords_of(reset: Callable[..., Any]) -> tuple[str, ...]:
    # One that takes any keyword at all has made no promise to keep episodes apart.
    with suppress(ValueError, TypeError):  # A compiled function may not describe itself.
        if "episode" in inspect.signature(reset).parameters:
            return _first_accepted(reset, [("seed", "episode"), ("episode",)])
    return _first_accepted(reset, [("seed",), ()])


def _first_accepted(reset: Callable[..., Any], choices: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    for keywords in choices:
        if not (why := why_not_callable(reset, **dict.fromkeys(keywords))):
            return keywords
    raise UsageError(f"The policy's `reset` must be `reset()` or `reset(seed)`, and may also take `episode`: {why}.")


def why_not_callable(function: Any, /, **arguments: Any) -> str | None:
    """Why this call would be refused, found without making it, so that a `TypeError` inside stays the user's own."""
    try:
        inspect.signature(function).bind(**arguments)
    except TypeError as error:
        return str(error)
    except ValueError:  # A compiled function may not describe itself.
        return None
    return None
