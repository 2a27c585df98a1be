import json
import subprocess
import sys
from pathlib import Path

import pytest
from pxr import Usd, UsdPhysics, UsdValidation

from tests import needs
from tests.fallow.support import TASKS
from trivet.fallow.scene_files.files import write_stage
from trivet.fallow.tasks import find_task


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    paths = {task: tmp_path_factory.mktemp("stage") / f"{task}.usdc" for task in TASKS}
    for task, path in paths.items():
        write_stage(find_task(task), path)
    return paths


def test_usds_own_validators_find_nothing_wrong(stages):
    stage = Usd.Stage.Open(str(stages["oven"]))
    every = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    validators = [each for each in every if "Sdr" not in each.GetMetadata().name]  # usd-core has no shader registry.
    assert any("Physics" in each.GetMetadata().name for each in validators)
    context = UsdValidation.ValidationContext(validators)
    errors = [each.GetMessage() for each in context.Validate(stage)]
    assert errors == []


@needs.PHYSX
def test_in_physx_alone_nothing_moves_by_a_millimetre_unless_the_drives_are_taken_away(stages, tmp_path):
    limp = Usd.Stage.Open(str(stages["lid"]))
    for prim in limp.Traverse():
        prim.RemoveAPI(UsdPhysics.DriveAPI, "angular")
    limp.Export(str(tmp_path / "limp.usdc"))
    command = [sys.executable, Path(__file__).with_name("open_in_physx.py"), *stages.values(), tmp_path / "limp.usdc"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    *whole, without_drives = json.loads(ran.stdout.splitlines()[-1])
    assert all(each["bodies"] >= 17 and each["farthest_m"] < 0.001 for each in whole)
    assert without_drives["farthest_m"] > 0.1
    assert "[Error]" not in ran.stdout + ran.stderr
