import subprocess

import pytest

from trivet.contract.errors import UsageError
from trivet.render import gl_backend


def test_a_driver_that_hangs_beyond_killing_is_named_and_left_behind(monkeypatch):
    stuck, kill = [], subprocess.Popen.kill
    monkeypatch.setenv("MUJOCO_GL", "egl")
    monkeypatch.setattr(gl_backend, "_TRIAL", "import time; time.sleep(20)")
    monkeypatch.setattr(gl_backend, "_TRIAL_SECONDS", 0.1)
    monkeypatch.setattr(subprocess.Popen, "kill", lambda process: stuck.append(process))
    with pytest.raises(UsageError, match=r"egl: no answer in 0\.1 s"):
        gl_backend.working_backend.__wrapped__()
    (trial,) = stuck
    with trial:
        assert trial.poll() is None
        kill(trial)
