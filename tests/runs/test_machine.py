import getpass
import json
import os
import socket
import subprocess
import sys

import numpy as np
import threadpoolctl

from tests.runs.support import run
from trivet.runs.planning.machine import describe_machine

TEXTURES = """
import hashlib
from trivet.kitchen.geometry import textures
patterns = [each(seed) for seed in range(12) for each in (textures.wood, textures.marble, textures.concrete)]
print(hashlib.sha256(b"".join(each.tobytes() for each in [*patterns, textures.garden(0)])).hexdigest())
"""


def output_of(code, **variables):
    return subprocess.check_output([sys.executable, "-c", code], env=os.environ | variables, text=True)


def without_avx512():
    found = np.show_config(mode="dicts")["SIMD Extensions"].get("found", ())
    return {"NPY_DISABLE_CPU_FEATURES": " ".join(name for name in found if name.startswith(("AVX512", "X86_V4")))}


def test_the_threads_are_those_in_effect():
    for threads in (1, 2):
        with threadpoolctl.threadpool_limits(threads):
            assert describe_machine()["blas_threads"] == str(threads)


def test_a_run_records_its_machine_and_any_other_that_finishes_it(tmp_path):
    with threadpoolctl.threadpool_limits(1):
        run(tmp_path, count=1).episode_path("Carry", 0).unlink()
    with threadpoolctl.threadpool_limits(2):
        folder = run(tmp_path, count=1, resume=True)
    assert (folder.manifest.machine["blas_threads"], bool(folder.manifest.machine["processor"])) == ("1", True)
    assert [machine["blas_threads"] for machine in folder.receipt.other_machines] == ["2"]


def test_the_instructions_are_those_in_use_and_nothing_names_the_machine():
    code = (
        "import json; from trivet.runs.planning.machine import describe_machine; print(json.dumps(describe_machine()))"
    )
    facts = json.loads(output_of(code, NUMBA_CPU_NAME="generic", **without_avx512()))
    assert facts["numba_target"] == "generic"
    assert "AVX512" not in facts["numpy_instructions"]
    assert facts["processor"]
    assert not {"gpu", "torch_threads"} & set(facts)
    words = " ".join(facts.values()).split()
    assert not [word for word in words if word in (socket.gethostname(), getpass.getuser()) or word.startswith("/")]


def test_textures_are_the_same_without_avx512():
    assert output_of(TEXTURES) == output_of(TEXTURES, **without_avx512())
