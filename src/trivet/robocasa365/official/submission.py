"""The fields of a leaderboard submission that its author answers.

The leaderboard has had two forms, and each rejects the other's keys. The later one asks for `model_type` in place of
`policy_family` and `submission_source`.
"""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import PositiveInt, StringConstraints, TypeAdapter, ValidationError

from trivet.contract.errors import UsageError, unknown_name

_Text = Annotated[str, StringConstraints(min_length=1)]
_EARLIER = {"policy_family": _Text, "submission_source": Literal["internal", "external"]}
_LATER = {
    "model_type": Literal["VLA", "WAM", "VLA + WM", "Visuomotor", "Other"],
    "submitter": _Text,
    "submitter_url": _Text,
}
_ANSWERED = {
    "code_url": _Text,
    "commit_hash": _Text,
    "checkpoint_url": _Text,
    "paper_link": _Text,
    "open_source": Literal["yes", "no"],
    "batch_size": PositiveInt,
    "num_training_steps": PositiveInt,
}
_KINDS: dict[str, Any] = {
    "model_name": _Text,
    **_EARLIER,
    **_LATER,
    **_ANSWERED,
    "date": datetime.date,
    "notes": _Text,
    "wandb": _Text,
}


def read_answers(answers: Mapping[str, str]) -> dict[str, Any]:
    """As JSON values. Raises `UsageError` for any that the leaderboard would reject."""
    values = {}
    for name, text in answers.items():
        if name not in _KINDS:
            raise unknown_name("field for --set", name, _KINDS)
        kind = TypeAdapter(_KINDS[name])
        try:
            values[name] = kind.dump_python(kind.validate_python(text.strip()), mode="json")
        except ValidationError as error:
            raise UsageError(f"--set {name} cannot be {text!r}. {error.errors()[0]['msg']}.") from error
    if (earlier := values.keys() & _EARLIER) and (later := values.keys() & _LATER):
        raise UsageError(f"--set {min(earlier)} and --set {min(later)} belong to different forms. Keep one.")
    return values


def blank_submission(answers: Mapping[str, Any]) -> dict[str, Any]:
    """The required fields of the form that the answers belong to."""
    earlier = {"policy_family": None, "submission_source": "external"}
    form = {"model_type": None} if answers.keys() & _LATER else earlier
    return {"model_name": None, **form, **dict.fromkeys(_ANSWERED)}


def unanswered(submission: Mapping[str, Any]) -> list[str]:
    return [name for name, value in {**submission, **submission["training_config"]}.items() if value is None]
