"""Many episodes around one policy."""

import contextlib
import threading

import numpy as np
import psutil
import pytest

import trivet
from tests.policies.servers import served
from tests.reports.command_line import run_trivet
from tests.runs.support import SEEING, episode_files, has_ended, run, start_trivet, wait_until, written
from tests.toy.install import POLICIES, toy_installed
from trivet.contract.errors import PolicyConnectionError, PolicyOutputError, TrivetError, UsageError
from trivet.policies.references import resolve
from trivet.runs.execution import capacity
from trivet.runs.execution.advice import advice
from trivet.runs.execution.deadlines import PolicyTimeoutError
from trivet.runs.execution.executors import LocalWorkers
from trivet.runs.execution.faults import to_fault
from trivet.runs.execution.hosted_workers import HostInChild, OpenHost
from trivet.runs.execution.jobs import Reply
from trivet.runs.planning.plan import make_plan
from trivet.runs.storage.folder import RunFolder
from trivet.runs.storage.records import Timing
from trivet.workflows.early_stopping import Against

BATCHED = POLICIES.with_name("batched.py")
KEYED, MISHAP = f"{BATCHED}:Keyed", f"{BATCHED}:Mishap"


def live(name, **arguments):
    return resolve(f"{BATCHED}:{name}", "policy")[1](**arguments)


def batched(path, **options):
    return run(path, in_workers=True, **{"batch": 4, "workers": 1} | options)


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    with toy_installed():
        return run(tmp_path_factory.mktemp("alone"), policy=KEYED)


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_NOTES", str(tmp_path / "notes"))
    return lambda: sorted((tmp_path / "notes").read_text().splitlines())


def test_a_batch_loads_the_policy_once_and_records_what_one_at_a_time_does(alone, tmp_path, notes, capsys):
    out = tmp_path / "run"
    assert run_trivet("run", "toy", out, "--policy", KEYED, "--policy-arg", "pause=0.02", "--batch", 4) == 0
    folder = RunFolder(out)
    assert episode_files(folder) == episode_files(alone)
    assert folder.manifest.policy.identity == alone.manifest.policy.identity
    assert notes() == ["loaded on None"]
    assert folder.receipt.warnings == alone.receipt.warnings

    timing = folder.receipt.timing
    assert 1 < max(timing.batch_sizes) <= timing.episodes_in_flight == 4
    calls = sum(timing.batch_sizes.values())
    assert timing.queries == sum(size * count for size, count in timing.batch_sizes.items())
    assert timing.queries == sum(episode.steps for episode in folder.episodes())
    assert 0.02 * calls <= timing.policy_seconds < min(0.02 * timing.queries, timing.elapsed_seconds)
    assert 20 <= timing.latency_ms["median"] <= timing.latency_ms["max"]
    for shown in (capsys.readouterr().out, folder.report_path.read_text()):
        assert all(words in shown for words in ("simulation", "waiting", "latency median", "batches of", "--batch"))


def test_a_live_policy_is_batched_in_the_callers_thread_and_forgets_each_episode(alone, tmp_path):
    policy, threads = live("Keyed", pause=0.01), set()
    predict_batch = policy.predict_batch
    policy.predict_batch = lambda batch: threads.add(threading.get_ident()) or predict_batch(batch)
    folder = trivet.evaluate("toy", tmp_path, policy=policy, batch=5, workers=2, videos="none", progress=False)
    assert episode_files(folder) == episode_files(alone)
    assert (threads, policy.memory) == ({threading.get_ident()}, {})
    assert folder.receipt.timing.mean_batch > 1.5


def test_a_plain_function_with_an_adapter_and_an_ensemble_shares_its_episodes_too(tmp_path, caplog):
    module = resolve(f"{BATCHED}:HALVED", "signature")[0]
    signature = module.HALVED.replace(chunk_size=3, ensemble=trivet.TemporalEnsemble())

    def policy(observation):
        return module.solution(observation) + module.np.random.normal(0, 0.1, (3, 7))

    expected = episode_files(run(tmp_path / "a", policy=policy, signature=signature))
    assert episode_files(batched(tmp_path / "b", policy=policy, signature=signature)) == expected
    assert "no `predict_batch" in caplog.text


