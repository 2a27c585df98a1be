"""The example policies that users copied from earlier releases still run. tests/docs runs those releases' manuals."""

import pytest

from tests.released.archive import RELEASES, unpack
from tests.runs.support import run


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def examples(request, tmp_path_factory):
    return unpack(request.param, "examples", tmp_path_factory.mktemp("released"))


def test_the_template_moves_the_robot(examples, tmp_path):
    policy = f"{examples}/my_policy.py:make_policy"
    folder = run(tmp_path, benchmark="debug-robocasa365", policy=policy, count=1, max_steps=3)
    assert folder.series("CloseBlenderLid", 0)["actions"][:, :3].all()


@pytest.mark.parametrize(("task", "example"), [("lid", "fallow_lid_camera.py"), ("pan", "fallow_planner.py")])
def test_a_fallow_example_still_succeeds(examples, task, example, tmp_path):
    policy = f"{examples / example}:make_policy"
    assert run(tmp_path, benchmark=f"fallow-{task}", policy=policy, count=1, split="development").receipt.successes == 1
