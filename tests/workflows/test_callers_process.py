"""`trivet.evaluate` with a live policy runs in the middle of someone's training, and leaves it as it was."""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import trivet
from tests.needs import TORCH
from trivet.runs.execution.deadlines import PolicyTimeoutError

pytestmark = pytest.mark.usefixtures("toy")


def evaluate(out, policy, **options):
    return trivet.evaluate("toy", out, policy=policy, count=2, max_steps=3, videos="none", progress=False, **options)


def draws():
    return [random.random(), np.random.random()]  # noqa: NPY002


def seed():
    random.seed(5)
    np.random.seed(5)  # noqa: NPY002


def failing(observation):
    raise ZeroDivisionError(draws())


def test_the_generators_go_on_as_if_nothing_had_run(tmp_path):
    seed()
    expected = draws() + draws()
    seed()
    evaluate(tmp_path / "a", lambda observation: np.full(7, draws()[0]))
    found = draws()
    with pytest.raises(ZeroDivisionError):
        evaluate(tmp_path / "b", failing)
    assert found + draws() == expected


def test_the_environment_folder_signals_and_threads_are_as_they_were(tmp_path, monkeypatch):
    def wandering(observation):
        os.chdir("/")
        return np.zeros(7)

    def state():
        handlers = [signal.getsignal(number) for number in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM)]
        return dict(os.environ), Path.cwd(), handlers, list(sys.meta_path), list(sys.path), np.geterr()

    monkeypatch.chdir(tmp_path)
    before, threads = state(), set(threading.enumerate())
    assert evaluate("run", wandering).receipt.episodes == 4
    assert state() == before
    for thread in set(threading.enumerate()) - threads:
        thread.join(5)
        assert not thread.is_alive()


@TORCH
class TestWithTorch:
    @pytest.fixture
    def torch(self):
        import torch

        return torch

    @pytest.fixture
    def network(self, torch):
        return torch.nn.Sequential(torch.nn.Linear(9, 7), torch.nn.BatchNorm1d(7), torch.nn.Dropout(0.5))

    def policy_of(self, network, torch):
        def policy(observation):
            pose = torch.tensor(observation.state["ee_pose"])
            return network(torch.stack([pose, torch.rand(9)]))[0].detach().numpy()

        return policy

    def test_each_epoch_has_a_batch_order_of_its_own(self, tmp_path, torch, network):
        def orders(between_epochs):
            torch.manual_seed(3)
            return [(torch.randperm(20).tolist(), between_epochs(epoch))[0] for epoch in range(3)]

        policy = self.policy_of(network.eval(), torch)
        assert orders(lambda epoch: evaluate(tmp_path / str(epoch), policy)) == orders(lambda epoch: None)

    def test_training_mode_is_reported_and_teaches_batch_norm_nothing(self, tmp_path, torch, network, caplog):
        before = {name: value.clone() for name, value in network.state_dict().items()}
        folder = evaluate(tmp_path / "training", self.policy_of(network, torch))
        for text in (caplog.text, folder.receipt.warnings[0], folder.report_path.read_text()):
            assert "ran in training mode" in text
        assert network.training
        torch.testing.assert_close(network.state_dict(), before, rtol=0, atol=0)

        warnings = evaluate(tmp_path / "ready", self.policy_of(network.eval(), torch)).receipt.warnings
        assert not [warning for warning in warnings if "training mode" in warning]

    def test_the_callers_gradient_mode_holds_off_the_main_thread(self, tmp_path, torch):
        modes = set()

        @torch.no_grad()
        def without_gradients():
            evaluate(tmp_path, lambda observation: modes.add(torch.is_grad_enabled()) or np.zeros(7))

        with ThreadPoolExecutor() as pool:
            pool.submit(without_gradients).result()
        assert modes == {False}


def test_the_timeout_holds_off_the_main_thread(tmp_path):
    def stuck(observation):
        while True:
            time.sleep(0.01)

    with ThreadPoolExecutor() as pool, pytest.raises(PolicyTimeoutError, match=r"(?s)within 0\.2 s.*in stuck"):
        pool.submit(evaluate, tmp_path, stuck, policy_timeout=0.2).result(60)


def test_importing_the_main_module_runs_no_command():
    done = subprocess.run([sys.executable, "-c", "import trivet.__main__; print('imported')"], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"imported\n", b"")
