import hashlib
import random
import sys
import textwrap
import types
from pathlib import Path

import numpy as np
import pytest

from trivet import Observation
from trivet.contract.errors import UsageError
from trivet.policies import checkpoints
from trivet.policies.imports import is_installed
from trivet.policies.loading import load_policy, wrap_policy
from trivet.policies.policy import PolicySource
from trivet.policies.presets import PRESETS

SIGNATURES = """
from trivet import JointActionSpace, PolicySignature
def joints(dof):
    return PolicySignature(action_space=JointActionSpace(dof=dof))
"""


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def write(name, *sources):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(map(textwrap.dedent, sources)))


def load(reference, signature=None, **arguments):
    return load_policy(PolicySource(reference=reference, signature=signature, arguments=arguments))


def test_a_file_imports_its_neighbours_and_shadows_no_module():
    write("my models/neighbour_of_json.py", "GAIN = 3")
    write(
        "my models/json.py",
        """
        from __future__ import annotations
        import dataclasses
        from neighbour_of_json import GAIN
        @dataclasses.dataclass
        class Policy:
            value: int
            def predict(self, observation):
                return [GAIN * self.value]
        """,
    )
    assert load("my models/json.py:Policy", value=2).predict(Observation()) == [6]
    assert hasattr(sys.modules["json"], "dumps")


def test_a_module_is_found_in_the_working_folder():
    write("lab_package/__init__.py", "")
    write("lab_package/models.py", "class Net:\n  load = staticmethod(lambda: lambda observation: 'ran')")
    policy = load("lab_package.models:Net.load")
    assert policy.predict(Observation()) == "ran"
    assert list(policy.identity.files) == ["lab_package/__init__.py", "lab_package/models.py"]


def test_an_edited_file_is_loaded_afresh():
    outputs = []
    for value in (1, 2):
        write("p.py", f"make = lambda: lambda observation: {value}")
        outputs.append(load("p.py:make").predict(Observation()))
    assert outputs == [1, 2]


def test_a_file_saved_on_windows_loads():
    Path("p.py").write_bytes(b"\xef\xbb\xbfdef make():\r\n    return lambda observation: 1\r\n")
    assert load("p.py:make").predict(Observation()) == 1


@pytest.mark.parametrize(
    ("parameters", "expected"), [("", {}), (", seed=None", {"seed": 7}), (", *, seed", {"seed": 7})]
)
def test_reset_gets_the_seed_if_it_takes_one(parameters, expected):
    write(
        "p.py",
        f"""
        class Policy:
            def reset(self{parameters}):
                self.given = {{name: value for name, value in locals().items() if name != "self"}}
            def __call__(self, observation):
                return self.given
        """,
    )
    policy = load("p.py:Policy")
    policy.reset(7)
    assert policy.predict(Observation()) == expected


def test_reset_seeds_python_numpy_and_an_imported_torch(monkeypatch):
    torch_seeds = []
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(manual_seed=torch_seeds.append))
    monkeypatch.delitem(sys.modules, "torch.nn", raising=False)
    policy = wrap_policy(lambda observation: (random.random(), np.random.random()))  # noqa: NPY002
    draws = []
    for seed in (1, 2, 1):
        policy.reset(seed)
        draws.append(policy.predict(Observation()))
    assert draws[0] == draws[2]
    assert not set(draws[0]) & set(draws[1])
    assert torch_seeds == [1, 2, 1]


def test_weights_drawn_while_loading_are_the_same_in_every_worker():
    write("p.py", "import numpy as np\ndef make():\n  weights = np.random.rand()\n  return lambda observation: weights")
    assert load("p.py:make").predict(Observation()) == load("p.py:make").predict(Observation())


def test_the_signature_comes_from_the_option_then_the_object_then_the_module():
    write("other.py", SIGNATURES, "GIVEN = joints(3)")
    write(
        "p.py",
        SIGNATURES,
        """
        POLICY_SIGNATURE = joints(1)
        class Plain:
            predict = print
        class Declared(Plain):
            signature = joints(2)
        """,
    )
    write("bare.py", "make = lambda: lambda observation: 0")
    given = load("p.py:Declared", "other.py:GIVEN")
    policies = [load("p.py:Plain"), load("p.py:Declared"), given]
    assert [policy.signature.action_space.dof for policy in policies] == [1, 2, 3]
    assert set(given.identity.files) == {"p.py", "other.py"}
    assert wrap_policy(policies[0].model).signature == policies[0].signature
    assert load("bare.py:make").signature is None


