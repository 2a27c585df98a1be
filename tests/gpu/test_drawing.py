"""Cameras on a real GPU. They are drawn in a child, since a process gets one try at OpenGL."""

import os
import subprocess
import sys

from tests import needs

pytestmark = needs.GPU

KITCHEN = """
from tests.render.comparing import everything, psnr_db, share_within_a_millimetre
from trivet.contract.environment import EpisodeId
from trivet.render.gl import GlRenderer
from trivet.render.gl_backend import egl_device, working_backend
from trivet.render.renderer import create_renderer
from trivet.robocasa365.builtin.episode import sample_episode
from trivet.robocasa365.builtin.tasks import TASKS

episode = sample_episode(TASKS["CloseBlenderLid"], EpisodeId(task="CloseBlenderLid", split="pretrain", seed=0, index=0))
gl, raster = GlRenderer(episode.model, effects=False), create_renderer("raster", episode.model)
cameras = ("agentview_left", "agentview_right", "wrist")
pairs = [[everything(each, episode.data, camera, 256, 256) for each in (raster, gl)] for camera in cameras]
with gl._gl.as_current():
    from OpenGL import GL
    vendor = GL.glGetString(GL.GL_VENDOR).decode().split()[0]
worst = [min(measure(*pair) for pair in pairs) for measure in (psnr_db, share_within_a_millimetre)]
print(working_backend(), vendor, egl_device(), *worst)
"""


def test_gl_finds_the_gpu_by_itself_and_draws_a_kitchen_as_raster_does():
    environment = {name: value for name, value in os.environ.items() if name not in ("MUJOCO_GL", "PYOPENGL_PLATFORM")}
    done = subprocess.run([sys.executable, "-c", KITCHEN], env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    print(done.stdout)
    backend, vendor, device, psnr_db, depth = done.stdout.split()
    assert (backend, vendor, device.isdigit()) == ("egl", "NVIDIA", True)
    assert float(psnr_db) >= 35
    assert float(depth) >= 0.99
