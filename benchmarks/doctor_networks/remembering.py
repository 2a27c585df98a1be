"""Keeps each played episode on disk. A fault with its cure is the true signature, so many are asked for again."""

from __future__ import annotations

import hashlib
import json
from collections import deque
from pathlib import Path
from typing import Any

from trivet import PolicySignature
from trivet.runs.execution.executors import InProcess
from trivet.runs.execution.jobs import Job, Reply
from trivet.runs.planning.plan import Plan
from trivet.workflows.doctor.trials import PlayTrial


class Remembering(InProcess):
    """`folder` is for one network's weights and one version of the simulator."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        super().__init__(plan)
        self._plan, self._folder, self._recalled = plan, folder, deque[Reply[Any]]()
        folder.mkdir(exist_ok=True)

    def submit(self, job: Job[Any]) -> None:
        if isinstance(job, PlayTrial) and (path := self._path(job)).exists():
            self._recalled.append(Reply.from_message(job, json.loads(path.read_text())))
        else:
            super().submit(job)

    def next_reply(self) -> Reply[Any]:
        if self._recalled:
            return self._recalled.popleft()
        reply = super().next_reply()
        if isinstance(reply.job, PlayTrial) and not reply.fault:
            (partial := self._folder / "partial").write_text(json.dumps(reply.to_message()))
            partial.replace(self._path(reply.job))
        return reply

    def _path(self, job: PlayTrial) -> Path:
        signature = PolicySignature.model_validate_json(job.signature_json)
        # Swapping two cameras twice leaves each with its own name as its source.
        named = signature.replace(cameras=[each.replace(source=each.source or each.name) for each in signature.cameras])
        key = self._plan.episode(job.task, job.index), self._plan.max_steps(job.task), named.model_dump_json()
        return self._folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()}.json"
