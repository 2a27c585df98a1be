"""The patches change nothing, and say so when they no longer apply."""

import contextlib
from pathlib import Path

import numpy as np
import pytest

from tests.needs import ROBOCASA, ROBOCASA_PYTHON
from trivet.contract.errors import SimulatorError
from trivet.processes.child import ChildProcess
from trivet.robocasa365.official.process import child_environment

pytestmark = ROBOCASA


def test_an_idle_patch_a_missed_contact_and_a_changed_controller_are_each_caught():
    target = f"{Path(__file__).with_name('patch_trial.py')}:PatchTrial"
    with contextlib.closing(ChildProcess(ROBOCASA_PYTHON, target, environment=child_environment("disable"))) as child:
        start = child.call("reset", task="OpenCabinet", split="pretrain", seed=3)
        assert start["idle_patches"] == ["look_up_contacts_in_sets"]

        assert child.call("searches_that_differ") == 0
        assert child.call("searches_that_differ", touching_m=-0.01) > 0

        child.call("step", action=np.full(12, 0.3))
        child.call("change_the_controller")
        with pytest.raises(SimulatorError, match="control_without_copies"):
            child.call("step", action=np.full(12, 0.3))
