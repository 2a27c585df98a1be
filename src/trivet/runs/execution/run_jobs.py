"""The jobs of a run: to describe it, and to play each of its episodes."""

from __future__ import annotations

import contextlib
import hashlib
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from trivet.adapters.robot import State
from trivet.contract.errors import TrivetError
from trivet.policies.errors import PolicyChangedError
from trivet.policies.policy import Policy, PolicyIdentity
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.feed import Feed
from trivet.runs.execution.jobs import Job
from trivet.runs.execution.timing import EpisodeTimes
from trivet.runs.planning import provenance
from trivet.runs.planning.manifests import make_manifest, signature_of
from trivet.runs.rollout.actors import make_actor
from trivet.runs.rollout.episode import Rollout, play
from trivet.runs.rollout.lead_in import led_in
from trivet.runs.rollout.recording import record
from trivet.runs.storage.folder import EpisodeFiles, LeadIn
from trivet.runs.storage.records import Manifest


@dataclass(frozen=True)
class RunFingerprint:
    """What every worker of a run must have in common."""

    policy: PolicyIdentity
    facts: dict[str, str]
    """By the words that an error would use for each."""


@dataclass(frozen=True)
class RunDescription:
    manifest: Manifest
    source_zip: bytes
    notices: list[str]
    fingerprint: RunFingerprint


@dataclass(frozen=True)
class DescribeRun(Job[RunDescription]):
    """Loads the policy and checks the simulator."""

    @property
    def label(self) -> str:
        return "the policy"

    def run(self, context: JobContext) -> RunDescription:
        plan = context.plan
        source = provenance.read_source(plan.benchmark, plan.simulator)
        notices = list(context.driver.notices) if context.driver else []
        for name, code in _read_sources(context.policy) if context.policy else ():
            if context.secrets.occur_in(code):
                notices.append(f"{name} seems to hold a secret, so it is hashed but left out of source.zip.")
            else:
                source[provenance.archived_name(name)] = code
        manifest = make_manifest(plan, context.policy, context.driver, source, context.machine)
        context.matches_the_run = True
        fingerprint = RunFingerprint(manifest.policy.identity, _facts(context, manifest.source_sha256))
        return RunDescription(manifest, provenance.archive(source), notices, fingerprint)


@dataclass(frozen=True)
class PlayedEpisode:
    files: EpisodeFiles
    warnings: list[str]
    machine: dict[str, str]
    times: EpisodeTimes


@dataclass(frozen=True)
class PlayEpisode(Job[PlayedEpisode]):
    task: str
    index: int
    fingerprint: RunFingerprint
    """From the run's description, which another worker may have made."""
    lead_in: LeadIn | None = None
    feed_port: int | None = None
    """Where a live view listens."""

    @property
    def label(self) -> str:
        return f"{self.task} {self.index}"

    def run(self, context: JobContext) -> PlayedEpisode:
        if not context.matches_the_run:
            _require(self.fingerprint, context)
        plan, policy = context.plan, context.policy
        start = time.perf_counter()
        rollout, first_state = self._begin(context)
        with _feeding(context, self.feed_port, rollout):
            result = play(rollout, make_actor(plan, context.driver, first_state), policy)
        if detail := result.verdict.detail:  # It may be the text of the policy's own exception.
            result = replace(result, verdict=result.verdict.replace(detail=context.secrets.removed_from(detail)))
        files = record(
            result, plan.benchmark.contract, plan.stages(self.task), self.lead_in.origin if self.lead_in else None
        )
        times = policy.times if policy else EpisodeTimes()
        times.simulation_seconds = time.perf_counter() - start - times.asking_seconds
        return PlayedEpisode(files, list(policy.warnings) if policy else [], dict(context.machine), times)

    def _begin(self, context: JobContext) -> tuple[Rollout, State | None]:
        if self.lead_in is None:
            return context.begin(self.task, self.index), None
        plan, environment = context.plan, context.environment(self.task)
        episode = plan.episode(self.task, self.index)
        return led_in(self.lead_in, environment, plan.benchmark.contract, episode, plan.max_steps(self.task))


@contextlib.contextmanager
def _feeding(context: JobContext, port: int | None, rollout: Rollout) -> Iterator[None]:
    if port is None:
        yield
        return
    if "feed" not in context.kept:
        context.keep("feed", Feed(port))
    feed: Feed = context.kept["feed"]
    feed.follow(rollout)
    yield
    feed.send()


def _facts(context: JobContext, source_sha256: str) -> dict[str, str]:
    return {
        "The source of Trivet or of the benchmark": source_sha256,
        "The version of a package": json.dumps(provenance.package_versions()),
        "The OpenGL backend (MUJOCO_GL)": str(context.plan.gl_backend),
        "The policy's signature": json.dumps(signature_of(context.policy)),
    }


def _require(expected: RunFingerprint, context: JobContext) -> None:
    """Every load must be of what the manifest names, whether in a further worker or a restarted one."""
    source = provenance.read_source(context.plan.benchmark, context.plan.simulator)
    found = _facts(context, provenance.source_sha256(source))
    if context.policy and (changes := context.policy.identity.changes_since(expected.policy)):
        raise PolicyChangedError(
            f"A worker loaded another policy than the run began with: {'; '.join(changes)}. "
            "Put it back as it was, or start a new run on a copy that nothing writes to."
        )
    if differing := [name for name in expected.facts if found[name] != expected.facts[name]]:
        raise TrivetError(
            f"{differing[0]} is not the same in every worker: it changed during the run, or the machines differ. "
            "Make it what it was when the run began."
        )
    context.matches_the_run = True


def _read_sources(policy: Policy) -> Iterator[tuple[str, bytes]]:
    """The policy's Python files, but for any that was edited once it had been imported and hashed."""
    for name, path in policy.sources.items():
        with contextlib.suppress(OSError):
            code = path.read_bytes()
            if hashlib.sha256(code).hexdigest() == policy.identity.files[name]:
                yield name, code