def test_each_device_gets_a_copy(alone, tmp_path, notes, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,GPU-abc,6")
    assert episode_files(batched(tmp_path / "run", policy=KEYED, batch=2, devices="0, 1")) == episode_files(alone)
    assert notes() == ["loaded on 4", "loaded on GPU-abc"]


class TestFaults:
    def test_an_invalid_row_fails_only_its_own_episode(self, alone, tmp_path, fault):
        fault("nan")
        folder = batched(tmp_path / "run", policy=live("Mishap"), batch=6)
        assert [each.reason for each in folder.episodes("Carry")] == ["invalid_action"] * 3
        assert list(folder.episodes("Reach")) == list(alone.episodes("Reach"))

    def test_a_reply_of_the_wrong_length_stops_the_run(self, tmp_path, fault):
        fault("short")
        with pytest.raises(PolicyOutputError, match="one result for each"):
            batched(tmp_path / "run", policy=live("Mishap"))
        assert not list(RunFolder(tmp_path / "run").episodes("Carry"))

    def test_a_live_policys_exception_reaches_the_caller_unchanged(self, tmp_path, fault):
        fault("raise")
        with pytest.raises(ZeroDivisionError, match="own bug"):
            batched(tmp_path / "run", policy=live("Mishap"))
        assert "predict_batch" in RunFolder(tmp_path / "run").receipt.error.traceback

    def test_a_policy_that_crashes_is_loaded_again(self, alone, tmp_path, fault, notes):
        fault("crash once")
        folder = batched(tmp_path / "run", policy=MISHAP)
        assert episode_files(folder) == episode_files(alone)
        assert {each.kind for each in folder.receipt.retries} == {"WorkerDiedError"}
        assert len(notes()) == 2

    def test_a_worker_that_is_late_to_notice_is_still_told_of_the_crash(self):
        before = set(psutil.Process().children())
        host = HostInChild(make_plan("toy", policy=MISHAP, batch=2), 0, print)
        try:
            first = host.open()
            assert first.result().value
            (child,) = set(psutil.Process().children()) - before
            child.kill()
            lost = Reply(OpenHost(), fault=to_fault(PolicyConnectionError("The connection was lost.")))
            assert host.explain(lost, first).fault.kind == "WorkerDiedError"
            assert host.open().result().value
            assert host.explain(lost, first).fault.kind == "WorkerDiedError"
        finally:
            host.close(at_once=True)

    def test_a_policy_that_hangs_is_ended_on_time(self, tmp_path, fault):
        fault("hang")
        with pytest.raises(PolicyTimeoutError) as error:
            batched(tmp_path / "run", policy=MISHAP, policy_timeout=1)
        assert "predict_batch" in "".join(error.value.__notes__)

    def test_a_crashed_simulator_costs_only_its_own_episodes_a_retry(self, alone, tmp_path):
        policy, before = live("Keyed"), set(psutil.Process().children())
        predict_batch, killed = policy.predict_batch, []

        def killing(batch):
            if len(policy.memory) == 4 and batch[0].time > 0.1 and not killed:
                killed.append((set(psutil.Process().children()) - before).pop())
                killed[0].kill()
            return predict_batch(batch)

        policy.predict_batch, policy.pause = killing, 0.1
        folder = batched(tmp_path / "run", policy=policy, workers=2, tasks="Carry", count=4, max_steps=20)
        assert [each.kind for each in folder.receipt.retries] == ["WorkerDiedError"] * 2
        expected = run(tmp_path / "alone", policy=KEYED, tasks="Carry", count=4, max_steps=20)
        assert episode_files(folder) == episode_files(expected)

    def test_a_killed_run_leaves_no_process_and_resumes_at_another_size(self, tmp_path):
        options = {"policy": KEYED, "policy_args": {"pause": 0.01}, "count": 6}
        flags = ["--policy", KEYED, "--policy-arg", "pause=0.01", "--count", 6, "--batch", 2, "--workers", 1]
        process = start_trivet("run", "toy", tmp_path / "run", *flags)
        wait_until(lambda: written(tmp_path / "run") >= 2, 60)
        children = process.children(recursive=True)
        process.kill()
        process.communicate()
        wait_until(lambda: all(map(has_ended, children)), 20)
        assert len(children) == 2
        assert written(tmp_path / "run") < 12
        resumed = batched(tmp_path / "run", resume=True, **options)
        assert episode_files(resumed) == episode_files(run(tmp_path / "alone", **options))


class TestWhatCannotBeShared:
    @pytest.mark.parametrize(
        ("name", "cause"),
        [
            ("Unkeyed", r"reset\(self, episode\)"),
            ("ClearsEveryone", "what other episodes did"),
            ("SharesAClock", "what other episodes did"),
            ("ForgetsAtTheStart", "what other episodes did"),
            ("Reversed", "order of the observations"),
            ("Broadcast", "order of the observations"),
            ("Small", "Use --batch 3,"),
        ],
    )
    def test_it_is_refused_before_any_episode(self, tmp_path, name, cause):
        with pytest.raises(TrivetError, match=cause), served(live(name), batch=8) as address:
            run(tmp_path, policy=address)
        assert not written(tmp_path)

    @pytest.mark.parametrize("name", ["OneGenerator", "GlobalNoise"])
    def test_a_policy_that_is_merely_random_runs_and_is_said_not_to_repeat(self, tmp_path, name):
        with served(live(name), batch=4) as address:
            warnings = run(tmp_path, policy=address, count=1).receipt.warnings
        assert "will not repeat" in warnings[0]

    def test_a_batch_too_large_for_the_model_writes_nothing(self, tmp_path):
        with pytest.raises(UsageError, match=r"batch of 6 does not fit.*--batch 3,"):
            batched(tmp_path / "run", policy=live("Small"), batch=6)
        assert not (tmp_path / "run").exists()

    def test_a_batch_too_large_for_the_machine_is_refused_with_the_size_that_fits(self, tmp_path):
        plan = make_plan("toy", policy=KEYED, batch=64, count=50, workers=2)
        footprint = capacity.Footprint(worker=400, further_episode=100, available=1.25 * (2 * 400 + 7 * 100))
        with pytest.raises(UsageError, match="Use --batch 9,"):
            capacity.require_room(plan, lambda job: footprint)
        capacity.require_room(make_plan("toy", policy=KEYED, batch=9, count=50, workers=2), lambda job: footprint)

    def test_a_containers_limit_counts(self, tmp_path, monkeypatch):
        monkeypatch.setattr(capacity, "_CGROUPS", tmp_path)
        assert capacity.available_bytes() > 1000
        (tmp_path / "memory.max").write_text("1500\n")
        (tmp_path / "memory.stat").write_text("anon 500\nfile 900\n")
        assert capacity.available_bytes() == 1000

    @pytest.mark.parametrize(
        ("options", "cause"),
        [
            ({"batch": 0}, "--batch cannot be 0"),
            ({"batch": 2, "policy": "expert"}, "does not apply"),
            ({"batch": 2, "scheduler": "tcp://127.0.0.1:1"}, "trivet serve --batch"),
            ({"batch": 2, "renderer": "gl", "workers": 2}, "process of its own"),
            ({"devices": "0,x"}, "--devices cannot be"),
            ({"devices": "0,2"}, "no device 2"),
            ({"devices": "0,1", "workers": 1}, "idle"),
            ({"devices": "0", "policy": "trivet://127.0.0.1:1"}, "already on its device"),
        ],
    )
    def test_options_that_contradict_each_other_are_explained(self, options, cause, monkeypatch):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,3")
        with pytest.raises(UsageError, match=cause):
            make_plan("toy", **{"policy": KEYED} | options)


class TestServers:
    def test_servers_of_one_policy_share_the_episodes_and_batch_them(self, alone, tmp_path):
        policies = [live("Keyed", pause=0.01), live("Keyed", pause=0.01)]
        asked = set()
        for number, policy in enumerate(policies):
            policy.finish = lambda episode, number=number: asked.add(number) if episode[0].isdigit() else None
        with (
            served(policies[0], batch=3, policy_id="same") as first,
            served(policies[1], batch=3, policy_id="same") as second,
        ):
            folder = batched(tmp_path, policy=f"{first}, {second}", batch=3)
            wait_until(lambda: asked == {0, 1}, 10)
        assert episode_files(folder) == episode_files(alone)
        assert 1 < max(folder.receipt.timing.batch_sizes) <= 3

    def test_servers_must_prove_to_be_one_policy_wherever_their_files_lie(self, tmp_path):
        for name, weights in {"a": "one", "b": "one", "c": "two"}.items():
            (tmp_path / name).write_text(weights)
        with contextlib.ExitStack() as stack:
            a, b, c = (
                stack.enter_context(served(SEEING, policy_args={"checkpoint": str(tmp_path / name)})) for name in "abc"
            )
            silent = stack.enter_context(served(live("Rows")))
            assert run(tmp_path / "same", policy=f"{a},{b}", count=1).receipt.episodes == 2
            for other, cause in ((c, "serve different policies"), (silent, "does not say which"), (a, "its own")):
                with pytest.raises(UsageError, match=cause):
                    run(tmp_path / "mixed", policy=f"{a},{other}")
            with pytest.raises(UsageError, match="would load a copy"):
                run(tmp_path / "copies", policy=a, batch=8)
        assert not (tmp_path / "mixed").exists()

    def test_a_policy_that_remembers_by_episode_is_loaded_once_without_being_asked(self, alone, tmp_path, notes):
        with served(KEYED) as address:
            assert episode_files(batched(tmp_path / "run", policy=address, batch=3)) == episode_files(alone)
        assert len(notes()) == 1


@pytest.mark.parametrize(
    ("options", "measured", "flag"),
    [
        ({}, {}, "--batch 16"),
        ({"policy": "trivet://127.0.0.1:1"}, {}, "both here and for `trivet serve`"),
        ({"batch": 8}, {"policy_seconds": 95}, "--batch 16, or more GPUs with --devices"),
        ({"batch": 8}, {"policy_seconds": 95, "batch_sizes": {1: 9}}, "predict_batch"),
        ({"batch": 8}, {"simulation_seconds": 190}, "--workers 4"),
        ({"batch": 8}, {"simulation_seconds": 390, "workers": 4}, "More cores"),
        ({"batch": 8}, {}, "Neither"),
    ],
)
def test_the_advice_follows_the_time(options, measured, flag):
    fields = {"episodes": 99, "elapsed_seconds": 100, "policy_seconds": 30, "simulation_seconds": 30, "queries": 9}
    fields |= {"waiting_seconds": 0, "latency_ms": {}, "batch_sizes": {4: 9}, "episodes_in_flight": 8}
    timing = Timing(**fields | {"workers": 2, "policy_copies": 1, "cores": 4} | measured)
    assert flag in advice(timing, make_plan("toy", **{"policy": KEYED} | options))


def test_a_batched_run_stops_against_another_at_the_same_pair(tmp_path):
    other = run(tmp_path / "zero", policy="zero", count=20)
    options = {"policy": live("Keyed"), "count": 20, "rule": lambda plan: Against(other, plan)}
    one, many = run(tmp_path / "one", **options).receipt, batched(tmp_path / "many", **options).receipt
    assert many.decision == one.decision
    assert (many.status, many.decision.better) == ("decided", "this")


@pytest.mark.parametrize(("benchmark", "task"), [("robocasa365", "TurnOffStove"), ("fallow", "lid")])
def test_real_simulators_share_a_worker_and_keep_their_episodes(tmp_path, benchmark, task):
    def policy(observation):
        """Every pixel has a say in the action."""
        seen = sum(float(np.nan_to_num(image, posinf=0).sum()) for image in observation.sensors.values()) % 97 / 97
        if benchmark == "fallow":
            return {"kind": "ee_pose", "values": observation.state["ee_pose"], "gripper_open": seen}
        return np.full((2, 12), seen / 2)

    options = {"benchmark": benchmark, "policy": policy, "tasks": task, "count": 3, "max_steps": 8}
    assert episode_files(batched(tmp_path / "many", **options)) == episode_files(run(tmp_path / "one", **options))


def test_each_worker_draws_on_its_own_device(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    with contextlib.closing(LocalWorkers(make_plan("toy", policy=KEYED, renderer="gl", devices="3,5"))):
        devices = [each.environ().get("CUDA_VISIBLE_DEVICES") for each in psutil.Process().children()]
    assert sorted(filter(None, devices)) == ["3", "5"]
