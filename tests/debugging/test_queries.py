"""What a run keeps of its policy's inputs and replies."""

import io

import numpy as np
import pytest
from PIL import Image

from tests.debugging.support import TOY, UPSIDE_DOWN, Recorder
from tests.runs.support import run
from trivet import Adapter, Observation, StateHistory
from trivet.policies.driver import Chunk, Driver
from trivet.runs.planning.plan import plan_of_run
from trivet.runs.rollout.pictures import as_picture, newest_frame
from trivet.runs.rollout.queries import QueryLog, recorded_chunks
from trivet.runs.rollout.recording import recorded_actions
from trivet.runs.storage.folder import decode_series, encode_series

pytestmark = pytest.mark.usefixtures("toy")
ONE = {"tasks": ["Carry"], "count": 1}


def logged(queries, shape, rest_bytes):
    rng, log = np.random.default_rng(0), QueryLog()
    for step in range(queries):
        log.asked(step, Observation({"a": np.zeros(3)}, {"top": np.full((64, 64, 3), step % 255, np.uint8)}))
        log.answered(Chunk(rng.normal(size=shape).astype(np.float32)))
    rest = encode_series({"rest": rng.integers(256, size=rest_bytes, dtype=np.uint8)})
    return log, rest, *log.recorded(rest)


def test_whole_replies_are_kept_though_only_a_part_of_each_ran(tmp_path):
    policy = Recorder((6, 7))
    folder = run(tmp_path, policy=policy, signature=TOY.replace(chunk_size=6, execution_steps=5), **ONE)
    series = folder.series("Carry", 0)
    assert series["query_steps"].tolist() == series["reply_steps"].tolist() == list(range(0, 40, 5))
    np.testing.assert_allclose(series["replies"], policy.replies, atol=2e-4)
    assert np.load(folder.series_path("Carry", 0))["actions"].shape == (40, 7)


def test_a_reply_that_ended_the_episode_is_kept(tmp_path):
    folder = run(tmp_path, policy=lambda observation: np.array([0, np.inf, 0, 0, 0, 0, 0]), **ONE)
    assert folder.episode("Carry", 0).reason == "invalid_action"
    assert folder.series("Carry", 0)["replies"][0, 0, 1] == np.inf


@pytest.mark.parametrize(
    ("shape", "kept", "dtype"), [((2, 12), 400, "float32"), ((8, 12), 400, "float16"), ((100, 12), 25, "float16")]
)
def test_they_at_most_double_an_episode(shape, kept, dtype):
    log, rest, whole, moments = logged(400, shape, 100_000)
    series = decode_series(whole)
    assert len(whole) <= 2 * len(rest)
    assert (len(series["query_steps"]), len(series["replies"]), series["replies"].dtype) == (400, kept, dtype)
    for step, rows in recorded_chunks(series).items():
        np.testing.assert_allclose(rows, log.chunks[step].raw, rtol=1e-3, atol=1e-6)
    first, middle, last = (moment.step for moment in moments)
    assert (first, last) == (0, 399)
    assert 150 < middle < 270


def test_the_pictures_are_of_what_the_policy_got_even_if_it_wrote_over_them(tmp_path):
    seen = []

    def scribbling(observation):
        seen.append(observation.sensors["top"].copy())
        observation.sensors["top"][:] = 0
        return np.array([0.2, 0, 0, 0, 0, 0, 0])

    plain, flipped = (
        run(tmp_path / str(n), policy=scribbling, signature=each, **ONE) for n, each in enumerate([TOY, UPSIDE_DOWN])
    )
    rows = []
    for folder in (plain, flipped):
        sheet = np.asarray(Image.open(io.BytesIO(folder.series("Carry", 0)["input_pictures"].tobytes())))[:128]
        rows.append(sheet[..., 0].max(axis=1).argmax() // 4)
    assert rows[0] == seen[0][..., 0].max(axis=1).argmax() == 31 - rows[1]
    assert flipped.episode("Carry", 0).policy_inputs[0].sensors == {"top": "(32, 32, 3) uint8, 40 to 255"}


@pytest.mark.parametrize("lay_out", [lambda x: x, lambda x: x.transpose(2, 0, 1), lambda x: np.stack([0 * x, x])])
@pytest.mark.parametrize("scale", [lambda x: x, lambda x: x / 255, lambda x: x / 127.5 - 1, lambda x: x.astype(float)])
def test_any_layout_and_range_gives_the_same_picture(lay_out, scale):
    image = np.random.default_rng(0).integers(256, size=(20, 30, 3), dtype=np.uint8)
    assert np.array_equal(as_picture(newest_frame(lay_out(scale(image)))), image)


def test_following_a_record_gives_the_inputs_again_with_their_history(tmp_path):
    cameras = (UPSIDE_DOWN.cameras[0].replace(shape=(2, 32, 32, 3), history_stride=2),)
    signature = TOY.replace(chunk_size=3, execution_steps=3, cameras=cameras, state_history=StateHistory(steps=2))
    folder = run(tmp_path, policy=(policy := Recorder((3, 7), 1.0)), signature=signature, latency_ms=100, **ONE)
    plan, series = plan_of_run(folder.manifest), folder.series("Carry", 0)
    environment, driver, again = plan.open("Carry"), Driver(signature, plan.benchmark.contract), []
    environment.reset(plan.episode("Carry", 0))
    for step, action in enumerate(recorded_actions(series, plan.benchmark.contract)):
        again.append(driver.follow(environment.observe, is_query=step in series["query_steps"]))
        environment.step(action)
    for found, seen in zip(filter(None, again), policy.seen, strict=True):
        assert np.array_equal(found.sensors["top"], seen.sensors["top"])
        assert np.array_equal(found.state["ee_pose"], seen.state["ee_pose"])


class DoublingAdapter(Adapter):
    def actions(self, actions, observation):
        return 2 * actions


def test_a_reply_is_kept_before_and_after_the_users_adapters(tmp_path):
    signature = TOY.replace(chunk_size=40, execution_steps=40, adapters=(DoublingAdapter,))
    folder = run(tmp_path, policy=Recorder((40, 7)), signature=signature, **ONE)
    series = folder.series("Carry", 0)
    np.testing.assert_allclose(recorded_chunks(series)[0], 2 * series["replies"][0], atol=1e-3)
    assert folder.manifest.adapted_signature["adapters"] == []
