import mujoco
import pytest

from trivet.sim.native import fault
from trivet.sim.world import MujocoWorld

SCENE = """
<mujoco>
  <option><flag sleep="enable"/></option>
  <worldbody>
    <body name="table"><geom name="top" type="box" size="1 1 .1"/></body>
    <body name="plate" pos="0 0 .12"><freejoint name="plate"/><geom type="box" size=".1 .1 .02" mass="0.5"/></body>
    <body name="bun" pos="0 0 .16"><freejoint/><geom type="box" size=".02 .02 .02" mass="0.1"/></body>
  </worldbody>
</mujoco>"""


def world_after(steps):
    model = mujoco.MjModel.from_xml_string(SCENE)
    world = MujocoWorld(model, mujoco.MjData(model))
    mujoco.mj_step(model, world.data, steps)
    return world


def test_sleeping_bodies_still_touch_what_they_rest_on():
    world = world_after(1000)
    assert world.data.ncon == 0
    pairs = [("plate", "top"), ("bun", "plate"), ("bun", "table")]
    assert [world.contacts.touching(*pair) for pair in pairs] == [True, True, False]


def test_what_was_touching_in_its_sleep_is_forgotten_once_moved():
    world = world_after(1000)
    assert world.contacts.touching("bun", "plate")
    world.data.qpos[0] += 0.5
    mujoco.mj_step(world.model, world.data, 1000)
    assert world.data.ncon == 0
    assert [world.contacts.touching("bun", other) for other in ("plate", "table")] == [False, True]


def test_the_force_on_a_support_is_the_weight():
    world = world_after(0)
    world.model.opt.enableflags = 0
    mujoco.mj_step(world.model, world.data, 500)
    assert world.contacts.normal_force_n("table") == pytest.approx(0.6 * 9.81, rel=1e-3)
    assert world.contacts.normal_force_n("plate", "bun") == pytest.approx(0.1 * 9.81, rel=1e-3)


def test_a_divergence_is_reported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs the warning to a file.
    world = world_after(1)
    assert fault(world.data) is None
    world.data.qvel[0] = float("nan")
    mujoco.mj_step(world.model, world.data)
    assert fault(world.data) == "non_finite_state"
