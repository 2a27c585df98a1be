"""Policies for the toy benchmark that keep something from one query to the next, for good or ill."""

import functools
import secrets
from collections import deque

import numpy as np
import trivet_toy


def next_action(observation):
    pose, image = observation.state["ee_pose"], observation.sensors["top"]
    return trivet_toy.solve(pose[:3], trivet_toy.find(image, 0), trivet_toy.find(image, 1), pose[7] == 0)


def fifty_actions(observation):
    """A straight line to the block, which arrives long before the actions run out."""
    way = trivet_toy.find(observation.sensors["top"], 0) - observation.state["ee_pose"][:3]
    return [np.r_[way / 14 / trivet_toy.STEP_METRES, 0, 0, 0, -1]] * 50


class Queueing:
    def __init__(self):
        self.queue = deque()

    def predict(self, observation):
        if not self.queue:
            self.queue.extend(fifty_actions(observation))
        return self.queue.popleft()


class Clearing(Queueing):
    def reset(self):
        self.queue.clear()


class ClearingTooLittle(Queueing):
    def reset(self):
        self.steps = 0


class ClearingAtTimeZero(Queueing):
    def predict(self, observation):
        if observation.time == 0:
            self.queue.clear()
        return super().predict(observation)


def in_a_closure():
    queue = []

    def predict(observation):
        nonlocal queue
        action, *queue = queue or fifty_actions(observation)
        return action

    return predict


QUEUE = []


def in_a_global():
    QUEUE.clear()
    return _predict_from_the_global


def _predict_from_the_global(observation):
    if not QUEUE:
        QUEUE.extend(fifty_actions(observation))
    return QUEUE.pop(0)


class InAnArray:
    def __init__(self):
        self.chunk, self.row = np.zeros((50, 7)), np.zeros((), int)

    def predict(self, observation):
        if self.row % 50 == 0:
            self.chunk[:] = fifty_actions(observation)
        self.row += 1
        return self.chunk[self.row % 50].copy()


class InAnIterator:
    actions = None

    def predict(self, observation):
        if (action := next(self.actions or iter(()), None)) is None:
            self.actions = iter(fifty_actions(observation))
            action = next(self.actions)
        return action


class Counting:
    def __init__(self):
        self.calls, self.seen = 0, []

    def predict(self, observation):
        self.calls += 1
        self.seen.append(observation.time)
        return next_action(observation)


class Caching:
    def __init__(self):
        self.gains = {}

    def predict(self, observation):
        return self.gains.setdefault(observation.instruction, 1.0) * next_action(observation)


class LoadingLazily:
    model = None

    def predict(self, observation):
        if self.model is None:
            self.model = functools.partial(next_action)
        return self.model(observation)


class Random(Counting):
    """Draws from a seeded generator, one of its own, and one that no seed reaches."""

    def __init__(self):
        super().__init__()
        self.generator = np.random.default_rng()

    def predict(self, observation):
        noise = np.random.normal(size=7) + self.generator.normal(size=7) + secrets.randbelow(100) / 50  # noqa: NPY002
        return super().predict(observation) + 0.02 * noise
