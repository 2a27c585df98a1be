import pytest

from trivet.catalog.registry import all_benchmarks, find_benchmark
from trivet.contract.errors import UsageError


def test_another_packages_benchmark_is_found_only_while_it_is_installed(request):
    assert "toy" not in all_benchmarks()
    request.getfixturevalue("toy")
    assert [task.name for task in find_benchmark("toy").tasks] == ["Reach", "Carry"]
    with pytest.raises(UsageError, match="Did you mean 'toy'"):
        find_benchmark("Toys")


def test_a_broken_or_clashing_package_hides_no_other(toy, tmp_path, monkeypatch, caplog):
    (tmp_path / "rival.py").write_text(
        "import dataclasses, trivet_toy\n"
        "ONE = dataclasses.replace(trivet_toy.BENCHMARKS[0], name='rival')\n"
        "SAME = dataclasses.replace(ONE)\n"
    )
    (metadata := tmp_path / "rival-1.0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: rival\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(
        "[trivet.benchmarks]\na = rival:ONE\nb = rival:SAME\nc = rival:ABSENT\nd = rival:dataclasses\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert {"toy", "rival"} <= all_benchmarks().keys()
    taken, absent, wrong_type = caplog.messages
    assert "that name is taken" in taken
    assert "AttributeError" in absent
    assert "should be a trivet.Benchmark" in wrong_type
