"""Holds one policy and one environment, and does a run's jobs with them, in whichever process it finds itself."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from trivet.cache.digests import keeping_digests
from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import Environment
from trivet.contract.errors import TrivetError
from trivet.contract.spec import invalid_declaration
from trivet.policies.driver import Driver
from trivet.policies.errors import PolicyChangedError
from trivet.policies.loading import is_address
from trivet.policies.local import LocalPolicy
from trivet.policies.policy import Policy, PolicyIdentity
from trivet.policies.redaction import Secrets
from trivet.runs.execution.deadlines import LOADING_SECONDS, Deadline
from trivet.runs.execution.environments import OneEnvironment
from trivet.runs.execution.faults import to_fault
from trivet.runs.planning import provenance
from trivet.runs.planning.machine import describe_machine
from trivet.runs.planning.manifests import make_manifest, signature_of
from trivet.runs.planning.plan import Plan
from trivet.runs.replay.resimulation import resimulate
from trivet.runs.rollout.actors import make_actor, make_driver, open_policy
from trivet.runs.rollout.episode import run_episode
from trivet.runs.rollout.recording import record
from trivet.runs.storage.folder import decode_series
from trivet.runs.storage.records import Episode

Message = dict[str, Any]
"""Plain data and bytes. A request has `job`, and that job's keywords. A job is the name of a `JobContext` method, or
`module:function` for a function that takes the host first. A reply has `result` or `fault`."""


class JobContext:
    def __init__(self, plan: Plan, deadline: Deadline) -> None:
        self.plan, self._deadline = plan, deadline
        self._secrets = Secrets(plan.options.policy_args)
        self._machine: Mapping[str, str] = {}
        self._cleanup = contextlib.ExitStack()
        self._environments = OneEnvironment(plan.simulator)
        self._matches_the_run = False
        self.last_error: BaseException | None = None

    def handle(self, request: Message) -> Message:
        keywords = dict(request)
        job = keywords.pop("job")
        try:
            function = pkgutil.resolve_name(job) if ":" in job else getattr(JobContext, job)
            return {"result": function(self, **keywords)}
        except BaseException as error:  # Even sys.exit in a policy must reach the receipt.
            self.last_error = invalid_declaration(error) or error
            self._environments.close()
            return {"fault": to_fault(error, self._secrets).model_dump()}

    def describe(self) -> Message:
        """Load the policy and check the simulator. Gives the manifest, the source archive and lines to show."""
        source = provenance.read_source(self.plan.benchmark, self.plan.simulator)
        notices = list(self.driver.notices) if self.driver else []
        for name, code in _read_sources(self.policy) if self.policy else ():
            if self._secrets.occur_in(code):
                notices.append(f"{name} seems to hold a secret, so it is hashed but left out of source.zip.")
            else:
                source[provenance.archived_name(name)] = code
        manifest = make_manifest(self.plan, self.policy, self.driver, source, self._machine)
        self._matches_the_run = True
        fingerprint = {
            "facts": self._common_facts(manifest.source_sha256),
            "identity": manifest.policy.identity.model_dump_json(),
        }
        return {
            "manifest": manifest.to_bytes(),
            "source": provenance.archive(source),
            "notices": notices,
            "fingerprint": fingerprint,
        }

    def episode(self, task: str, index: int, fingerprint: Message) -> Message:
        """Its files, and notes for the receipt. `fingerprint` is from `describe`, perhaps in another worker."""
        if not self._matches_the_run:
            self._require(**fingerprint)
        plan = self.plan
        actor = make_actor(plan, self.driver)
        rollout = run_episode(self.environment(task), actor, plan.episode(task, index), plan.max_steps(task))
        if detail := rollout.verdict.detail:  # It may be the text of the policy's own exception.
            rollout = replace(rollout, verdict=rollout.verdict.replace(detail=self._secrets.removed_from(detail)))
        return {
            "files": record(rollout, plan.benchmark.contract, plan.stages(task)),
            "warnings": list(self.policy.warnings) if self.policy else [],
            "machine": self._machine,
        }

    def prepare(self) -> None:
        self.plan.simulator.prepare([task.name for task in self.plan.tasks], self.plan.simulator_options)

    def resimulate(self, record: bytes, series: bytes) -> list[str]:
        episode = Episode.model_validate_json(record)
        return resimulate(self.plan, self.environment(episode.task), episode, decode_series(series))

    def film(self, record: bytes, series: bytes, renderer: str, **framing: Any) -> bytes:
        from trivet.runs.replay.filming import film  # Episodes need no video library.

        episode = Episode.model_validate_json(record)
        options = SimulatorOptions(renderer=renderer, robocasa_python=self.plan.simulator_options.robocasa_python)
        environment = self._environments.get(episode.task, options)
        return film(self.plan, environment, episode, decode_series(series), **framing)

    def demonstrate(self, record: bytes, series: bytes, cameras: Sequence[str]) -> Mapping[str, Any]:
        from trivet.runs.replay.demonstrations import demonstrate

        episode = Episode.model_validate_json(record)
        contract = self.plan.benchmark.contract.with_cameras(cameras)
        return demonstrate(contract, self.environment(episode.task), episode, decode_series(series))

    def close(self) -> None:
        self._environments.close()
        self._cleanup.close()

    @functools.cached_property
    def policy(self) -> Policy | None:
        seconds = self.plan.options.policy_timeout
        if is_address(self.plan.options.policy or ""):  # Its client keeps its own deadline, and can connect again.
            policy = open_policy(self.plan)
        else:
            with keeping_digests():
                policy = self._deadline(max(seconds, LOADING_SECONDS), lambda: open_policy(self.plan))
        if isinstance(policy, LocalPolicy):
            policy.timed = functools.partial(self._deadline, seconds)
        if policy is not None:
            self._cleanup.callback(policy.close)
        self._machine = describe_machine()  # Now, since loading may have set the thread counts and chosen a GPU.
        return policy

    @functools.cached_property
    def driver(self) -> Driver | None:
        return make_driver(self.plan, self.policy) if self.policy else None

    def environment(self, task: str) -> Environment:
        return self._environments.get(task, self.plan.simulator_options)

    def _common_facts(self, source_sha256: str) -> Message:
        """What every worker of a run must have in common, besides what the policy is made of."""
        return {
            "The source of Trivet or of the benchmark": source_sha256,
            "The version of a package": provenance.package_versions(),
            "The policy's signature": json.dumps(signature_of(self.policy)),
        }

    def _require(self, facts: Message, identity: str) -> None:
        """Every load must be of what the manifest names, whether in a further worker or a restarted one."""
        source = provenance.read_source(self.plan.benchmark, self.plan.simulator)
        found = self._common_facts(provenance.source_sha256(source))
        if self.policy and (
            changes := self.policy.identity.changes_since(PolicyIdentity.model_validate_json(identity))
        ):
            raise PolicyChangedError(
                f"A worker loaded another policy than the run began with: {'; '.join(changes)}. "
                "Put it back as it was, or start a new run on a copy that nothing writes to."
            )
        if differing := [name for name in facts if found[name] != facts[name]]:
            raise TrivetError(
                f"{differing[0]} is not the same in every worker: it changed during the run, or the machines differ. "
                "Make it what it was when the run began."
            )
        self._matches_the_run = True


def _read_sources(policy: Policy) -> Iterator[tuple[str, bytes]]:
    """The policy's Python files, but for any that was edited once it had been imported and hashed."""
    for name, path in policy.sources.items():
        with contextlib.suppress(OSError):
            code = path.read_bytes()
            if hashlib.sha256(code).hexdigest() == policy.identity.files[name]:
                yield name, code
