"""What a GPU host's environment does to the child. Mesa's EGL stands in for a driver's."""

import subprocess

import pytest

from tests.needs import EGL, ROBOCASA, ROBOCASA_PYTHON
from trivet.render.gl_backend import egl_device
from trivet.robocasa365.official.process import child_environment

FIRST_FRAME = """
import mujoco
from robosuite.utils.binding_utils import MjRenderContextOffscreen, MjSim
world = '<light pos="0 0 3"/><camera name="above" pos="0 0 3"/><geom size="1"/>'
sim = MjSim.from_xml_string(f"<mujoco><worldbody>{world}</worldbody></mujoco>")
sim.forward()
MjRenderContextOffscreen(sim, device_id=-1)
print(sim.render(width=8, height=8, camera_name="above").any())
"""


@ROBOCASA
@EGL
@pytest.mark.parametrize(
    "variables",
    [
        {"CUDA_VISIBLE_DEVICES": ""},
        {"CUDA_VISIBLE_DEVICES": "GPU-8932f937-d72c-4106-c12f-20bd9faed9f6"},
        {"CUDA_VISIBLE_DEVICES": "1", "MUJOCO_EGL_DEVICE_ID": "0"},
    ],
    ids=["empty", "uuid", "another number"],
)
def test_robosuite_draws_whatever_cuda_is_told(variables, monkeypatch):
    monkeypatch.delenv("PYOPENGL_PLATFORM", raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    egl_device.cache_clear()
    environment = child_environment("egl")
    assert environment["MUJOCO_EGL_DEVICE_ID"].isdigit()
    assert subprocess.check_output([ROBOCASA_PYTHON, "-c", FIRST_FRAME], env=environment, text=True).endswith("True\n")
