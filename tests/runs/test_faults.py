import pytest

from tests.runs.support import FAULTY, SEEING, episode_files, run, written
from trivet.contract.errors import IncompatiblePolicyError, PolicyOutputError, SimulatorError, UsageError
from trivet.runs.execution.deadlines import PolicyTimeoutError
from trivet.runs.execution.faults import RemoteError
from trivet.runs.storage.folder import RunFolder


@pytest.mark.parametrize(
    ("way", "in_workers", "error", "message", "shows_the_line"),
    [
        ("raise", False, ZeroDivisionError, "own bug", True),
        ("raise", True, RemoteError, "ZeroDivisionError: the policy's own bug", True),
        ("exit", True, RemoteError, "SystemExit: 3", True),
        ("shape", True, PolicyOutputError, r"shape \(5,\).*Expected.*\(7,\)", False),
        ("hang", False, PolicyTimeoutError, "within 2 s", True),
        ("hang_in_c", True, PolicyTimeoutError, "within 2 s", True),
    ],
)
def test_a_policys_fault_is_no_outcome_and_loses_no_episode(
    tmp_path, fault, way, in_workers, error, message, shows_the_line
):
    fault(way)
    with pytest.raises(error, match=message):
        run(tmp_path / "run", policy=FAULTY, policy_args={"at": 2}, policy_timeout=2, in_workers=in_workers)
    receipt = RunFolder(tmp_path / "run").receipt
    assert (receipt.status, receipt.episodes, receipt.successes, receipt.retries) == ("error", 2, 2, ())
    assert (receipt.error.task, receipt.error.index) == ("Reach", 2)
    assert ('policies.py", line' in (receipt.error.traceback or "")) == shows_the_line
    assert written(tmp_path / "run") == 2


@pytest.mark.parametrize(
    ("way", "options", "kind"),
    [
        ("raise", {"retries": 2}, "ZeroDivisionError"),
        ("kill", {"in_workers": True}, "WorkerDiedError"),
        ("crash", {"in_workers": True}, "WorkerDiedError"),
    ],
)
def test_a_retry_starts_the_episode_again_and_is_recorded(tmp_path, fault, way, options, kind):
    fault(way)
    folder = run(tmp_path / "run", policy=FAULTY, policy_args={"at": 1, "times": 1}, **options)
    assert folder.receipt.status == "complete"
    assert [(each.kind, each.task, each.index) for each in folder.receipt.retries] == [(kind, "Reach", 1)]
    assert ("Segmentation fault" in (folder.receipt.retries[0].traceback or "")) == (way == "crash")
    assert episode_files(folder) == episode_files(run(tmp_path / "calm", policy=SEEING))


@pytest.mark.parametrize(("options", "retries"), [({}, 2), ({"retries": 0}, 0), ({"retries": 4}, 4)])
def test_a_failed_reset_is_retried_a_bounded_number_of_times(tmp_path, options, retries):
    with pytest.raises(SimulatorError, match=r"(?s)could not be placed.*Reach 1 has no outcome.*1 of 6.*--resume"):
        run(tmp_path, split="broken", **options)
    receipt = RunFolder(tmp_path).receipt
    assert (receipt.status, len(receipt.retries), receipt.error.kind) == ("error", retries, "SimulatorError")


def test_an_interrupt_leaves_an_incomplete_run(tmp_path, fault):
    fault("interrupt")
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "run", policy=FAULTY, policy_args={"at": 4}, retries=3)
    receipt = RunFolder(tmp_path / "run").receipt
    assert (receipt.status, receipt.episodes, receipt.error, receipt.retries) == ("incomplete", 4, None, ())


def test_a_policy_that_cannot_be_used_writes_nothing(tmp_path):
    (tmp_path / "joints.py").write_text(
        "from trivet import *\nS = PolicySignature(action_space=JointActionSpace(dof=7))"
    )
    with pytest.raises(IncompatiblePolicyError):
        run(tmp_path / "run", policy=SEEING, signature=f"{tmp_path}/joints.py:S", in_workers=True)
    with pytest.raises(UsageError, match="no module 'absent'"):
        run(tmp_path / "run", policy="absent:make", retries=3)
    assert not (tmp_path / "run").exists()
