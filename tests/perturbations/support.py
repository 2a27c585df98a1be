import contextlib

import numpy as np

from trivet.contract.perturbations import UNSEEN_BY_THE_EXPERT, Factor
from trivet.runs.planning.plan import make_plan
from trivet.runs.rollout.actors import make_actor
from trivet.runs.rollout.episode import Rollout, play


class Sample:
    """What a policy is shown at the start of an episode, and what the expert then does in it."""

    def __init__(self, environment, plan, index=0, steps=40):
        episode, contract = plan.episode(plan.tasks[0].name, index), plan.benchmark.contract
        rollout = Rollout(environment, episode, steps)
        rollout.replay([contract.hold(environment.observe(()))] * 2)  # Fallow's first frame takes that long to arrive.
        self.seen = environment.observe([camera.name for camera in contract.cameras if "depth" not in camera.name])
        result = play(rollout, make_actor(plan, None))
        self.evidence, self.succeeded = result.evidence, result.succeeded
        self.drawn = self.evidence.configuration.get("perturbations", {})

    @classmethod
    def of(cls, benchmark, task, perturb="", index=0, steps=40):
        plan = make_plan(benchmark, tasks=[task], perturb=perturb)
        with contextlib.closing(plan.open(task)) as environment:
            sample = cls(environment, plan, index, steps)
            sample.environment = environment
        return sample

    def changed_cameras(self, plain):
        return {name for name, image in self.seen.sensors.items() if (image != plain.seen.sensors[name]).mean() > 0.001}


def assert_reaches_the_policy_and_no_further(factor, plain, perturbed):
    """What holds in every simulator."""
    assert perturbed.evidence.base_hash == plain.evidence.start_hash != perturbed.evidence.start_hash
    assert list(perturbed.drawn) == [factor]
    assert (perturbed.seen.instruction != plain.seen.instruction) == (factor is Factor.LANGUAGE)
    assert perturbed.seen.instruction == perturbed.evidence.instruction
    assert not [word for word in (*Factor, "perturb", "level", "{") if word in perturbed.seen.instruction.split()]
    assert (perturbed.seen.state.keys(), perturbed.seen.sensors.keys()) == (
        plain.seen.state.keys(),
        plain.seen.sensors.keys(),
    )

    every, changed = set(plain.seen.sensors), perturbed.changed_cameras(plain)
    exactly = {Factor.CAMERA: every - {"wrist"}, Factor.WRIST_CAMERA: {"wrist"}, Factor.LANGUAGE: set()}
    exactly |= dict.fromkeys((Factor.LIGHT, Factor.IMAGE_NOISE, Factor.ROBOT_START), every)
    if factor in exactly:
        assert changed == exactly[factor]
    elif factor is not Factor.DYNAMICS:
        assert changed
    is_where_it_was = np.allclose(perturbed.seen.state["ee_pose"][:3], plain.seen.state["ee_pose"][:3], atol=1e-5)
    assert is_where_it_was == (factor is not Factor.ROBOT_START)
    if factor in UNSEEN_BY_THE_EXPERT:  # A robustness study counts on this, and does not play the expert again.
        assert np.array_equal(perturbed.evidence.series["qpos"], plain.evidence.series["qpos"])
