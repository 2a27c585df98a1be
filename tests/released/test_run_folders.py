"""Run folders that earlier releases wrote open whole."""

import json

import numpy as np
import pytest

from tests.released.archive import RELEASES, unpack
from tests.reports.command_line import run_trivet
from tests.runs.support import files_under
from trivet.catalog.registry import find_benchmark, find_simulator
from trivet.reports.results import load_results
from trivet.runs.storage.folder import RunFolder

NAMES = ["builtin", "builtin-policy", "fallow", "official", "live-lid"]


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def runs(request, tmp_path_factory):
    return unpack(request.param, "runs", tmp_path_factory.mktemp("released"))


def lost(written, read):
    """The fields of a file that reading it dropped or altered."""
    if isinstance(written, dict):
        return [f"{key}.{rest}" for key in written for rest in (lost(written[key], read[key]) if key in read else [""])]
    if isinstance(written, list) and len(written) == len(read):
        return [field for pair in zip(written, read, strict=True) for field in lost(*pair)]
    return [] if written == read else [""]


@pytest.mark.parametrize("name", NAMES)
def test_every_field_and_array_is_read_as_it_was_written(runs, name):
    run = RunFolder(runs / name)
    episodes = list(run.episodes())
    assert len(episodes) == run.manifest.planned_episodes
    records = {run.manifest_path: run.manifest, run.receipt_path: run.receipt}
    records |= {run.episode_path(episode.task, episode.index): episode for episode in episodes}
    for path, record in records.items():
        assert lost(json.loads(path.read_text()), record.model_dump(mode="json")) == []
    for episode in episodes:
        with np.load(run.series_path(episode.task, episode.index)) as written:
            np.testing.assert_equal(run.series(episode.task, episode.index), dict(written))


def test_a_field_that_is_dropped_or_altered_is_noticed():
    assert lost({"a": [{"b": 1}], "c": 2, "d": 3}, {"a": [{"b": 0}], "d": 3, "new": 4}) == ["a.b.", "c."]


@pytest.mark.parametrize("name", NAMES)
def test_it_verifies_reports_and_compares_without_being_changed(runs, name, tmp_path):
    run = runs / name
    before = files_under(run)
    assert run_trivet("verify", run) == run_trivet("compare", run, run) == 0
    assert run_trivet("report", run, "--to", tmp_path) == 0
    receipt = RunFolder(run).receipt
    assert f"{receipt.successes}/{receipt.episodes}" in (tmp_path / "report.md").read_text()
    assert files_under(run) == before


def test_two_live_models_of_one_class_are_not_taken_for_one(runs):
    assert len(load_results([runs / "live-lid", runs / "live-pan"])) == 2


@pytest.mark.parametrize("name", ["builtin-policy", "live-lid"])
def test_it_is_filmed_again_unless_the_scenes_have_changed_since(runs, name, tmp_path, capsys):
    manifest = RunFolder(runs / name).manifest
    scene_version = find_simulator(find_benchmark(manifest.benchmark), manifest.simulator).scene_version
    small = ["--width", 64, "--height", 64, "--to", tmp_path / "again.mp4"]
    status = run_trivet("replay", runs / name, manifest.tasks[0].name, 0, *small)
    if scene_version == manifest.scene_version:
        assert (status, (tmp_path / "again.mp4").exists()) == (0, True)
    else:
        assert (status, "source.zip" in capsys.readouterr().err) == (2, True)
