"""A piece of work for whichever process has the policy and the simulator, and what comes of it."""

from __future__ import annotations

import functools
import pkgutil
import typing
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from trivet.contract.spec import invalid_declaration
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.faults import to_error, to_fault
from trivet.runs.storage.records import Fault

JobResult = TypeVar("JobResult")
Message = dict[str, Any]
"""A job or a reply, in the form in which it crosses to another process."""


class Job(ABC, Generic[JobResult]):
    """A subclass is a dataclass. Its fields, and the result that its `run` is annotated with, can be sent as data."""

    @abstractmethod
    def run(self, context: JobContext) -> JobResult: ...

    @property
    def label(self) -> str:
        """What a message about starting it again calls it."""
        return "the episode"

    def to_message(self) -> Message:
        kind = type(self)
        return {"kind": f"{kind.__module__}:{kind.__qualname__}", "fields": codec(kind).dump_python(self)}

    @staticmethod
    def from_message(message: Message) -> Job[Any]:
        job: Job[Any] = codec(pkgutil.resolve_name(message["kind"])).validate_python(message["fields"])
        return job


@dataclass(frozen=True)
class Reply(Generic[JobResult]):
    """A job's result, or the fault that kept it from having one."""

    job: Job[JobResult]
    value: JobResult | None = None
    fault: Fault | None = None
    original_error: BaseException | None = None
    """Where the job ran in this process."""
    restarts: tuple[Fault, ...] = ()
    """What made a cluster start the job again by itself."""

    def result(self) -> JobResult:
        """Raises the fault, if there was one."""
        if self.fault:
            raise self.original_error or to_error(self.fault)
        return typing.cast(JobResult, self.value)

    def to_message(self) -> Message:
        if self.fault:
            return fault_message(self.fault)
        return {"result": _result_codec(type(self.job)).dump_python(self.value)}

    @classmethod
    def from_message(cls, job: Job[JobResult], message: Message) -> Reply[JobResult]:
        if "fault" in message:
            return cls(job, fault=Fault(**message["fault"]))
        return cls(job, _result_codec(type(job)).validate_python(message["result"]))


def attempt(job: Job[JobResult], context: JobContext) -> Reply[JobResult]:
    try:
        return Reply(job, job.run(context))
    except BaseException as error:  # Even sys.exit in a policy must reach the receipt.
        context.close_environment()
        return Reply(job, fault=to_fault(error, context.secrets), original_error=invalid_declaration(error) or error)


def fault_message(fault: Fault) -> Message:
    return {"fault": fault.model_dump()}


@functools.cache
def codec(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


@functools.cache
def _result_codec(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(typing.get_type_hints(kind.run)["return"])
