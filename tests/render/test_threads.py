"""`raster` draws a moment's cameras on several threads."""

import multiprocessing
import threading

import numpy as np
import pytest

from trivet.contract.environment import EpisodeId
from trivet.contract.errors import UsageError
from trivet.render.raster import renderer
from trivet.render.raster.painter import Painter
from trivet.render.raster.renderer import RasterRenderer
from trivet.robocasa365.builtin.episode import sample_episode
from trivet.robocasa365.builtin.tasks import TASKS
from trivet.runs.execution import executors
from trivet.runs.planning.plan import make_plan

CAMERAS = ("agentview_left", "agentview_right", "wrist")


@pytest.fixture(scope="module")
def kitchen():
    return sample_episode(TASKS["OpenDrawer"], EpisodeId(task="OpenDrawer", split="pretrain", seed=0, index=0))


@pytest.fixture(autouse=True)
def _three_threads(monkeypatch):
    monkeypatch.setattr(renderer, "_THREADS", 3)


def together(kitchen):
    """With a new renderer, whose threads all find the textures unprepared."""
    return RasterRenderer(kitchen.model).render_all(kitchen.data, CAMERAS, 128, 128, with_depth=["wrist"])


def test_the_images_are_those_of_one_thread(kitchen, monkeypatch):
    alone = [RasterRenderer(kitchen.model).render(kitchen.data, each, 128, 128, depth=True) for each in CAMERAS]
    threads, paint = set(), Painter.paint
    monkeypatch.setattr(Painter, "paint", lambda *given: threads.add(threading.get_ident()) or paint(*given))
    for _ in range(30):
        images = together(kitchen)
        assert all(np.array_equal(ours.rgb, theirs.rgb) for ours, theirs in zip(images, alone, strict=True))
        assert [image.depth is None for image in images] == [True, True, False]
        assert np.array_equal(images[2].depth, alone[2].depth)
    assert len(threads) > 1


@pytest.mark.parametrize("place", range(3))
def test_an_error_reaches_the_caller_from_any_thread(kitchen, place):
    cameras = [*CAMERAS[:place], "elbow", *CAMERAS[place:]]
    with pytest.raises(UsageError, match="elbow"):
        RasterRenderer(kitchen.model).render_all(kitchen.data, cameras, 64, 64)


def test_a_forked_process_draws_without_its_parents_threads(kitchen):
    together(kitchen)
    child = multiprocessing.get_context("fork").Process(target=together, args=(kitchen,), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize(
    ("workers", "asked", "threads"), [(1, None, "8"), (3, None, "2"), (16, None, "1"), (1, "3", "3")]
)
def test_a_runs_workers_share_the_cores_unless_the_user_has_chosen(monkeypatch, workers, asked, threads):
    given = []
    monkeypatch.setattr(executors, "count_cores", lambda: 8)
    monkeypatch.setattr(executors.WorkerProcess, "start", lambda self: given.append(self._environment))
    monkeypatch.setenv("NUMBA_NUM_THREADS", asked or "")
    executors.LocalWorkers(make_plan("robocasa365", workers=workers)).close()
    assert [each["NUMBA_NUM_THREADS"] for each in given] == [threads] * workers
