"""Jobs with a policy and a simulator that leave no run folder."""

from __future__ import annotations

import logging
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from trivet.contract.signature import PolicySignature
from trivet.contract.values import Observation
from trivet.policies.policy import Policy, PolicyIdentity
from trivet.runs.execution.context import JobContext, Message
from trivet.runs.execution.executors import Executor
from trivet.runs.execution.faults import retries_allowed
from trivet.runs.planning.options import RunOptions, flag
from trivet.runs.rollout.actors import policy_limits

_ONLY_FOR_RUNS = ("resume", "against", "videos", "record_images")


def warn_of_unused(options: RunOptions, *others: str) -> None:
    fields = RunOptions.model_fields
    if unused := [flag(name) for name in (*_ONLY_FOR_RUNS, *others) if getattr(options, name) != fields[name].default]:
        logging.getLogger("trivet").warning("Ignoring what only a run needs: %s.", ", ".join(unused))


def job(function: Callable[..., Any], **keywords: Any) -> Message:
    """The request to call `function` with a worker's `JobContext` and these keywords, which are plain data."""
    return {"job": f"{function.__module__}:{function.__name__}", **keywords}


def results_of(
    executor: Executor, requests: Iterable[Message], retries: int | None, ended: Callable[[int], None] = lambda _: None
) -> list[Any]:
    """In the order of the requests, each tried again as a run's episode would be. `ended` is told how many are done."""
    requests = list(requests)
    waiting, under_way = deque(range(len(requests))), 0
    results: dict[int, Any] = {}
    faults: Counter[int] = Counter()
    while waiting or under_way:
        while waiting and under_way < executor.slots:
            executor.submit(requests[waiting[0]], waiting.popleft())
            under_way += 1
        reply = executor.next_reply()
        under_way -= 1
        if (fault := reply.fault) and faults[reply.tag] < retries_allowed(fault, retries):
            logging.getLogger("trivet").warning("Starting the episode again: %s", fault.message)
            faults[reply.tag] += 1
            waiting.appendleft(reply.tag)
        else:
            results[reply.tag] = reply.result()
            ended(len(results))
    return [results[index] for index in range(len(requests))]


def admit(host: JobContext) -> Message:
    """Load the policy and check the simulator. Raises `IncompatiblePolicyError` before any simulation."""
    plan, policy, driver = host.plan, host.policy, host.driver
    notices = [*driver.notices, *policy_limits(plan, policy.identity)] if policy and driver else []
    host.prepare()
    return {"name": policy.identity.name if policy else plan.options.policy, "notices": notices}


class Relay:
    """Passes everything on to a policy, under a signature that may not be its own. Subclasses intercept `predict`."""

    def __init__(self, policy: Policy, signature: PolicySignature | None) -> None:
        self.signature, self._policy = signature, policy

    @property
    def identity(self) -> PolicyIdentity:
        return self._policy.identity

    @property
    def sources(self) -> Mapping[str, Path]:
        return self._policy.sources

    @property
    def warnings(self) -> Sequence[str]:
        return self._policy.warnings

    def reset(self, seed: int) -> None:
        self._policy.reset(seed)

    def predict(self, observation: Observation) -> Any:
        return self._policy.predict(observation)

    def close(self) -> None:
        pass
