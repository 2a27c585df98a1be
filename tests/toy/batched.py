"""Policies for the toy benchmark that episodes can share, and some that only seem so."""

import ctypes
import os
import time
from pathlib import Path

import numpy as np
import trivet_toy

from trivet import Adapter


def solution(observation):
    pose, image = observation.state["ee_pose"], observation.sensors["top"]
    return trivet_toy.solve(pose[:3], trivet_toy.find(image, 0), trivet_toy.find(image, 1), pose[7] == 0)


def note(text):
    if path := os.environ.get("TOY_NOTES"):
        with Path(path).open("a") as notes:
            notes.write(f"{text}\n")


class Rows:
    def __init__(self, pause=0.0):
        self.pause = pause
        note(f"loaded on {os.environ.get('CUDA_VISIBLE_DEVICES')}")

    def predict(self, observation):
        return self.predict_batch([observation])[0]

    def predict_batch(self, observations):
        time.sleep(self.pause)
        return np.array([self.row(each) for each in observations])

    def row(self, observation):
        return solution(observation)


class Keyed(Rows):
    """Smooths its motion over an episode, with noise from that episode's own generator."""

    def __init__(self, pause=0.0):
        super().__init__(pause)
        self.memory = {}

    def reset(self, seed, episode):
        self.memory[episode] = {"generator": np.random.default_rng(seed), "motion": np.zeros(3)}

    def finish(self, episode):
        del self.memory[episode]

    def row(self, observation):
        memory, action = self.memory[observation.episode], solution(observation)
        action[:3] = memory["motion"] = (
            0.8 * action[:3] + 0.2 * memory["motion"] + memory["generator"].normal(0, 0.05, 3)
        )
        return action


class ClearsEveryone(Keyed):
    def reset(self, seed, episode):
        super().reset(seed, episode)
        for memory in self.memory.values():
            memory["motion"] = np.zeros(3)


class SharesAClock(Keyed):
    steps = 0

    def row(self, observation):
        self.steps += 1
        return super().row(observation) * (1 + self.steps / 10)


class ForgetsAtTheStart(Rows):
    def row(self, observation):
        if observation.time == 0:
            self.start = observation.state["ee_pose"][:3]
        return np.r_[observation.state["ee_pose"][:3] - self.start, 0, 0, 0, 0]


class OneGenerator(Keyed):
    def reset(self, seed, episode):
        self.generator = np.random.default_rng(seed)

    def finish(self, episode):
        pass

    def row(self, observation):
        return solution(observation) + self.generator.normal(0, 0.05, 7)


class GlobalNoise(Rows):
    def row(self, observation):
        return solution(observation) + np.random.normal(0, 0.05, 7)  # noqa: NPY002


class Unkeyed(Rows):
    def reset(self):
        pass


class Reversed(Rows):
    def predict_batch(self, observations):
        return super().predict_batch(observations)[::-1]


class Broadcast(Rows):
    def predict_batch(self, observations):
        return super().predict_batch(observations[:1]).repeat(len(observations), axis=0)


class Small(Rows):
    def predict_batch(self, observations):
        if len(observations) > 3:
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return super().predict_batch(observations)


class Mishap(Keyed):
    """Goes wrong in one way, at the third step of an episode of Carry, for as long as TOY_FAULT names a way."""

    def predict_batch(self, observations):
        rows = super().predict_batch(observations)
        due = [each.task == "Carry" and round(each.time / 0.05) == 3 for each in observations]
        way = os.environ.get("TOY_FAULT") if any(due) else None
        counter = Path(os.environ["TOY_COUNTER"])
        if way == "nan":
            rows[due] = np.nan
        elif way == "raise":
            raise ZeroDivisionError("the policy's own bug")
        elif way == "hang":
            time.sleep(600)
        elif way == "crash once" and not counter.exists():
            counter.touch()
            ctypes.string_at(0)
        return rows[1:] if way == "short" else rows


class Halved(Adapter):
    """Half as far."""

    def actions(self, chunk, observation):
        return chunk * [0.5, 0.5, 0.5, 1, 1, 1, 1]


HALVED = trivet_toy.CONTRACT.signature.replace(adapters=(Halved,))
