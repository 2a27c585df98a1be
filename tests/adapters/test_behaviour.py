"""In the real simulators: an expert's actions, put into other conventions with SciPy alone, still solve its episode."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.adapters.support import BASE, METRES, TORSO, Scripted, arm, encoded, manual_examples, pose, signature
from trivet import ActionScale, CompositeActionSpace, JointActionSpace, Normalization, UnifiedActionSpace
from trivet.policies.driver import Driver
from trivet.runs.planning.plan import make_plan
from trivet.runs.rollout.actors import PolicyActor, make_actor
from trivet.runs.rollout.episode import Rollout, play

SPARE_STEPS = 40
CHUNK = 8
CONVENTIONS = {
    "metres and radians": arm(scale=METRES),
    "euler, other units, signed": arm(
        rotation="euler_xyz", scale=ActionScale(position=0.1, rotation=0.2), gripper="signed"
    ),
    "quaternion deltas in the world, cut at 0": arm(
        rotation="quaternion", frame="world", scale=METRES, gripper_threshold=0.0
    ),
    "6d deltas in the tool's frame, binary": arm(rotation="rotation_6d", frame="tool", scale=METRES, gripper="binary"),
    "from the previous target, open low": arm(
        scale=METRES, delta_origin="previous_target", gripper="unsigned_open_low"
    ),
    "from the previous target, in the tool's frame": arm(scale=METRES, delta_origin="previous_target", frame="tool"),
    "from the chunk's start": arm(scale=METRES, delta_origin="chunk_start", gripper="binary_open_low"),
    "wxyz poses in the world": arm(rotation="quaternion_wxyz", frame="world", delta=False, gripper="unsigned"),
    "6d poses on the base": arm(rotation="rotation_6d", delta=False),
    "axis-angle poses from the start": arm(frame="mount", delta=False),
}


def compose(a, b):
    return a[0] + a[1].apply(b[0]), a[1] * b[1]


def seen_from(frame, b):
    return frame[1].inv().apply(b[0] - frame[0]), frame[1].inv() * b[1]


@dataclass
class Step:
    base: tuple
    """In the world. The hand's measured pose and its target are on the base."""
    hand: tuple
    target: tuple
    closed: bool
    body: np.ndarray
    joints: np.ndarray | None = None


class Suite:
    """One environment, and the expert's first episode in it."""

    def __init__(self, name):
        plan = make_plan(name)
        self.contract, self.episode = plan.benchmark.contract, next(plan.episodes())
        self.environment = plan.open(self.episode.task)
        self.expert = play(Rollout(self.environment, self.episode, 10_000), make_actor(plan, None))
        assert self.expert.succeeded
        self.mobile = self.contract.world_from_base is None
        self.steps = []
        self.environment.reset(self.episode)
        for action in self.expert.actions:
            read = self.read_robocasa if self.mobile else self.read_fallow
            self.steps.append(read(self.environment.observe(()).state, action.values))
            self.environment.step(action)

    def read_robocasa(self, state, values):
        hand, values = pose(state["ee_pose"]), values.clip(-1, 1)
        start = self.steps[-1].target if values[11] >= 0.5 and self.steps else hand
        target = start[0] + 0.05 * values[:3], Rotation.from_rotvec(0.5 * values[3:6]) * start[1]
        return Step(pose(state["base_pose"]), hand, target, values[6] >= 0.5, values[7:11])

    def read_fallow(self, state, values):
        base = pose(self.contract.world_from_base)
        hand, target = seen_from(base, pose(state["ee_pose"])), seen_from(base, pose(values))
        return Step(base, hand, target, values[7] < 0.5, np.empty(0), state["joint_pos"])

    def rows(self, space):
        """The arm's and the gripper's values, for the expert's steps and some more that hold its last target."""
        steps = self.steps + self.steps[-1:] * (SPARE_STEPS - len(self.steps) % CHUNK)

        def in_frame(step, on_base):
            in_world = compose(step.base, on_base)
            return {"world": in_world, "mount": seen_from(steps[0].base, in_world)}.get(space.frame, on_base)

        for index, step in enumerate(steps):
            position, rotation = target = in_frame(step, step.target)
            if space.delta:
                if space.delta_origin == "previous_target" and index:
                    start = in_frame(steps[index - 1], steps[index - 1].target)
                else:
                    measured = steps[index - index % CHUNK] if space.delta_origin == "chunk_start" else step
                    start = in_frame(measured, measured.hand)
                along_axes = position - start[0], rotation * start[1].inv()
                position, rotation = seen_from(start, target) if space.frame == "tool" else along_axes
            scale = space.scale or METRES
            turn = encoded(rotation, space.rotation) / (scale.rotation if space.rotation.width == 3 else 1)
            gripper = space.gripper.closed_and_open[not step.closed]
            yield [*position / scale.position, *turn, gripper * (0.3 if space.gripper_threshold == 0 else 1)]

    def bodies(self, count):
        still = np.zeros((count - len(self.steps), len(self.steps[0].body)))
        return np.vstack([[step.body for step in self.steps], still])

    def play(self, space, rows, **fields):
        declared = signature(space, chunk_size=CHUNK, execution_steps=CHUNK, **fields)
        policy = Scripted(declared, *np.reshape(rows, (-1, CHUNK, space.expected_length())))
        return play(
            Rollout(self.environment, self.episode, len(rows)),
            PolicyActor(Driver(policy.signature, self.contract)),
            policy,
        )

    def play_as(self, space, declared=None):
        """`declared` is what the signature says of rows that are really in `space`."""
        rows, declared = np.array(list(self.rows(space))), declared or space
        if self.mobile:
            return self.play(CompositeActionSpace(groups=(declared, BASE, TORSO)), np.c_[rows, self.bodies(len(rows))])
        return self.play(declared, rows)


