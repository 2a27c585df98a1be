"""Reads what a policy returns, or says what was expected."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.adapters.layout import ActionLayout
from trivet.adapters.plan import embodiment_for
from trivet.contract.benchmark import Contract
from trivet.contract.errors import PolicyOutputError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Action
from trivet.policies.outputs import plain_output


def read_undeclared(reply: Any, contract: Contract) -> list[NDArray[np.float64] | Action]:
    """The actions of a policy without a signature: any number of them, in the benchmark's own form."""
    reply = plain_output(reply)
    if contract.parse_actions is None:
        return list(read_chunk(reply, contract.signature, any_length=True))
    if actions := contract.parse_actions(reply):
        return list(actions)
    raise PolicyOutputError("The policy returned an empty list. Expected at least one action.")


def read_declared(reply: Any, signature: PolicySignature, contract: Contract) -> NDArray[np.float64]:
    """The chunk of a policy with a signature: numbers, or the benchmark's own form of the declared kind of action."""
    reply = plain_output(reply)
    first = reply[0] if isinstance(reply, list) and reply else reply
    if contract.parse_actions is not None and isinstance(first, Mapping | Action):
        reply, declared = contract.parse_actions(reply), embodiment_for(signature, contract).name
        if other := next((action.kind for action in reply if action.kind not in (None, declared)), None):
            raise PolicyOutputError(f"The policy returned a {other} action, but its signature declares {declared}.")
    return read_chunk(reply, signature)


def read_chunk(
    reply: Any, signature: PolicySignature, *, any_length: bool = False, author: str = "The policy"
) -> NDArray[np.float64]:
    """A fresh array with a row for each action, from a reply that `plain_output` has read."""
    values = reply.values if isinstance(reply, Action) else reply
    if isinstance(values, list | tuple):
        values = [each.values if isinstance(each, Action) else each for each in values]
    rows, width = signature.chunk_size, signature.action_space.expected_length()
    try:
        array = np.asarray(values)
    except ValueError:
        found = "rows of unequal lengths"
    except (TypeError, RuntimeError) as error:
        found = f"a {type(reply).__name__} that NumPy cannot read ({error})"
    else:
        found = f"shape {array.shape}"
        is_chunk = array.ndim in (1, 2) or (array.ndim == 3 and len(array) == 1)
        if isinstance(reply, Mapping):
            found = f"a dict with neither 'action' nor 'actions', only {list(reply)!r:.200}"
        elif array.dtype.kind not in "biuf":
            found = "None" if reply is None else f"a {type(reply).__name__} that is not an array of numbers"
        elif is_chunk and array.shape[-1] == width and array.size:
            chunk = array.astype(np.float64).reshape(-1, width)
            if rows in (1, len(chunk)):
                return chunk

    parts = ActionLayout.of(signature.action_space).describe()
    shape = f"({width},) or (n, {width})" if any_length else f"({width},)" if rows == 1 else f"({rows}, {width})"
    authority = "the benchmark takes" if any_length else "the signature declares"
    raise PolicyOutputError(
        f"{author} returned {found}. Expected numbers of shape {shape}: {authority} {width} values a step ({parts})"
        + f" and chunk_size={rows}" * (not any_length)
        + "."
    )
