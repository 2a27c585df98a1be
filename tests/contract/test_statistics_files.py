"""Files in each maker's layout, against that maker's own formulas."""

import json

import numpy as np
import pytest
from pydantic import ValidationError

from tests.adapters.support import ROBOCASA, Scripted, driving, only, robocasa_observation, shown, signature
from tests.fuzzing import damaged, garbled, generators
from trivet import Camera, InvalidActionError, Normalization, StateVector
from trivet.contract import statistics_files
from trivet.contract.errors import UsageError

RNG = np.random.default_rng(0)
SEEN = robocasa_observation(RNG)
STATE = np.concatenate([SEEN.state["ee_pose"], SEEN.state["base_pose"]]).astype(float)
STATES = STATE + RNG.normal(0, 0.1, (50, 16)) * (np.arange(16) != 12) + 0.2 * (np.arange(16) == 0)
"""One value never varies, as a level base's quaternion does not, and one is seen beyond its usual range."""
ACTIONS = RNG.uniform(-0.5, 0.5, (50, 12))


def summary(samples, *names, padding=0):
    found = {name: getattr(np, name)(samples, axis=0) for name in ("mean", "std", "min", "max")}
    found |= {f"q{share:02}": np.quantile(samples, share / 100, axis=0) for share in (1, 10, 90, 99)}
    found["count"] = np.array([len(samples)])
    return {name: np.pad(found[name], (0, padding)).tolist() for name in names}


EVERY = ("mean", "std", "min", "max", "q01", "q99")
LEROBOT = {
    "action": summary(ACTIONS, *EVERY, "q10", "q90", "count"),
    "observation.state": summary(STATES, *EVERY, "count"),
    "observation.images.wrist": {"mean": [[[0.5]], [[0.4]], [[0.3]]], "std": [[[0.1]], [[0.2]], [[0.3]]]},
}
OPENPI = {
    "norm_stats": {
        "state": summary(STATES, "mean", "std", "q01", "q99", padding=16),
        "actions": summary(ACTIONS, "mean", "std", "q01", "q99", padding=20),
    }
}
GR00T = {
    "action": summary(ACTIONS, *EVERY),
    "observation.state": summary(STATES, *EVERY),
    "__fingerprints__": {"a": "b"},
}
RELATIVE = {"arm": summary(RNG.uniform(-0.1, 0.1, (50, 4, 6)) * np.arange(1, 5)[:, None], *EVERY)}
CHECKPOINT = {"robot": {"action": {"arm": summary(ACTIONS[:, :6], *EVERY), "rest": summary(ACTIONS[:, 6:], *EVERY)}}}
CHECKPOINT["robot"]["relative_action"] = RELATIVE


@pytest.fixture
def read(tmp_path):
    def read(data, *arguments, **options):
        (tmp_path / "stats.json").write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
        return Normalization.from_file(tmp_path / "stats.json", *arguments, **options)

    return read


def received(statistics, chunk, queries=1):
    declared = signature(action_normalization=statistics, chunk_size=len(chunk), execution_steps=len(chunk))
    driver = driving(Scripted(declared, chunk))
    return np.array([driver.act(only(SEEN)).values for _ in range(queries * len(chunk))])


def between(low, high, values):
    return (values + 1) / 2 * (np.array(high) - low) + low


@pytest.mark.parametrize(
    ("data", "key", "kind"),
    [
        *((LEROBOT, "action", kind) for kind in ("mean_std", "min_max", "q01_q99", "q10_q90")),
        *((OPENPI, "actions", kind) for kind in ("mean_std", "q01_q99")),
        *((GR00T, "action", kind) for kind in ("mean_std", "min_max", "q01_q99")),
    ],
)
def test_actions_are_undone_as_their_maker_does(read, data, key, kind):
    chunk = np.linspace(-1.5, 1.5, 24).reshape(2, 12)
    first, second = (np.array(LEROBOT["action"][name]) for name in kind.split("_"))
    limited = np.clip(chunk, -1, 1) if data is GR00T else chunk
    expected = first + second * chunk if kind == "mean_std" else between(first, second, limited)
    np.testing.assert_allclose(received(read(data, key, kind), chunk), expected, atol=3e-6)


@pytest.mark.parametrize(
    ("data", "key", "kind", "maker", "constant"),
    [
        (LEROBOT, "observation.state", "mean_std", None, 0),
        (LEROBOT, "observation.state", "q01_q99", None, -1),
        (LEROBOT, "observation.state", "q01_q99", "gr00t", 0),
        (OPENPI, "state", "mean_std", None, 0),
        (OPENPI, "state", "q01_q99", None, -1),
        (GR00T, "observation.state", "mean_std", None, STATE[12]),
        (GR00T, "observation.state", "q01_q99", None, 0),
    ],
)
def test_a_state_is_normalised_as_its_maker_does_even_where_it_never_varied(read, data, key, kind, maker, constant):
    vector = StateVector(parts=("ee_pose", "base_pose"), normalization=read(data, key, kind, maker=maker))
    state = shown(SEEN, proprioception=ROBOCASA.signature.proprioception, state_vectors=[vector]).state["state"]
    first, second = (np.array(LEROBOT["observation.state"][name]) for name in kind.split("_"))
    with np.errstate(invalid="ignore"):
        expected = (STATE - first) / second if kind == "mean_std" else 2 * (STATE - first) / (second - first) - 1
    if kind != "mean_std" and (data is GR00T or maker):
        assert expected[0] < -1
        expected = np.clip(expected, -1, 1)
    expected[12] = constant
    np.testing.assert_allclose(state, expected, atol=1e-4)


