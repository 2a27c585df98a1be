"""The install that docs/serving.md gives for a model's own environment, with the oldest NumPy that it allows."""

import os
import re
import shlex
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np

from tests.policies.servers import EXAMPLE, connected, observation_for, serving_process
from trivet.policies.loading import load_policy
from trivet.policies.policy import PolicySource

ROOT = Path(__file__).parents[2]
OLDEST_NUMPY = "1.26" if sys.version_info < (3, 13) else "2.1"  # The first with wheels for this Python.


def test_the_example_is_served_with_the_oldest_numpy_and_no_simulator(tmp_path):
    (listed,) = re.findall(r"^pip install (numpy .*)$", (ROOT / "docs/serving.md").read_text(), re.MULTILINE)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    venv.create(tmp_path)
    install = [sys.executable, "-m", "pip", "--python", tmp_path / "bin/python", "install", "-q", "--no-compile"]
    subprocess.run([*install, f"numpy=={OLDEST_NUMPY}.*", *shlex.split(listed)], check=True, env=environment)
    subprocess.run([*install, "--no-deps", ROOT], check=True, env=environment)
    installed = {path.name for path in tmp_path.glob("lib/*/site-packages/*")}
    assert any(name.startswith(f"numpy-{OLDEST_NUMPY}") for name in installed)
    assert not installed & {"mujoco", "numba", "scipy"}

    local = load_policy(PolicySource(reference=EXAMPLE))
    with (
        serving_process(EXAMPLE, command=[tmp_path / "bin/trivet"], env=environment) as (_, address),
        connected(address) as served,
    ):
        assert served.signature == local.signature
        observation = observation_for(served.signature)
        served.reset(3)
        local.reset(3)
        np.testing.assert_array_equal(served.predict(observation), local.predict(observation), strict=True)
