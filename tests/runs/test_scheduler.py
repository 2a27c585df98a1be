from dataclasses import dataclass

import pytest

from trivet.contract.errors import SimulatorError
from trivet.runs.execution.faults import to_fault
from trivet.runs.execution.jobs import Job, Reply
from trivet.runs.execution.scheduler import Scheduler


@dataclass(frozen=True)
class Square(Job[int]):
    number: int

    def run(self, context) -> int:
        return self.number**2


class LastFirst:
    """An executor with three slots, whose latest job ends first. `faults` gives each number's, in turn."""

    slots = 3

    def __init__(self, faults=None):
        self.faults, self.under_way, self.submitted = faults or {}, [], []

    def submit(self, job):
        assert len(self.under_way) < self.slots
        self.under_way.append(job)
        self.submitted.append(job.number)

    def next_reply(self):
        job = self.under_way.pop()
        faults = self.faults.get(job.number)
        return Reply(job, fault=to_fault(faults.pop())) if faults else Reply(job, job.run(None))


def test_results_come_in_the_order_of_the_jobs_even_where_two_are_equal():
    assert list(Scheduler(LastFirst()).results(map(Square, [1, 2, 2, 3, 4, 1]))) == [1, 4, 4, 9, 16, 1]


def test_jobs_are_drawn_only_as_slots_come_free():
    executor = LastFirst()
    next(Scheduler(executor).as_completed(map(Square, range(10**12))))
    assert executor.submitted == [0, 1, 2, 3]


def test_a_fault_that_may_pass_is_retried_twice_and_a_bug_never():
    retried = []
    executor = LastFirst({0: [SimulatorError()] * 2, 1: [SimulatorError()] * 3, 2: [ZeroDivisionError()]})
    replies = Scheduler(executor).as_completed(
        map(Square, range(4)), keep_going=True, on_retry=lambda job, fault: retried.append(job.number)
    )
    assert {reply.job.number: reply.fault is None for reply in replies} == {0: True, 1: False, 2: False, 3: True}
    assert retried == [1, 1, 0, 0]


def test_after_a_fault_only_the_jobs_under_way_finish():
    replies = Scheduler(LastFirst({2: [ZeroDivisionError()]})).as_completed(map(Square, range(9)))
    assert [reply.value for reply in replies] == [None, 1, 0]


def test_a_job_and_its_reply_are_checked_against_their_types():
    assert Job.from_message(Square(3).to_message()) == Square(3)
    assert Reply.from_message(Square(3), Reply(Square(3), 9).to_message()).result() == 9
    with pytest.raises(ValueError, match="valid integer"):
        Reply.from_message(Square(3), {"result": "nine"})
