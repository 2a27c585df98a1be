"""Holds one policy and one environment, and does a run's jobs with them, in whichever process it finds itself."""

from __future__ import annotations

import contextlib
import functools
import json
import pkgutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import Environment
from trivet.contract.errors import TrivetError
from trivet.policies.driver import Driver
from trivet.policies.fingerprints import hash_paths
from trivet.policies.loading import is_address
from trivet.policies.policy import Policy
from trivet.runs import provenance
from trivet.runs.actors import make_actor, make_driver, open_policy
from trivet.runs.deadlines import Deadline, PolicyWithDeadline
from trivet.runs.environments import OneEnvironment
from trivet.runs.episode import run_episode
from trivet.runs.faults import to_fault
from trivet.runs.folder import decode_series
from trivet.runs.manifests import make_manifest, signature_of
from trivet.runs.plan import Plan
from trivet.runs.recording import EpisodeFiles, record
from trivet.runs.records import Episode
from trivet.runs.resimulation import resimulate

Message = dict[str, Any]
"""Plain data and bytes. A request has `job`, and that job's keywords. A job is the name of a `Host` method, or
`module:function` for a function that takes the host first. A reply has `result` or `fault`."""


class Host:
    def __init__(self, plan: Plan, deadline: Deadline) -> None:
        self.plan, self._deadline = plan, deadline
        self._served = is_address(plan.options.policy or "")
        self._cleanup = contextlib.ExitStack()
        self._environments = OneEnvironment(plan.simulator)
        self._matches_the_run = False
        self.last_error: BaseException | None = None

    def handle(self, request: Message) -> Message:
        keywords = dict(request)
        job = keywords.pop("job")
        try:
            function = pkgutil.resolve_name(job) if ":" in job else getattr(Host, job)
            return {"result": function(self, **keywords)}
        except BaseException as error:  # Even sys.exit in a policy must reach the receipt.
            self.last_error = error
            self._environments.close()
            return {"fault": to_fault(error).model_dump()}

    def describe(self) -> Message:
        """Load the policy and check the simulator. Gives the manifest, the source archive and lines to show."""
        source = provenance.read_source(self.plan.simulator)
        manifest = make_manifest(self.plan, self.policy, self.driver, provenance.source_sha256(source))
        files = {} if self._served else dict(manifest.policy.files)
        for name in files:
            if name.endswith(".py"):
                source[provenance.archived_name(name)] = Path(name).read_bytes()
        self._matches_the_run = True
        return {
            "manifest": manifest.to_bytes(),
            "source": provenance.archive(source),
            "notices": list(self.driver.notices) if self.driver else [],
            "fingerprint": {"facts": self._common_facts(manifest.source_sha256), "files": files},
        }

    def episode(self, task: str, index: int, fingerprint: Message) -> EpisodeFiles:
        """`fingerprint` is what `describe` gave, perhaps in another worker."""
        if not self._matches_the_run:
            self._require(**fingerprint)
        plan = self.plan
        actor = make_actor(plan, self.driver)
        rollout = run_episode(self.environment(task), actor, plan.episode(task, index), plan.max_steps(task))
        return record(rollout, plan.benchmark.contract, plan.simulator.stages(task))

    def prepare(self) -> None:
        self.plan.simulator.prepare([task.name for task in self.plan.tasks], self.plan.simulator_options)

    def resimulate(self, record: bytes, series: bytes) -> list[str]:
        episode = Episode.model_validate_json(record)
        return resimulate(self.plan, self.environment(episode.task), episode, decode_series(series))

    def film(self, record: bytes, series: bytes, renderer: str, **framing: Any) -> bytes:
        from trivet.runs.filming import film  # Episodes need no video library.

        episode = Episode.model_validate_json(record)
        options = SimulatorOptions(renderer=renderer, robocasa_python=self.plan.simulator_options.robocasa_python)
        environment = self._environments.get(episode.task, options)
        return film(self.plan, environment, episode, decode_series(series), **framing)

    def demonstrate(self, record: bytes, series: bytes, cameras: Sequence[str]) -> Mapping[str, Any]:
        from trivet.runs.demonstrations import demonstrate

        episode = Episode.model_validate_json(record)
        contract = self.plan.benchmark.contract.with_cameras(cameras)
        return demonstrate(contract, self.environment(episode.task), episode, decode_series(series))

    def close(self) -> None:
        self._environments.close()
        self._cleanup.close()

    @functools.cached_property
    def policy(self) -> Policy | None:
        policy = open_policy(self.plan)
        if policy is None:
            return None
        self._cleanup.callback(policy.close)
        # A server's client keeps its own deadline, and can connect again after it.
        return policy if self._served else PolicyWithDeadline(policy, self._deadline, self.plan.options.policy_timeout)

    @functools.cached_property
    def driver(self) -> Driver | None:
        return make_driver(self.plan, self.policy) if self.policy else None

    def environment(self, task: str) -> Environment:
        return self._environments.get(task, self.plan.simulator_options)

    def _common_facts(self, source_sha256: str) -> Message:
        """What every worker of a run must have in common, besides the policy's files."""
        return {
            "Trivet's source": source_sha256,
            "The version of a package": provenance.package_versions(),
            "The policy's signature": json.dumps(signature_of(self.policy)),
            "The policy behind the server": self._served and self.policy and self.policy.identity.model_dump_json(),
        }

    def _require(self, facts: Message, files: Mapping[str, str]) -> None:
        found = self._common_facts(provenance.source_sha256(provenance.read_source(self.plan.simulator)))
        if self.policy and self.plan.options.scheduler:
            hashes = self.policy.identity.files.values()  # Their names may differ from machine to machine.
        else:
            # Workers on one machine see the same checkpoint, which is slow to hash.
            files = {name: sha256 for name, sha256 in files.items() if name.endswith(".py")}
            hashes = hash_paths(files).values()
        differing = [name for name in facts if found[name] != facts[name]]
        differing += [name for name, sha256 in files.items() if sha256 not in hashes]
        if differing:
            raise TrivetError(
                f"{differing[0]} is not the same in every worker: it changed during the run, or the machines differ. "
                "Make it what it was when the run began."
            )
        self._matches_the_run = True
