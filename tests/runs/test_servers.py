"""What the runner does about a policy's server. The clients have tests of their own."""

import msgpack
import numpy as np
import pytest

from tests.policies.servers import refusing_port, served, serving_process, websocket_server
from tests.runs.support import FAULTY, SEEING, episode_files, run, written
from trivet.contract.errors import PolicyConnectionError, UsageError
from trivet.runs.folder import RunFolder
from trivet.runs.plan import make_plan


def test_an_absent_server_leaves_an_error_receipt_that_can_be_resumed(tmp_path):
    with refusing_port() as address, pytest.raises(PolicyConnectionError):
        run(tmp_path, policy=f"trivet://{address}", policy_timeout=0.2)
    receipt = RunFolder(tmp_path).receipt
    assert (receipt.status, receipt.error.kind, len(receipt.retries)) == ("error", "PolicyConnectionError", 2)
    assert address in receipt.error.message
    with served(SEEING) as address:
        assert run(tmp_path, policy=address, resume=True).receipt.successes == 6


def test_a_server_killed_mid_episode_is_no_policy_failure_and_the_run_resumes_on_another(tmp_path, fault):
    fault("kill")
    arguments = [FAULTY, "--policy-arg", "at=2", "--policy-arg", "times=1"]
    with serving_process(*arguments) as (_, address), pytest.raises(PolicyConnectionError):
        run(tmp_path / "run", policy=address, policy_id="step-900", policy_timeout=3, retries=1)
    receipt = RunFolder(tmp_path / "run").receipt
    assert (receipt.status, receipt.episodes, receipt.successes, len(receipt.retries)) == ("error", 2, 2, 1)
    assert written(tmp_path / "run") == 2

    with served(FAULTY, policy_args={"at": 2, "times": 1}) as address:
        with pytest.raises(UsageError, match="--policy-id was 'step-900'"):
            run(tmp_path / "run", policy=address, policy_id="step-950", resume=True)
        resumed = run(tmp_path / "run", policy=address, policy_id="step-900", resume=True)
    assert episode_files(resumed) == episode_files(run(tmp_path / "local", policy=SEEING))


def test_a_server_that_takes_no_seed_says_so_and_needs_an_id_to_resume(tmp_path):
    def openpi(connection):
        connection.send(msgpack.packb({}))
        for _ in connection:
            actions = {b"__ndarray__": True, b"data": np.zeros((1, 7)).tobytes(), b"dtype": "<f8", b"shape": [1, 7]}
            connection.send(msgpack.packb({"actions": actions}))

    signature = make_plan("toy").benchmark.contract.signature
    with websocket_server(openpi) as address:
        options = {"policy": f"openpi://{address}", "signature": signature, "count": 1, "max_steps": 2}
        manifest = run(tmp_path, **options).manifest
        with pytest.raises(UsageError, match="only if it began with --policy-id"):
            run(tmp_path, **options, resume=True)
    assert not manifest.policy.takes_seed
    assert "takes no seed" in manifest.limits[-1]
