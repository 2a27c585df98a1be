"""One score is of one policy: every load is of what the manifest names."""

import os
import sys
import textwrap
import time
import zipfile
from pathlib import Path

import pytest

from tests.needs import TORCH
from tests.policies.servers import connected, port_of, served, serving_process
from tests.reports.command_line import run_trivet
from tests.runs.support import episode_files, files_under, run, written
from tests.toy.install import POLICIES
from trivet import Observation
from trivet.contract.errors import TrivetError, UsageError
from trivet.policies.errors import PolicyChangedError
from trivet.reports.results import load_results

LOADS_A_SKILL = """
def make(checkpoint="latest.pt"):
    return Seeing(skill=float(Path(checkpoint).read_text()))
"""


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """A project's folder. What a test imports from it is forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in ("gains", "lab", "lab.tuning"):
        sys.modules.pop(name, None)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(textwrap.dedent(text))


def write_policy(source):
    write("mine.py", POLICIES.read_text() + textwrap.dedent(source))


def test_a_restarted_worker_does_not_load_a_newer_checkpoint(fault):
    fault("kill")
    write("latest.pt", "0")
    write_policy(
        """
        class Trained(Faulty):
            def __init__(self, checkpoint):
                super().__init__(at=2, times=1)
                self.skill = float(Path(checkpoint).read_text())

            def reset(self, seed):
                super().reset(seed)
                if self.fault:
                    os.system("echo 1 > latest.pt")
        """
    )
    options = {"policy": "mine.py:Trained", "policy_args": {"checkpoint": "latest.pt"}}
    with pytest.raises(PolicyChangedError, match=r"the file latest\.pt changed"):
        run("run", in_workers=True, **options)
    assert written(Path("run")) == 2

    write("latest.pt", "0")
    assert run("run", resume=True, **options).receipt.successes == 0


def test_a_checkpoint_that_is_safely_in_memory_may_be_overwritten():
    write("latest.pt", "1")
    write_policy(
        """
        class Trained(Seeing):
            def __init__(self):
                super().__init__(skill=float(Path("latest.pt").read_text()))

            def reset(self, seed):
                super().reset(seed)
                os.system("echo 0 > latest.pt")
        """
    )
    assert run("run", policy="mine.py:Trained").receipt.successes == 6


@pytest.mark.parametrize(
    "reading", ['float(Path("latest.pt").read_text())', "float(bytes(self.mapped[:1]))"], ids=["read", "mapped"]
)
def test_a_checkpoint_that_is_still_being_read_may_not(reading):
    write("latest.pt", "1")
    write_policy(
        f"""
        class Trained(Seeing):
            def __init__(self, checkpoint):
                super().__init__()
                self.mapped = np.memmap(checkpoint, mode="r") if "mapped" in {reading!r} else None

            def reset(self, seed):
                self.skill = {reading}
                super().reset(seed)

            def predict(self, observation):
                if observation.instruction.startswith("Carry"):
                    os.system("printf 0 | dd of=latest.pt conv=notrunc status=none")
                return super().predict(observation)
        """
    )
    with pytest.raises(PolicyChangedError, match=r"latest\.pt changed after the policy was loaded"):
        run("run", policy="mine.py:Trained", policy_args={"checkpoint": "latest.pt"})


def test_a_checkpoint_that_is_saved_during_the_load_is_refused():
    write("latest.pt", "0")
    write_policy("def make(checkpoint):\n    os.system('sleep 0.05; echo 1 > latest.pt')\n    return Seeing()")
    with pytest.raises(PolicyChangedError, match="while the policy was loading"):
        run("run", policy="mine.py:make", policy_args={"checkpoint": "latest.pt"})


def test_a_server_gives_no_client_newer_weights_under_the_old_hash():
    write("latest.pt", "0")
    write("p.py", "def make(checkpoint):\n  weights = float(open(checkpoint).read())\n  return lambda _: [weights]")
    with served("p.py:make", policy_args={"checkpoint": "latest.pt"}) as address, connected(address) as first:
        first.reset(0)
        write("latest.pt", "1")
        with connected(address) as second, pytest.raises(UsageError, match=r"latest\.pt is new or changed"):
            second.reset(0)
        assert list(first.predict(Observation())) == [0]


def test_a_server_that_comes_back_with_other_weights_cannot_finish_the_run():
    write_policy(LOADS_A_SKILL)
    write("latest.pt", "0")
    with serving_process("mine.py:make") as (_, address):
        run("run", policy=address).episode_path("Carry", 1).unlink()
    write("latest.pt", "1")
    with (
        served("mine.py:make", port=port_of(address)),
        pytest.raises(UsageError, match=r"the file latest\.pt changed"),
    ):
        run("run", policy=address, resume=True)


CHANGES = {
    "a module beside the factory": ("import gains\nmake = seeing", {}, "gains.py", "gains.py"),
    "a module that is imported later": (
        "def make():\n    return Seeing()\ndef unused():\n    from lab import tuning",
        {},
        "lab/tuning.py",
        "lab/tuning.py",
    ),
    "a linked subfolder": ("make = seeing", {"checkpoint": "step_100"}, "store/shard.pt", "step_100"),
    "weights in the working folder": ("make = seeing", {"checkpoint": "."}, "latest.pt", "latest.pt"),
    "a default argument": (LOADS_A_SKILL, {}, "latest.pt", "latest.pt"),
    "a file that the factory opens": (
        "def make():\n    return Seeing(float(Path('store/stats.json').read_text()))",
        {},
        "store/stats.json",
        "store/stats.json",
    ),
    "the same size and time": ("make = seeing", {"checkpoint": "large.pt"}, "large.pt", "large.pt"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_resuming_refuses_a_change_to_anything_that_the_policy_is_made_of(change):
    source, arguments, edited, named = CHANGES[change]
    for name in ("gains.py", "lab/__init__.py", "lab/tuning.py", "latest.pt", "store/shard.pt", "store/stats.json"):
        write(name, "1")
    write("large.pt", "1" * 2**21)
    write("step_100/config.json", "{}")
    Path("step_100/params").symlink_to("../store")
    write_policy(source)
    time.sleep(0.03)  # A file that is newer than a tick of the clock is hashed every time anyway.
    options = {"policy": "mine.py:make", "policy_args": arguments, "count": 1}
    run("run", **options)
    assert run("run", **options, resume=True).receipt.status == "complete"

    before, status = files_under(Path("run")), Path(edited).stat()
    write(edited, "0" * status.st_size)
    os.utime(edited, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(UsageError, match=f"the file {named} changed"):
        run("run", **options, resume=True)
    assert files_under(Path("run")) == before


def test_logs_and_notes_beside_the_policy_do_not_keep_a_run_from_resuming():
    write("latest.pt", "1")
    write_policy(
        """
        def make(checkpoint, log_dir):
            with open(Path(log_dir, "loads.txt"), "a") as log:
                log.write("loaded")
            return Seeing()
        """
    )
    write("logs/old.txt", "")
    options = {"policy": "mine.py:make", "policy_args": {"checkpoint": ".", "log_dir": "logs"}}
    folder = run("run", **options)
    whole = episode_files(folder)
    folder.episode_path("Carry", 1).unlink()
    write("notes.md", "It works.")
    write("plot.py", "print('a script of its own')")
    assert episode_files(run("run", **options, resume=True)) == whole


def test_the_modules_that_a_policy_imports_are_archived():
    write("gains.py", "GAIN = 1")
    write_policy("import gains")
    folder = run("run", policy="mine.py:seeing", count=1)
    assert zipfile.ZipFile(folder.source_path).read("policy/gains.py") == b"GAIN = 1"
    assert run_trivet("verify", "run") == 0


def test_a_large_checkpoint_is_hashed_once_for_all_workers_and_runs(monkeypatch):
    write("large.pt", "1" * 2**21)
    write(
        "site/sitecustomize.py",
        """
        import sys
        def note(event, arguments):
            if event == "open" and str(arguments[0]).endswith("large.pt"):
                with open("opened.log", "a") as log:
                    log.write(".")
        sys.addaudithook(note)
        """,
    )
    monkeypatch.setenv("PYTHONPATH", str(Path("site").absolute()), prepend=os.pathsep)
    time.sleep(0.03)
    arguments = {"checkpoint": "large.pt", "pause": 0.1}
    for out in ("first", "second"):
        run(out, policy=f"{POLICIES}:seeing", policy_args=arguments, workers=2, in_workers=True)
    assert Path("opened.log").read_text() == "."


@TORCH
def test_weights_that_come_from_no_file_are_checked_in_memory(monkeypatch):
    write_policy(
        """
        import torch
        def make():
            policy = Seeing()
            policy.net = torch.nn.Linear(2, 2).eval()
            policy.net.bias.data += float(os.environ["HUB_REVISION"])
            return policy
        """
    )
    monkeypatch.setenv("HUB_REVISION", "1")
    run("run", policy="mine.py:make", count=1)
    run("run", policy="mine.py:make", count=1, resume=True)
    monkeypatch.setenv("HUB_REVISION", "2")
    with pytest.raises(UsageError, match="the model's weights differ"):
        run("run", policy="mine.py:make", count=1, resume=True)


class Model:
    def predict(self, observation):
        return [0.0] * 7


def test_live_models_are_joined_only_under_one_id(capsys):
    def results(name, ids):
        folders = [
            run(f"{name}-{task}", policy=Model(), tasks=task, policy_id=given).path
            for task, given in zip(("Reach", "Carry"), ids, strict=True)
        ]
        return len(load_results(folders)), run_trivet("report", *folders, "--publish")

    assert results("unnamed", (None, None)) == (2, 1)
    assert "--policy-id" in capsys.readouterr().err
    assert results("two", ("epoch 1", "epoch 2")) == (2, 1)
    assert results("one", ("epoch 1", "epoch 1")) == (1, 0)


def test_runs_of_one_factory_are_joined_unless_its_checkpoint_changed():
    write_policy(LOADS_A_SKILL)
    write("latest.pt", "1")
    reach, carry = (run(task, policy="mine.py:make", tasks=task).path for task in ("Reach", "Carry"))
    write("latest.pt", "0")
    later = run("later", policy="mine.py:make", tasks="Carry").path
    assert len(load_results([reach, carry])) == 1
    assert [result.label for result in load_results([reach, later])] == ["mine.py:make [Reach]", "mine.py:make [later]"]


def test_a_mended_policy_starts_afresh_in_the_same_folder():
    write_policy("def make():\n    return lambda observation: 1 / 0")
    with pytest.raises(ZeroDivisionError, match="The same command will start it afresh"):
        run("run", policy="mine.py:make")
    write_policy("make = seeing")
    assert run("run", policy="mine.py:make").receipt.successes == 6
    assert run_trivet("verify", "run") == 0


def test_a_bug_that_strikes_later_advises_a_new_folder_for_the_mended_policy(fault):
    fault("raise")
    with pytest.raises(TrivetError, match="If you change the policy, run it in a new folder"):
        run("run", policy=f"{POLICIES}:Faulty", policy_args={"at": 2}, in_workers=True)


def test_a_factory_may_change_its_working_folder():
    write("model/latest.pt", "1")
    write_policy(
        """
        class Moved(Seeing):
            def __init__(self):
                os.chdir("model")
                super().__init__()

            def reset(self, seed):
                self.skill = float(Path("latest.pt").read_text())
                super().reset(seed)
        """
    )
    home = Path.cwd()
    for out, in_workers in (("here", False), ("there", True)):
        assert run(out, policy="mine.py:Moved", in_workers=in_workers).receipt.successes == 6
        assert (Path.cwd(), written(home / out)) == (home, 6)
