"""Policies on a real GPU."""

from pathlib import Path

import pytest

from tests import needs
from tests.policies.servers import served
from tests.runs.support import episode_files, run
from trivet.contract.errors import TrivetError, UsageError
from trivet.policies.references import resolve

pytestmark = [needs.GPU, needs.TORCH, pytest.mark.usefixtures("toy")]
POLICIES = Path(__file__).with_name("policies.py")


def live(name, **arguments):
    return resolve(f"{POLICIES}:{name}", "policy")[1](**arguments)


def in_workers(path, name, **options):
    return run(path, in_workers=True, policy=f"{POLICIES}:{name}", **options)


def hashes(folder):
    return {(each.task, each.index): each.final_hash for each in folder.episodes()}


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_a_tensor_on_the_gpu_gives_the_episodes_of_its_numbers(tmp_path, dtype):
    plain = hashes(run(tmp_path / "host", policy=live("network", on_host=True)))
    assert len(set(plain.values())) == len(plain)
    assert hashes(run(tmp_path / "gpu", policy=live("network", dtype=dtype))) == plain
    with served(live("network", dtype=dtype)) as address:
        assert hashes(run(tmp_path / "served", policy=address)) == plain


def test_a_batch_on_a_named_device_records_what_one_at_a_time_does(tmp_path):
    import torch

    alone = in_workers(tmp_path / "alone", "network")
    batched = in_workers(tmp_path / "batched", "network", batch=4, devices=[0])
    assert episode_files(batched) == episode_files(alone)
    assert max(batched.receipt.timing.batch_sizes) > 1
    assert batched.manifest.machine["gpu"] == torch.cuda.get_device_name()


def test_each_episode_has_its_own_state_of_the_gpus_generator(tmp_path):
    alone = hashes(in_workers(tmp_path / "alone", "Sampling"))
    assert hashes(in_workers(tmp_path / "two", "Sampling", workers=2)) == alone
    assert hashes(in_workers(tmp_path / "batched", "Sampling", batch=4)) == alone
    assert hashes(in_workers(tmp_path / "other", "Sampling", seed=1)) != alone


def test_training_draws_the_same_numbers_after_an_evaluation(tmp_path):
    import torch

    torch.manual_seed(5)
    expected = torch.rand(3, device="cuda"), torch.rand(3, device="cuda")
    torch.manual_seed(5)
    torch.rand(3, device="cuda")
    run(tmp_path, policy=live("Sampling"))
    assert torch.equal(torch.rand(3, device="cuda"), expected[1])


def test_a_memory_on_the_gpu_is_found_and_put_back(tmp_path):
    one, two = (in_workers(tmp_path / str(workers), "Forgetful", workers=workers) for workers in (1, 2))
    assert hashes(one) == hashes(two)
    assert any("momentum" in warning for warning in one.receipt.warnings)
    with pytest.raises(TrivetError, match="momentum"):
        run(tmp_path / "live", policy=live("Forgetful"))


def test_a_batch_that_overflows_the_card_is_refused_with_the_size_that_fits(tmp_path):
    with pytest.raises(UsageError, match="Use --batch 3,"):
        in_workers(tmp_path, "Greedy", batch=4, workers=1)
