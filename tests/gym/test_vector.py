import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import trivet
import trivet.gym
from tests.adapters.support import METRES, arm
from trivet import Camera, ImageLayout, RotationFormat, StateHistory, StateVector
from trivet.contract.errors import InvalidActionError, UsageError


@pytest.fixture
def signature(toy):
    from trivet_toy import CONTRACT

    trivet.gym.register_tasks()
    return CONTRACT.signature.replace(
        action_space=arm(scale=METRES, rotation=RotationFormat.EULER_XYZ),
        cameras=[Camera(name="image", source="top", shape=(2, 3, 16, 16), layout=ImageLayout.CHW, dtype="float32")],
        state_vectors=[StateVector(parts=("ee_pose.position",), width=5)],
        state_history=StateHistory(steps=2),
    )


def test_a_signature_gives_the_episode_that_a_run_gives(signature, tmp_path):
    seen = []

    def policy(observation):
        seen.append({**observation.state, **observation.sensors})
        return [0.01, -0.02, 0, 0, 0, 0, 1]

    trivet.evaluate(
        "toy", tmp_path, policy=policy, signature=signature, tasks="Carry", count=1, max_steps=4, videos="none"
    )
    env = gymnasium.make("trivet/Carry-v0", signature=signature.replace(chunk_size=8, execution_steps=4))
    observations = [env.reset(seed=0)[0], *(env.step([0.01, -0.02, 0, 0, 0, 0, 1])[0] for _ in range(3))]
    assert data_equivalence(observations, seen)
    with pytest.warns(UserWarning, match="infinity|symmetric|dtype|bound"):
        check_env(env.unwrapped, skip_render_check=True)
    with pytest.raises(UsageError, match="Leave those two out"):
        gymnasium.make("trivet/Carry-v0", signature=signature, cameras=["top"])


def test_the_vector_environment_steps_and_resets_as_gymnasiums_own_does(signature):
    options = {"num_envs": 3, "signature": signature, "max_episode_steps": 4, "render_mode": "rgb_array"}
    ours = gymnasium.make_vec("trivet/Reach-v0", workers=2, **options)
    theirs = gymnasium.make_vec("trivet/Reach-v0", vectorization_mode="sync", **options)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert data_equivalence(ours.reset(seed=5), theirs.reset(seed=5))
    generator, ends = np.random.default_rng(0), 0
    for _ in range(12):
        actions = generator.uniform(-0.05, 0.05, (3, 7))
        step = ours.step(actions)
        assert data_equivalence(step, theirs.step(actions))
        ends += step[3].sum()
    assert ends == 6
    assert data_equivalence(ours.render(), theirs.render())
    with pytest.raises(InvalidActionError, match=r"\(3, 7\)"):
        ours.step(np.zeros(7))
    workers = psutil.Process().children()
    ours.close()
    assert sum(not each.is_running() for each in workers) == 2
