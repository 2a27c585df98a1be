import mujoco
import numpy as np

from trivet.fallow.station import building
from trivet.fallow.tasks.lid import LidTask


def test_the_bodies_that_are_not_tested_for_contact_never_touch(monkeypatch):
    excluded = {frozenset(pair) for pair in building.OUT_OF_REACH}
    monkeypatch.setattr(building, "OUT_OF_REACH", ())
    model = building.build_spec(LidTask).compile()
    data, rng, touching = mujoco.MjData(model), np.random.default_rng(0), set()
    limited = model.jnt_limited.astype(bool)
    low, high = model.jnt_range[limited].T
    for _ in range(3000):
        data.qpos[model.jnt_qposadr[limited]] = low + (high - low) * rng.beta(0.5, 0.5, len(low))
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        touching |= {tuple(pair) for pair in model.geom_bodyid[data.contact.geom].tolist()}
    named = {frozenset(model.body(body).name for body in pair) for pair in touching}
    assert frozenset(("worktop", "hand")) in named
    assert not named & excluded
