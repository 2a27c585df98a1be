"""A benchmark with no simulator: a point gripper over a table, a red block and a green goal.

This folder is laid out as an installed package, so putting it on the path registers `toy` through its entry point.
Simulator `builtin` has an expert and stages; `other` has neither. On the split `broken`, episode 1 fails to reset.
"""

import numpy as np

from trivet import (
    Action,
    ActionRange,
    Benchmark,
    Camera,
    EEActionSpace,
    EEObservationSpec,
    Embodiment,
    Frame,
    GripperFormat,
    GripperObservationSpec,
    Observation,
    Proprioception,
    RotationFormat,
)
from trivet.contract.benchmark import Contract, Provenance, Task
from trivet.contract.environment import Event, EventKind, Evidence, Outcome, Verdict, hash_state
from trivet.contract.errors import InvalidActionError, SimulatorError

PIXELS = 32
STEP_METRES = 0.05
NEAR_METRES = 0.03
STAGES = {"Reach": ("reached",), "Carry": ("reached", "grasped", "placed", "released")}


def draw(hand, block, goal, height=PIXELS, width=PIXELS):
    """The unit square from above: x runs down the rows, and y along the columns."""
    image = np.full((PIXELS, PIXELS, 3), 40, np.uint8)
    for channel, point in enumerate([block, goal, hand]):
        row, column = np.clip(point[:2] * PIXELS, 0, PIXELS - 1).astype(int)
        image[row, column, channel] = 255
    return image[np.arange(height) * PIXELS // height][:, np.arange(width) * PIXELS // width]


def find(image, channel):
    """Where the block (0) or the goal (1) is in a camera's image."""
    row, column = np.unravel_index(image[..., channel].argmax(), image.shape[:2])
    return np.array([(row + 0.5) / PIXELS, (column + 0.5) / PIXELS, 0.0])


def solve(hand, block, goal, closed):
    """The next seven values of a solution to either task."""
    target = goal if closed else block
    there = np.linalg.norm(target - hand) < NEAR_METRES
    return np.r_[np.clip((target - hand) / STEP_METRES, -1, 1), 0, 0, 0, 1.0 if closed != there else -1.0]


class ToyEnvironment:
    def __init__(self, task, options, measures_progress):
        self.task, self.options, self.measures_progress = task, options, measures_progress
        self.frames_drawn = 0

    def reset(self, episode):
        if episode.split == "broken" and episode.index == 1:
            raise SimulatorError("The block could not be placed.")
        generator = episode.generator("scene")
        self.block = np.r_[generator.uniform([0.1, 0.1], [0.4, 0.9]), 0.0]
        self.goal = np.r_[generator.uniform([0.6, 0.1], [0.9, 0.9]), 0.0]
        self.hand = np.array([0.5, 0.5, 0.2])
        self.closed = self.holding = False
        self.base_hash, self.levels = hash_state(self.state()), self.options.perturbations
        self.hand[0] += 0.01 * self.levels.get("robot_start", 0)
        self.rows, self.events, self.images = [self.state()], [], {}

    def state(self):
        return np.r_[self.hand, self.block, self.goal, self.closed]

    def observe(self, cameras):
        self.frames_drawn += len(cameras)
        finger = 0.0 if self.closed else 0.04
        return Observation(
            state={"ee_pose": np.r_[self.hand, 0, 0, 0, 1, finger, -finger].astype(np.float32)},
            sensors={name: self.picture() for name in cameras},
            instruction=f"{self.task} the red block",
            time=(len(self.rows) - 1) * CONTRACT.step_seconds,
        )

    def picture(self):
        """A policy that seeks the brightest pixel does not mind the light, but is lost if the camera moves far."""
        image = draw(self.hand, self.block, self.goal) // (1 + self.levels.get("light", 0))
        return np.roll(image, 5 * (self.levels.get("camera", 1) - 1), axis=1)

    def step(self, action):
        if not np.isfinite(action.values).all():
            raise InvalidActionError("The action holds a value that is not finite.")
        self.hand = self.hand + STEP_METRES * np.clip(action.values[:3], -1, 1)
        closing = action.values[6] >= 0.5 and not self.closed
        self.closed = bool(action.values[6] >= 0.5)
        if self.holding:
            self.block = self.hand
        self.rows.append(self.state())
        if self.options.record_images:
            self.images[f"top-{len(self.rows) - 1:04d}.raw"] = draw(self.hand, self.block, self.goal).tobytes()
        near = np.linalg.norm(self.hand - self.block) < NEAR_METRES * 1.5
        home = np.linalg.norm(self.goal - self.block) < NEAR_METRES * 1.5
        if closing:
            self.holding = near
            self.note(EventKind.GRASPED if near else EventKind.MISSED_GRASP, "block")
        if self.holding and not self.closed:
            self.holding = False
            self.note(EventKind.RELEASED, "block")
        met = {"reached": near, "grasped": self.holding, "placed": home, "released": home and not self.holding}
        for stage in STAGES[self.task]:
            if met[stage] and stage not in self.stages_done():
                self.note(EventKind.STAGE, stage)
        if self.hand[2] < -0.5:
            return Verdict(outcome=Outcome.SIMULATOR_FAILURE, reason="invalid_motion", detail="Through the table.")
        return Verdict(outcome=Outcome.SUCCESS) if met[STAGES[self.task][-1]] else None

    def note(self, kind, subject):
        self.events.append(Event(step=len(self.rows) - 1, kind=kind, subject=subject))

    def stages_done(self):
        return [event.subject for event in self.events if event.kind is EventKind.STAGE]

    def evidence(self):
        return Evidence(
            instruction=f"{self.task} the red block",
            configuration={"block": self.rows[0][3:6].tolist(), "goal": self.goal.tolist()},
            initial_state={"hand": self.rows[0][:3].tolist()},
            final_state={"hand": self.hand.tolist()},
            start_hash=hash_state(self.rows[0]),
            final_hash=hash_state(self.rows[-1]),
            progress=len(self.stages_done()) / len(STAGES[self.task]) if self.measures_progress else None,
            events=self.events if self.measures_progress else [],
            series={"state": np.array(self.rows)},
            images=self.images,
            base_hash=self.base_hash,
        )

    def film(self, series, camera, height, width, rows):
        for row in rows:
            state = series["state"][row]
            image = draw(state[:3], state[3:6], state[6:9], height, width)
            yield image if camera == "top" else 255 - image

    def close(self):
        pass


class ToySimulator:
    scene_version = 1
    renderers = ("raster", "gl")
    renderers_that_share_a_process = ("raster",)
    film_cameras = ("overview", "top")

    def __init__(self, name, has_expert):
        self.name, self.has_expert = name, has_expert

    def factors(self, task):
        return ("light", "camera", "robot_start") if task == "Carry" else ("light", "camera")

    def prepare(self, tasks, options):
        return Provenance(assets={"table": "0" * 64}, limits=("The toy has no physics.",))

    def stages(self, task):
        return STAGES[task] if self.has_expert else ()

    def open(self, task, options):
        return ToyEnvironment(task, options, measures_progress=self.has_expert)

    def expert(self, environment):
        return lambda: Action(solve(environment.hand, environment.block, environment.goal, environment.closed))


CONTRACT = Contract(
    embodiments=(
        Embodiment(
            name="point",
            gripper_cut=0.5,
            action=EEActionSpace(
                rotation=RotationFormat.AXIS_ANGLE, gripper=GripperFormat.SIGNED_OPEN_LOW, frame=Frame.BASE, delta=True
            ),
            proprioception=Proprioception(
                ee_pose=EEObservationSpec(
                    rotation=RotationFormat.QUATERNION, gripper=GripperObservationSpec(dim=2), frame=Frame.BASE
                )
            ),
            action_range=ActionRange(low=(-1,) * 7, high=(1,) * 7, scale=(STEP_METRES,) * 3 + (0.5,) * 3 + (1,)),
        ),
    ),
    cameras=(Camera(name="top", shape=(PIXELS, PIXELS, 3)),),
    step_seconds=0.05,
    hold=lambda observation: Action(np.zeros(7)),
    wander=lambda observation, generator: Action(generator.uniform(-1, 1, 7)),
)

BENCHMARKS = (
    Benchmark(
        name="toy",
        summary="A point gripper and a block, with no physics",
        contract=CONTRACT,
        tasks=(
            Task(name="Reach", task_set="easy", horizons={"long": 20, "short": 5}),
            Task(name="Carry", task_set="hard", horizons={"long": 40, "short": 10}),
        ),
        episodes_per_task=3,
        splits=("test", "train", "broken"),
        horizons=("long", "short"),
        simulators=(ToySimulator("builtin", has_expert=True), ToySimulator("other", has_expert=False)),
    ),
)
