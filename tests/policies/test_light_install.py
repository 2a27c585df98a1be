"""The install that docs/reference/serving.md gives for a model's own environment, on the oldest Python and NumPy."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np

from tests.needs import PYTHON_3_10
from tests.policies.servers import EXAMPLE, connected, observation_for, serving_process
from tools.find_python import find_python
from trivet.policies.loading import load_policy
from trivet.policies.policy import PolicySource

ROOT = Path(__file__).parents[2]
OLDEST_NUMPY = "1.26"


@PYTHON_3_10
def test_the_example_is_served_with_the_oldest_python_and_numpy_and_no_simulator(tmp_path):
    (listed,) = re.findall(r"^pip install (numpy .*)$", (ROOT / "docs/reference/serving.md").read_text(), re.MULTILINE)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([find_python("3.10"), "-m", "venv", "--without-pip", tmp_path], check=True)
    install = [sys.executable, "-m", "pip", "--python", tmp_path / "bin/python", "install", "-q", "--no-compile"]
    subprocess.run([*install, f"numpy=={OLDEST_NUMPY}.*", *shlex.split(listed)], check=True, env=environment)
    subprocess.run([*install, ROOT], check=True, env=environment)
    installed = {path.name for path in tmp_path.glob("lib/*/site-packages/*")}
    assert any(name.startswith(f"numpy-{OLDEST_NUMPY}") for name in installed)
    assert not installed & {"mujoco", "numba", "scipy"}
    refused = subprocess.run(
        [tmp_path / "bin/trivet", "run", "fallow"], capture_output=True, text=True, env=environment
    )
    assert (refused.returncode, "Trivet can only serve" in refused.stderr) == (2, True)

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
