"""However a run's files are damaged, each command either works or says what is wrong."""

import json
from contextlib import suppress

import pytest

from tests.fuzzing import damaged, garbled, generators
from tests.runs.support import SEEING, edit_json, run
from trivet.contract.errors import TrivetError
from trivet.reports.comparison import compare_results
from trivet.reports.results import load_result
from trivet.runs.replay.verification import verify
from trivet.runs.storage.records import checksum
from trivet.workflows.reporting import report


def test_fuzzed_records_give_no_traceback(toy, tmp_path):
    folder = run(tmp_path / "run", policy=SEEING, policy_args={"skill": 0.5}, count=2)
    other = run(tmp_path / "other", count=2)
    records = [folder.manifest_path, folder.receipt_path, folder.episode_path("Carry", 0)]
    noticed = 0
    for generator in generators(60):
        path = generator.choice([*records, *records, folder.series_path("Carry", 0), folder.source_path])
        whole = path.read_bytes()
        if path in records and generator.random() < 0.9:
            fields = damaged(json.loads(whole), generator)
            path.write_text(json.dumps(fields | {"sha256": checksum(fields)} if "sha256" in fields else fields))
        else:
            path.write_bytes(garbled(whole, generator))
        with suppress(TrivetError):
            noticed += bool(verify(folder.path).problems)
        with suppress(TrivetError):
            report([folder.path, other.path], [tmp_path / "report"])
        with suppress(TrivetError):
            compare_results(load_result(other.path), load_result(folder.path))
        path.write_bytes(whole)
    assert noticed > 10
    assert verify(folder.path).problems == []


@pytest.mark.parametrize(
    ("file", "change"),
    [("manifest", {"tasks": []}), ("manifest", {"count": 10**18}), ("receipt", {"wall_seconds": 1e308})],
)
def test_an_impossible_value_is_named(toy, tmp_path, file, change):
    run(tmp_path, count=1)
    edit_json(tmp_path / f"{file}.json", **change)
    with pytest.raises(TrivetError, match=f"{file}.json is not as Trivet wrote it. {next(iter(change))}"):
        report([tmp_path])
