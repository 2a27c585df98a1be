import json
import subprocess
import sys

import numpy as np
import pytest

from tests.adapters.support import manual_examples
from tests.contract.test_specs import ELABORATE
from tests.policies.servers import EXAMPLE
from tests.workflows import tabletop
from tests.workflows.tabletop import SIGNATURE, Mover
from trivet import JointActionSpace, PolicySignature
from trivet.adapters.plan import plan
from trivet.catalog import registry
from trivet.cli import main
from trivet.contract.errors import InvalidActionError, PolicyOutputError
from trivet.contract.source import signature_source
from trivet.workflows.checking import check

MOVER = "tests.workflows.tabletop:Mover"
MISFIT = SIGNATURE.replace(action_space=JointActionSpace(dof=7), cameras=[SIGNATURE.cameras[0].replace(name="head")])


@pytest.fixture(autouse=True)
def with_tabletop(monkeypatch):
    monkeypatch.setattr(registry, "SUITES", (*registry.SUITES, tabletop.__name__))


@pytest.fixture
def command(capsys):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ended:
            main(arguments)
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


def pasted(text):
    namespace = {}
    exec(text[text.index("from trivet import") :], namespace)
    return namespace["POLICY_SIGNATURE"]


def test_check_marks_lossy_conversions_and_queries_the_policy_once():
    seen = []
    wrist = SIGNATURE.cameras[2].replace(shape=(3, 8, 8), layout="chw")
    signature = SIGNATURE.replace(cameras=[wrist], chunk_size=4, execution_steps=4)
    text = check(
        "tabletop", policy=lambda observation: seen.append(observation) or np.full((4, 12), 0.3), signature=signature
    ).text()
    assert [observation.sensors["wrist"].shape for observation in seen] == [(3, 8, 8)]
    assert [line.split()[1] for line in text.splitlines() if "[lossy]" in line] == ["resized"]
    for expected in ("HWC to CHW", "1 means 0.05 m", "uint8 (3, 8, 8)", "between 0 and 0.5", "Not checked"):
        assert expected in text


def test_check_names_every_mismatch_before_any_simulation(command, monkeypatch):
    monkeypatch.setattr(tabletop.Simulator, "open", None)
    error = command(
        "check", "tabletop", "--policy", MOVER, "--signature", "tests.workflows.test_check_and_list:MISFIT", status=2
    )
    assert "action.arm" in error
    assert "camera.head" in error
    assert error.count("Fix:") == 2


@pytest.mark.parametrize(
    ("reply", "error"), [(np.zeros(7), PolicyOutputError), (np.full(12, np.nan), InvalidActionError)]
)
def test_check_fails_for_a_reply_that_a_run_could_not_use(reply, error):
    with pytest.raises(error):
        check("tabletop", policy=lambda observation: reply)


def test_check_shows_the_policys_own_action_whatever_the_latency():
    assert check("tabletop", policy=Mover(), latency_ms=200).query[-1] == check("tabletop", policy=Mover()).query[-1]


def test_check_as_a_command(command):
    assert "fits tabletop" in command("check", "tabletop", "--policy", MOVER)
    assert "built in" in command("check", "tabletop", "--policy", "zero")


def test_check_in_a_kitchen(command):
    text = command("check", "debug-robocasa365", "--policy", EXAMPLE)
    assert "None: the policy speaks the benchmark's own form" in text
    assert text.count("uint8 (256, 256, 3)") == 3


def test_check_waits_for_fallows_first_frames():
    declared = manual_examples()[0]["POLICY_SIGNATURE"]
    found = check("fallow-lid", policy=lambda observation: [0.01, 0, 0, 0, 0, 0, 1], signature=declared)
    query = dict(found.query)
    assert query['sensors["scene"]'].startswith("uint8 (224, 224, 3)")
    assert query["first action"].startswith("[-1.33, 1.6, 1.39, ")
    assert "MissingFrames.WAIT" in found.text()


def test_list_names_every_benchmark_with_a_signature_that_pastes(command):
    benchmarks = registry.all_benchmarks()
    assert [each["name"] for each in json.loads(command("list", "--json"))] == list(benchmarks)
    overview = command("list")
    for name, benchmark in benchmarks.items():
        assert name in overview
        text = command("list", name)
        assert plan(pasted(text), benchmark.contract).findings.conversions == []
        assert pasted(text).action_space == benchmark.contract.signature.action_space
        assert len(pasted(text).cameras) == len(benchmark.contract.cameras)
        assert all(task.name in text for task in benchmark.tasks)
        assert PolicySignature(**json.loads(command("list", name, "--json"))["signature"]) == pasted(text)


def test_the_pasted_signature_still_fits_at_another_image_size(command):
    signature = pasted(command("list", "fallow"))
    resized = signature.replace(cameras=[signature.cameras[0].replace(shape=(120, 160, 3))])
    assert not plan(resized, registry.find_benchmark("fallow").contract).findings.mismatches


def test_list_states_the_units_and_the_thresholds(command):
    text = command("list", "tabletop")
    assert "1 means 0.05 m or 0.5 rad" in text
    assert "closes at 0.5" in text


def test_list_suggests_the_nearest_name(command):
    assert "Did you mean 'tabletop'" in command("list", "tabeltop", status=2)


def test_any_signature_can_be_written_as_python():
    awkward = ELABORATE.replace(cameras=[ELABORATE.cameras[0].replace(name='a"\\\n相机')])
    assert pasted(signature_source(awkward)) == awkward


def test_list_imports_no_heavy_library():
    program = (
        "import atexit, sys; from trivet.cli import main;"
        "heavy = {'mujoco', 'numba', 'scipy', 'matplotlib'};"
        "atexit.register(lambda: print(*heavy & set(sys.modules), file=sys.stderr));"
        "main(['list'])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stderr.strip() == b""
