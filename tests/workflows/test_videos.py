import av
import numpy as np
import pytest

from tests.runs.support import edit_json, run
from trivet.contract.errors import TrivetError, UsageError
from trivet.workflows.videos import replay

SIZE = {"height": 128, "width": 128}


@pytest.fixture
def folder(toy, tmp_path):
    return run(tmp_path / "run", count=1)


def decode(path):
    with av.open(path) as video:
        stream = video.streams.video[0]
        assert (stream.codec_context.name, stream.pix_fmt, stream.average_rate) == ("h264", "yuv420p", 20)
        assert "simulator: builtin" in video.metadata["title"]
        return np.array([frame.to_ndarray(format="rgb24") for frame in video.decode(stream)], dtype=int)


def test_a_replay_shows_each_recorded_step_from_the_chosen_camera(folder):
    path = replay(folder.path, "Carry", 0, camera="top", **SIZE)
    assert path == folder.path / "videos/Carry/0000-top.mp4"
    frames, states = decode(path)[:, :128], folder.series("Carry", 0)["state"]
    assert len(frames) == len(states)
    hand = [np.unravel_index(frame[..., 2].argmax(), (128, 128)) for frame in frames]
    assert np.array(hand) / 128 == pytest.approx(states[:, :2], abs=0.05)


def test_the_default_view_has_the_robots_camera_beside_the_overview(folder):
    frames = decode(replay(folder.path, "Carry", 0, **SIZE))
    assert frames.shape[1:3] == (128 + 24, 128 + 64)
    assert np.median(frames[:, :128, :128]) == pytest.approx(215, abs=4)
    assert np.median(frames[:, :64, 128:]) == pytest.approx(40, abs=4)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"task": "carry"}, "Did you mean 'Carry'"),
        ({"index": 7}, "no episode 7 of Carry. It has 1, from 0 to 0"),
        ({"camera": "tpo"}, "Did you mean 'top'"),
        ({"width": 129}, "must be even"),
        ({"renderer": "crayon"}, "Unknown renderer"),
    ],
)
def test_bad_requests_are_explained(folder, request_, message):
    with pytest.raises(UsageError, match=message):
        replay(folder.path, **{"task": "Carry", "index": 0, **SIZE} | request_)


def test_a_replay_overwrites_no_file_of_the_users(folder, tmp_path):
    (tmp_path / "mine.mp4").write_text("mine")
    with pytest.raises(UsageError, match=r"new \.mp4"):
        replay(folder.path, "Carry", 0, to=tmp_path / "mine.mp4", **SIZE)


def test_a_scene_that_comes_out_differently_is_not_filmed(folder):
    edit_json(folder.episode_path("Carry", 0), start_hash="another", reseal=True)
    with pytest.raises(TrivetError, match="does not start here as it was recorded"):
        replay(folder.path, "Carry", 0, **SIZE)
