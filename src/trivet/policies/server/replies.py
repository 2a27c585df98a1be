"""A server's replies, as bytes."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable
from typing import Any

from trivet.contract.errors import InvalidActionError, PolicyOutputError, TrivetError
from trivet.contract.text import printable
from trivet.policies import messages
from trivet.policies.redaction import Secrets
from trivet.policies.wire import MAX_MESSAGE_BYTES, SIZE_LIMIT

EncodeError = Callable[[BaseException], bytes]


def encode_reply(kind: str, **fields: Any) -> bytes:
    """A copy, since the policy may write to its arrays again before another thread has sent them."""
    return b"".join(messages.encode(kind, **fields))


def encode_actions(output: Any, **fields: Any) -> bytes:
    try:
        reply = encode_reply("actions", actions=output, **fields)
    except (TypeError, ValueError, OverflowError) as error:
        raise PolicyOutputError(f"A policy must return an action or a chunk of them, but {error}.") from None
    if len(reply) > MAX_MESSAGE_BYTES:
        raise PolicyOutputError(f"The policy returned more than the {SIZE_LIMIT} that a message may hold.")
    return reply


def print_and_encode_error(secrets: Secrets, error: BaseException) -> bytes:
    known = {InvalidActionError: "invalid_action", PolicyOutputError: "output", TrivetError: "refused"}
    cause = next((cause for kind, cause in known.items() if isinstance(error, kind)), "exception")
    report = "".join(traceback.format_exception(error)) if cause == "exception" else str(error)
    report = printable(secrets.removed_from(report))
    print(report, file=sys.stderr, flush=True)
    return encode_reply("error", cause=cause, report=report)
