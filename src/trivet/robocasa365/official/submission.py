"""The leaderboard's form: the fields that a submission's author answers, and which of them it must have.

There are two leaderboards. A submission that names a `base_policy` is for the agentic one, and any other for the
standard one. Each refuses a null, and any field that it does not know.
"""

from __future__ import annotations

import datetime
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import PositiveInt, StringConstraints, TypeAdapter, ValidationError

from trivet.contract.errors import UsageError, unknown_name

_Text = Annotated[str, StringConstraints(min_length=1)]
_CHOICES: dict[str, Any] = {
    "model_type": Literal["VLA", "WAM", "VLA + WM", "Visuomotor", "Other"],
    "open_source": Literal["yes", "no"],
}
_TRAINING = ("batch_size", "num_training_steps")
_SOURCE = ("code_url", "commit_hash", "checkpoint_url")
_KINDS: dict[str, Any] = {
    **dict.fromkeys(("model_name", "submitter", "submitter_url", "base_policy", *_SOURCE, "paper_link"), _Text),
    **_CHOICES,
    **dict.fromkeys(_TRAINING, PositiveInt),
    "date": datetime.date,
    "notes": _Text,
    "wandb": _Text,
}
_PRIVATE = {
    "a path on your machine": re.compile(r"""(^|[\s"'(=,])(~?/[\w.]|file:/|[A-Za-z]:[\\/])"""),
    "a password or token": re.compile(
        r"://[^\s/]+@|\b\w*(token|api[_-]?key|secret|password|signature)=|[?&](key|sig)=", re.IGNORECASE
    ),
}


def read_answers(answers: Mapping[str, str]) -> dict[str, Any]:
    """As JSON values. Raises `UsageError` for any that the leaderboard would reject, or that should not be public."""
    values = {}
    for name, text in answers.items():
        if name not in _KINDS:
            raise unknown_name("field for --set", name, _KINDS)
        for what, pattern in _PRIVATE.items():
            if pattern.search(text):
                raise UsageError(f"--set {name} holds {what}, and a submission is public. Give a public link, or N/A.")
        kind = TypeAdapter(_KINDS[name])
        try:
            values[name] = kind.dump_python(kind.validate_python(text.strip()), mode="json")
        except ValidationError as error:
            raise UsageError(f"--set {name} cannot be {text!r}. {error.errors()[0]['msg']}.") from error
    if board(values) == "agentic" and "wandb" in values:
        raise UsageError("The agentic leaderboard, which --set base_policy chooses, has no field wandb. Leave it out.")
    return values


def board(submission: Mapping[str, Any]) -> str:
    """The leaderboard that it is for, as its folder under `submissions/` is named."""
    return "agentic" if "base_policy" in submission else "standard"


def as_submission(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The form nests the fields about training."""
    training = {name: fields[name] for name in _TRAINING if name in fields}
    others = {name: value for name, value in fields.items() if name not in _TRAINING}
    return others | ({"training_config": training} if training else {})


def fields_of(submission: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `as_submission`."""
    others = {name: value for name, value in submission.items() if name != "training_config"}
    return others | dict(submission.get("training_config", {}))


def unanswered(submission: Mapping[str, Any]) -> dict[str, str]:
    """The fields without which its leaderboard would reject it, each with what to give."""
    fields, required = fields_of(submission), ["model_type", "open_source", "paper_link"]
    if board(submission) == "agentic":
        required += ["submitter", "code_url", "commit_hash"]
    if board(submission) == "standard" or "training_config" in submission:
        required += _TRAINING
    if fields.get("open_source") == "yes":
        required += _SOURCE
    return {name: _expected(name) for name in required if name not in fields}


def _expected(name: str) -> str:
    if name in _CHOICES:
        return f"one of {', '.join(get_args(_CHOICES[name]))}"
    if name in _TRAINING:
        return "a whole number"
    return "the paper's arXiv abstract, or N/A" if name == "paper_link" else "text, or N/A"
