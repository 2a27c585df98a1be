import functools

import pytest

from trivet.runs.execution.scheduler import open_scheduler


@pytest.fixture
def quick_toy(toy, tmp_path, monkeypatch):
    """The toy benchmark in an empty working folder, with no process to start for each of a study's many runs."""
    in_process = functools.partial(open_scheduler, in_process=True)
    monkeypatch.setattr("trivet.workflows.evaluation.open_scheduler", in_process)
    monkeypatch.setattr("trivet.workflows.studies.conducting.open_scheduler", in_process)
    monkeypatch.setattr("trivet.workflows.studies.conducting.open_replay_scheduler", in_process)
    monkeypatch.chdir(tmp_path)