def test_statistics_with_a_row_for_each_step_are_undone_row_by_row(read):
    rest = read(GR00T, "action", "min_max", columns=slice(6, 12))
    joined = Normalization.joined(read(RELATIVE, "arm", "min_max"), rest)
    assert joined == read(CHECKPOINT, ["relative_action/arm", "rest"], "min_max")
    chunk, arm = RNG.uniform(-1, 1, (3, 12)), RELATIVE["arm"]
    expected = np.hstack(
        [between(arm["min"][:3], arm["max"][:3], chunk[:, :6]), between(rest.low, rest.high, chunk[:, 6:])]
    )
    np.testing.assert_allclose(received(joined, chunk, queries=2), np.tile(expected, (2, 1)), atol=1e-12)
    with pytest.raises(ValidationError, match="rows for 4 steps, but chunk_size=5"):
        signature(action_normalization=joined, chunk_size=5)
    with pytest.raises(ValidationError, match="only actions can have"):
        shown(
            SEEN,
            proprioception=ROBOCASA.signature.proprioception,
            state_vectors=[StateVector(parts=["base_pose"], normalization=joined)],
        )
    with pytest.raises(UsageError, match="of the same kind"):
        Normalization.joined(rest, read(GR00T, "action", "mean_std"))


def test_clipping_does_not_hide_an_infinite_action(read):
    with pytest.raises(InvalidActionError):
        received(read(GR00T, "action", "min_max"), np.full((1, 12), np.inf))


def test_only_padding_may_lie_beyond_the_values(read):
    ones = {
        "norm_stats": {
            "actions": {"mean": [0.1] * 12 + [0] * 20, "std": [0.5] * 12 + [1] * 20, "q01": None, "q99": None}
        }
    }
    np.testing.assert_allclose(received(read(ones, "actions"), np.ones((1, 12))), 0.6, atol=2e-6)
    with pytest.raises(ValidationError, match="has 32 entries, for 12 action values"):
        signature(action_normalization=read(OPENPI, "state", "mean_std"))


def test_an_images_statistics_are_by_channel(read):
    camera = Camera(
        name="wrist", shape=(8, 8, 3), dtype="float32", normalization=read(LEROBOT, "observation.images.wrist")
    )
    assert (camera.normalization.mean, camera.normalization.std) == ((0.5, 0.4, 0.3), (0.1, 0.2, 0.3))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(read, encoding):
    saved = json.dumps(GR00T, indent=4).replace("\n", "\r\n").encode(encoding)
    assert read(saved, "action", "min_max") == read(GR00T, "action", "min_max")


@pytest.mark.parametrize(
    ("data", "arguments", "problem"),
    [
        (GR00T, ["action"], 'does not say which kind.* kind="mean_std" or kind="min_max" or kind="q01_q99", as'),
        (OPENPI, ["actions", "min_max"], "has no kind 'min_max'"),
        (OPENPI, ["action"], "Did you mean 'actions'"),
        (CHECKPOINT, ["arm"], "several entries.*robot/action/arm, robot/relative_action/arm"),
        (CHECKPOINT, ["action"], "made of parts.*robot/action/arm, robot/action/rest"),
        ({"fps": 20}, ["action"], "holds no statistics"),
        ({"a": {"mean": [0]}}, ["a"], "no whole pair"),
        ({"a": {"mean": [0, 0], "std": [1]}}, ["a"], r"shapes \(2,\) and \(1,\)"),
        ({"a": {"mean": [0], "std": [float("nan")]}}, ["a"], "The std of 'a' .* not all finite"),
        ({"a": {"min": [1], "max": [0]}}, ["a"], "each low must be at most its high"),
        (b"version https://git-lfs.github.com/spec/v1", ["a"], "is not JSON"),
        (b"[" * 100_000, ["a"], "is not JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_ambiguous_or_damaged_is_refused_with_the_cause(read, data, arguments, problem):
    with pytest.raises(UsageError, match=problem):
        read(data, *arguments)


def test_a_missing_or_vast_file_and_columns_beyond_the_entry_are_refused(read, tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="No such file"):
        Normalization.from_file(tmp_path / "absent.json", "action")
    with pytest.raises(UsageError, match="has 12 values, so columns"):
        read(GR00T, "action", "min_max", columns=slice(6, 13))
    monkeypatch.setattr(statistics_files, "LARGEST_FILE", 100)
    with pytest.raises(UsageError, match="which no statistics file is"):
        read(GR00T, "action", "min_max")


def test_fuzzed_files_are_read_or_refused(read):
    for generator in generators(200):
        data = (
            damaged(RELATIVE, generator)
            if generator.random() < 0.8
            else garbled(json.dumps(RELATIVE).encode(), generator)
        )
        try:
            statistics = read(data, "arm", generator.choice(["mean_std", "min_max"]))
        except UsageError:
            continue
        assert np.isfinite(statistics.centre_and_spread()).all()
