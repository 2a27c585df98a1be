"""Policies for the toy benchmark, to be named as `f"{POLICIES}:seeing"`."""

import ctypes
import logging
import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
import trivet_toy


class Seeing:
    """Solves the task from the camera, except in a share of episodes that its seeded generator picks."""

    def __init__(self, skill=1.0, pause=0.0, checkpoint=None):
        self.skill, self.pause = skill, pause

    def reset(self, seed):
        self.tries = np.random.random() < self.skill  # noqa: NPY002 (seeded by Trivet, as a user's would be)
        time.sleep(self.pause)

    def predict(self, observation):
        pose, image = observation.state["ee_pose"], observation.sensors["top"]
        action = trivet_toy.solve(pose[:3], trivet_toy.find(image, 0), trivet_toy.find(image, 1), pose[7] == 0)
        return action if self.tries else np.zeros(7)


class Faulty(Seeing):
    """Misbehaves from its episode number `at`, counted over all processes, for as long as TOY_FAULT names a way."""

    def __init__(self, at=0, times=1_000_000):
        super().__init__()
        self.faulty = range(at, at + times)

    def reset(self, seed):
        super().reset(seed)
        with Path(os.environ["TOY_COUNTER"]).open("ab") as counter:
            self.fault = os.environ.get("TOY_FAULT") if counter.tell() in self.faulty else None
            counter.write(b".")

    def predict(self, observation):
        match self.fault:
            case "raise":
                raise ZeroDivisionError("the policy's own bug")
            case "exit":
                sys.exit(3)
            case "shape":
                return np.zeros(5)
            case "nan":
                return np.full(7, np.nan)
            case "dive":
                return np.array([0, 0, -1, 0, 0, 0, 0])
            case "hang":
                time.sleep(600)
            case "hang_in_c":
                ctypes.PyDLL(None).sleep(600)  # Holds the interpreter lock.
            case "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            case "crash":
                ctypes.string_at(0)
            case "interrupt":
                raise KeyboardInterrupt
        return super().predict(observation)


def seeing(**arguments):
    return Seeing(**arguments)


def from_checkpoint(checkpoint, api_key=None):
    """The file holds its skill."""
    return Seeing(skill=float(Path(checkpoint).read_text()))


def chatty():
    """Prints, logs as the compiler does, and tells of its process."""
    print("noise on standard output")
    os.write(1, b"\0noise from C\n")
    logging.getLogger("trivet").warning("Compiling, with %s BLAS thread.", os.environ.get("OPENBLAS_NUM_THREADS"))
    return Seeing()
