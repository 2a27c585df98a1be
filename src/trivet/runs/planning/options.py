"""The options of a run, as `trivet run` and `trivet.evaluate` take them."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError, field_validator

from trivet.contract.errors import UsageError, unknown_name
from trivet.contract.signature import PolicySignature
from trivet.contract.spec import Spec
from trivet.contract.text import printable_line
from trivet.policies.redaction import concealed
from trivet.runs.planning.perturbations import read_perturbations
from trivet.runs.storage.records import MAX_COUNT

BUILT_IN_POLICIES = ("expert", "zero", "random")


class RunOptions(Spec):
    """Each field is the flag of the same name. None leaves the choice to the benchmark or the policy."""

    tasks: tuple[str, ...] | None = None
    count: Annotated[int, Field(gt=0, le=MAX_COUNT)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    split: str | None = None
    max_steps: Annotated[int, Field(gt=0, le=10_000_000)] | None = None
    horizon: str | None = None
    audit_reset: bool = False
    instructions: Mapping[str, tuple[str, ...]] = {}
    """What the file held, since a worker may not have the file."""
    perturb: Mapping[str, int] = {}

    policy: str | None = "expert"
    """None stands for a live object, which the plan holds."""
    policy_args: Mapping[str, Any] = {}
    policy_id: str | None = None
    signature: str | PolicySignature | None = None
    execution_steps: PositiveInt | None = None
    policy_timeout: Annotated[float, Field(gt=0, le=1e6)] = 120.0
    retries: NonNegativeInt | None = None
    latency_ms: Annotated[float, Field(ge=0, le=1e6)] = 0.0

    sim: str | None = None
    settings: Mapping[str, Any] = {}
    """The simulators' own options, each of which is given by its own name."""
    renderer: str | None = None
    sensors: bool = False
    extra_sensors: bool = False

    workers: Annotated[int, Field(gt=0, le=1024)] | None = None
    batch: Annotated[int, Field(gt=0, le=1024)] = 1
    devices: Annotated[tuple[NonNegativeInt, ...], Field(min_length=1, max_length=64)] | None = None
    scheduler: str | None = None
    resume: bool = False
    against: Path | None = None
    videos: Literal["none", "some", "all"] = "some"
    record_images: bool = False
    watch: bool = False
    track: Literal["tensorboard", "wandb"] | None = None
    track_step: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    track_to: str | None = None

    @field_validator("perturb", mode="before")
    @classmethod
    def _levels_by_factor(cls, given: Any) -> Any:
        return {} if given is None else read_perturbations(given)

    @field_validator("track_to", mode="before")
    @classmethod
    def _path_as_text(cls, place: Any) -> Any:
        return os.fspath(place) if isinstance(place, os.PathLike) else place

    @field_validator("tasks", mode="before")
    @classmethod
    def _split_at_commas(cls, tasks: Any) -> Any:
        return tasks.replace(",", " ").split() if isinstance(tasks, str) else tasks

    @field_validator("devices", mode="before")
    @classmethod
    def _numbers_of_gpus(cls, devices: Any) -> Any:
        if isinstance(devices, str):
            return devices.lower().replace("cuda:", "").replace(",", " ").split()
        return [devices] if isinstance(devices, int) else devices

    @field_validator("policy_id", mode="before")
    @classmethod
    def _fit_to_print(cls, text: Any) -> Any:
        return printable_line(text) if isinstance(text, str) else text

    @field_validator("policy_args", "settings")
    @classmethod
    def _as_a_worker_receives_them(cls, arguments: Mapping[str, Any]) -> Any:
        try:
            return json.loads(json.dumps(dict(arguments), default=os.fspath, allow_nan=False))
        except (TypeError, ValueError):
            raise ValueError(
                "values are recorded and sent to workers, so they must be text, paths, finite numbers, or lists and "
                "dicts of those. For anything else, build the policy yourself and pass it to trivet.evaluate"
            ) from None


OPTION_NAMES = [name for name in RunOptions.model_fields if name != "settings"]
Model = TypeVar("Model", bound=BaseModel)


def flag(option: str) -> str:
    return "--policy-arg" if option == "policy_args" else f"--{option.replace('_', '-')}"


def parse_options(given: Mapping[str, Any], settings: Collection[str] = ()) -> RunOptions:
    """`settings` names those of simulators. Raises `UsageError` for an unknown keyword or a value out of range."""
    for name in given:
        if name not in OPTION_NAMES and name not in settings:
            raise unknown_name("option", name, [*OPTION_NAMES, *settings])
    own = {name: value for name, value in given.items() if name in OPTION_NAMES}
    theirs = {name: value for name, value in given.items() if name not in own and value is not None}
    options = validated(RunOptions, own | {"settings": theirs})
    for name, value in options:
        try:
            json.dumps(value, ensure_ascii=False, default=str).encode()
        except UnicodeEncodeError:
            raise UsageError(
                f"{flag(name)} holds bytes that are not UTF-8, so it cannot be recorded. "
                "Type it again, or rename the file that it names."
            ) from None
    return options


def validated(model: type[Model], given: Mapping[str, Any]) -> Model:
    """Raises `UsageError`, naming the flag, for the first value that will not do."""
    try:
        return model(**given)
    except ValidationError as error:
        first = error.errors()[0]
        advice = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if not first["loc"]:
            raise UsageError(f"These options do not go together: {advice}.") from None
        name = flag(str(first["loc"][0]))
        if first["type"] == "missing":
            raise UsageError(f"This simulator needs {name}.") from None
        raise UsageError(f"{name} cannot be {concealed(first['input'])!r:.80}: {advice}.") from None
