"""A policy's own exception is shown from its own first frame."""

import pytest

from tests.runs.support import run
from trivet.runs.storage.folder import RunFolder


def test_a_factorys_traceback_has_none_of_trivets_frames(toy, tmp_path):
    (tmp_path / "broken.py").write_text("def make():\n    return {}['weights']\n")
    with pytest.raises(Exception, match="weights"):
        run(tmp_path / "run", in_workers=True, policy=f"{tmp_path}/broken.py:make")
    frames = [line for line in RunFolder(tmp_path / "run").receipt.error.traceback.splitlines() if "File " in line]
    assert ["broken.py" in frame for frame in frames] == [True]
