"""MuJoCo's own renderer is the oracle for `raster`."""

import contextlib
import os
import subprocess
import sys

import numpy as np
import pytest

from tests.needs import OSMESA
from tests.render.comparing import assert_alike, assert_same, everything, plain_gl, psnr_db, share_within_a_millimetre
from tests.render.scenes import WORLDS, scene
from trivet.contract.environment import EpisodeId
from trivet.render.renderer import create_renderer
from trivet.robocasa365.builtin.episode import sample_episode
from trivet.robocasa365.builtin.tasks import TASKS
from trivet.robocasa365.contract import ACTION_WIDTH

pytestmark = OSMESA


@pytest.mark.parametrize("name", WORLDS)
def test_raster_draws_what_gl_does(name):
    model, data = scene(name)
    with plain_gl(model) as gl:
        theirs = everything(gl, data)
    assert theirs.rgb.std() > 10
    # Well above the 28 dB that is promised, so that a fault in one small geom shows.
    assert_alike(everything(create_renderer("raster", model), data), theirs, least_psnr_db=35)


def test_raster_draws_a_kitchen_as_gl_does_from_a_moving_robot():
    episode = sample_episode(
        TASKS["CloseBlenderLid"], EpisodeId(task="CloseBlenderLid", split="pretrain", seed=0, index=0)
    )
    raster = create_renderer("raster", episode.model)
    with plain_gl(episode.model) as gl:
        for action in np.random.default_rng(0).uniform(-1, 1, (2, ACTION_WIDTH)):
            for _ in range(8):
                episode.advance(action)
            for camera in ("agentview_left", "agentview_right", "wrist", "overview"):
                ours, theirs = (everything(renderer, episode.data, camera, 256, 256) for renderer in (raster, gl))
                assert psnr_db(ours, theirs) >= 35
                assert share_within_a_millimetre(ours, theirs) >= 0.99
                # By body, since either geom may win where two of the chassis's lie in one plane.
                bodies = episode.model.geom_bodyid
                assert (bodies[ours.segmentation] == bodies[theirs.segmentation]).mean() >= 0.99


def test_the_comparison_notices_a_wrong_texture_or_position():
    model, data = scene("flat_textures")
    with plain_gl(model) as gl:
        theirs = everything(gl, data)
    raster = create_renderer("raster", model)
    data.geom_xpos[:, 2] += 0.002
    with pytest.raises(AssertionError):
        assert_alike(everything(raster, data), theirs, least_psnr_db=0)
    data.geom_xpos[:, 2] -= 0.002
    model.mat_texrepeat[:] *= 1.1
    assert psnr_db(everything(raster, data), theirs) < 28


def test_gl_renderers_do_not_disturb_each_other():
    model, data = scene("cube_textures")
    with plain_gl(model) as gl:
        before = everything(gl, data)
        with contextlib.closing(create_renderer("gl", model)) as with_effects:
            assert 20 < psnr_db(everything(with_effects, data), before) < 50
        assert gl.render(data, "eye", 500, 700).rgb.shape == (500, 700, 3)
        assert_same(everything(gl, data), before)
    gl.close()
    with pytest.raises(ValueError, match="closed"):
        everything(gl, data)


def test_a_backend_that_cannot_start_names_the_fix():
    check = "from trivet.render.renderer import check_renderer; check_renderer('gl')"
    check = f"import mujoco, os; os.environ['MUJOCO_GL'] = 'glfw'; {check}"
    no_display = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    message = subprocess.run([sys.executable, "-c", check], env=no_display, capture_output=True, text=True).stderr
    assert "UsageError: The gl renderer could not start OpenGL" in message
    assert "libosmesa6" in message
    assert "--renderer raster" in message
