import numpy as np
import pytest

from trivet.contract.errors import UsageError
from trivet.policies.policy import PolicyIdentity
from trivet.runs.planning.manifests import policy_limits
from trivet.runs.planning.plan import make_plan


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tasks": "Reach,cary"}, "Did you mean 'Carry'"),
        ({"tasks": " , "}, "names no task"),
        ({"split": "tran"}, "Did you mean 'train'"),
        ({"horizon": "v2"}, "long, short"),
        ({"sim": "built-in"}, "Did you mean 'builtin'"),
        ({"renderer": "pathtrace"}, "raster, gl"),
        ({"counts": 3}, "Did you mean 'count'"),
        ({"count": 0}, "--count cannot be 0"),
        ({"count": 10**9}, "less than or equal to 1000000"),
        ({"seed": -1}, "--seed cannot be -1"),
        ({"latency_ms": float("nan")}, "--latency-ms"),
        ({"videos": "few"}, "'none', 'some' or 'all'"),
        ({"sim": "other"}, "has no expert"),
        ({"policy_args": {"a": 1}}, "--policy-arg does not apply to the expert"),
        ({"policy": "a:b", "policy_args": {"weights": np.ones(2)}}, "build the policy yourself"),
        ({"policy": print, "workers": 2}, "only in this process"),
        ({"policy": None}, "The policy is None"),
        ({"scheduler": "tcp://127.0.0.1:1", "workers": 2}, "Leave out --workers"),
    ],
)
def test_bad_options_are_refused_with_the_fix(options, message):
    with pytest.raises(UsageError, match=message):
        make_plan("toy", **options)


def test_tasks_keep_the_benchmarks_order_and_appear_once():
    assert [task.name for task in make_plan("toy", tasks="Carry, Reach,Carry,").tasks] == ["Reach", "Carry"]


def test_a_users_policy_gets_one_worker_and_a_built_in_one_every_core(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda process: {0, 1, 2, 3}, raising=False)
    assert make_plan("toy", policy="mine:make").workers == 1
    assert make_plan("toy").workers == 4
    assert make_plan("toy", count=1).workers == 2


def test_a_checkpoint_from_another_simulator_needs_an_explicit_choice_and_gets_a_limit():
    identity = PolicyIdentity(name="preset", trained_in="other")
    with pytest.raises(UsageError, match="--sim other"):
        policy_limits(make_plan("toy", policy="a:b"), identity)
    assert "outside its training data" in policy_limits(make_plan("toy", policy="a:b", sim="builtin"), identity)[0]
    assert policy_limits(make_plan("toy", policy="a:b", sim="other"), identity) == []