@pytest.fixture(scope="module")
def robocasa():
    return Suite("debug-robocasa365")


@pytest.fixture(scope="module")
def fallow():
    return Suite("fallow-lid")


@pytest.fixture(params=["robocasa", "fallow"])
def suite(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_the_experts_actions_solve_the_episode_in_any_convention(suite, convention):
    assert suite.play_as(CONVENTIONS[convention]).succeeded


def test_the_same_actions_fail_when_they_are_declared_wrongly(suite):
    assert not suite.play_as(arm(scale=METRES), arm(scale=ActionScale(position=0.05, rotation=0.5))).succeeded


def test_the_benchmarks_own_signature_repeats_the_experts_episode_exactly(suite):
    rows = [action.values for action in suite.expert.actions]
    rollout = suite.play(suite.contract.signature.action_space, rows + rows[-1:] * (-len(rows) % CHUNK))
    if suite.mobile:
        assert rollout.evidence.final_hash == suite.expert.evidence.final_hash
    np.testing.assert_allclose([action.values for action in rollout.actions], rows, atol=1e-12)


def test_base_first_normalised_and_padded_with_the_mode_cut_at_zero(robocasa):
    own = np.array([action.values for action in robocasa.expert.actions])
    own = np.pad(own, ((0, SPARE_STEPS - len(own) % CHUNK), (0, 0)), "edge")
    rows = np.c_[own[:, 7:11], np.where(own[:, 11] >= 0.5, 0.3, -0.3), own[:, :7]]
    statistics = Normalization(mean=rows.mean(axis=0), std=rows.std(axis=0) + 0.1)
    payload = CompositeActionSpace(groups=(BASE, TORSO, arm()), mode_slot="binary_0", mode_position=2)
    padded = np.pad((rows - statistics.mean) / statistics.std, ((0, 0), (0, 20)), constant_values=7)
    space = UnifiedActionSpace(width=32, payload=payload)
    assert robocasa.play(space, padded, action_normalization=statistics).succeeded


def test_joint_deltas_solve_fallow(fallow):
    steps = fallow.steps + fallow.steps[-1:] * (SPARE_STEPS + 1 - len(fallow.steps) % CHUNK)
    changes = np.diff([step.joints for step in steps], axis=0) / 0.1
    space = JointActionSpace(dof=7, gripper="signed", delta=True, delta_origin="previous_target", scale=0.1)
    assert fallow.play(space, np.c_[changes, [-1 if step.closed else 1 for step in steps[:-1]]]).succeeded


class Servo:
    """Moves the hand a set way from where it began, turns it and closes it, from the state that it declares."""

    OFFSET_M, TURN = np.array([0.04, -0.05, -0.03]), Rotation.from_rotvec([0, 0, 0.3])

    def __init__(self):
        self.signature, self.states = manual_examples()[0]["POLICY_SIGNATURE"], []

    def reset(self, seed):
        self.states.clear()

    def predict(self, observation):
        assert all(image.shape == (224, 224, 3) and image.any() for image in observation.sensors.values())
        self.states.append(observation.state["ee_pose"])
        start, now = pose(self.states[0]), pose(self.states[-1])
        return [*start[0] + self.OFFSET_M - now[0], *(self.TURN * start[1] * now[1].inv()).as_rotvec(), 0.0]


def test_the_manuals_one_signature_makes_the_same_motion_on_both_suites(suite):
    policy = Servo()
    play(Rollout(suite.environment, suite.episode, 30), PolicyActor(Driver(policy.signature, suite.contract)), policy)
    start, end = pose(policy.states[0]), pose(policy.states[-1])
    np.testing.assert_allclose(end[0] - start[0], policy.OFFSET_M, atol=0.003)
    assert (end[1] * start[1].inv() * policy.TURN.inv()).magnitude() < 0.02
    assert abs(policy.states[-1][7]) < 0.002
    assert (start[1].inv() * Rotation.from_quat([1, 0, 0, 0])).magnitude() < 0.5, "both hands have the same axes"