def test_a_preset_says_where_its_checkpoint_was_trained():
    policy = wrap_policy(print, "OpenPI-RoboCasa365")
    assert (policy.signature, policy.identity.trained_in) == (PRESETS["openpi-robocasa365"].signature, "robocasa")


def test_the_identity_follows_the_file_and_what_its_arguments_name():
    write("p.py", "def make(log, **others):\n  open(log, 'w').close()\n  return print")
    write("model.pt", "weights")
    write("checkpoint/shard", "one")

    def files():
        Path("log.txt").unlink(missing_ok=True)
        arguments = {"weights": "model.pt", "parts": {"a": ["checkpoint"]}, "root": ".", "text": "x" * 5000 + "\0"}
        return load("p.py:make", log="log.txt", empty="", **arguments).identity.files

    before = files()
    assert set(before) == {"p.py", "model.pt", "checkpoint"}
    assert before["model.pt"] == hashlib.sha256(b"weights").hexdigest()
    write("checkpoint/.lock", "a cache's")
    assert files() == before
    write("checkpoint/shard", "two")
    assert [name for name, digest in files().items() if digest != before[name]] == ["checkpoint"]


def test_of_a_data_set_only_what_the_policy_reads_is_hashed(monkeypatch):
    monkeypatch.setattr(checkpoints, "MAX_FILES_IN_A_FOLDER", 2)
    for name in ("0.png", "1.png", "stats.json"):
        write(f"data/{name}", "")
    write("p.py", "def make(data):\n  open(f'{data}/stats.json').close()\n  return print")
    assert set(load("p.py:make", data="data").identity.files) == {"p.py", "data/stats.json"}


@pytest.mark.parametrize(
    ("reference", "source", "message"),
    [
        ("p.py", "", "p.py:make_policy"),
        ("exprt", "", "expert, zero and random"),
        ("localhost:8000", "", "trivet://localhost:8000"),
        ("missing.py:make", "", "Cannot read missing.py .*No such file"),
        ("no_such_package.models:make", "", "no module 'no_such_package.models'"),
        ("some/folder:make", "", "neither a module's name nor a path"),
        ("p.py:make_polcy", "make_policy = 1", "Did you mean 'make_policy'"),
        ("p.py:make", "def make(:", r"p.py, line 1"),
        ("p.py:make", "\nimport no_such_library", r"'no_such_library' \(.*p.py, line 2\).*trivet serve"),
        ("p.py:make", "raise SystemExit(2)", "__main__"),
        ("p.py:make", "make = 3", "not a factory"),
        ("p.py:make", "def make(checkpoint): ...", "missing a required argument: 'checkpoint'.*--policy-arg"),
        ("p.py:make", "def make(): ...", "this is None"),
        ("p.py:make", "class P:\n  predict = print\nmake = lambda: P", r"write P\(\)"),
        ("p.py:P", "class P:\n  predict = print\n  def reset(self, task): ...", r"reset\(seed\)"),
        ("p.py:P", "class P:\n  predict = print\n  signature = {}", "must be a trivet.PolicySignature"),
    ],
)
def test_a_policy_that_will_not_load_says_what_was_expected(reference, source, message):
    write("p.py", source)
    with pytest.raises(UsageError, match=message):
        load(reference)


@pytest.mark.parametrize(
    ("signature", "message"),
    [("openpi", "Did you mean 'openpi-robocasa365'"), ("p.py:make", "must be a trivet.PolicySignature")],
)
def test_a_bad_signature_option_is_explained(signature, message):
    write("p.py", "make = lambda: print")
    with pytest.raises(UsageError, match=message):
        load("p.py:make", signature)


@pytest.mark.parametrize("source", ["len(1)", "def make():\n  len(1)"])
def test_the_users_own_exception_keeps_its_traceback(source):
    write("p.py", source)
    with pytest.raises(TypeError) as raised:
        load("p.py:make")
    assert raised.traceback[-1].path.name == "p.py"


def test_a_file_in_shared_memory_is_the_users_and_a_device_is_not():
    assert [is_installed(Path(name)) for name in ("/dev/shm/run/stats.json", "/dev/urandom")] == [False, True]
