"""Runs in RoboCasa's interpreter, and measures the mechanisms of the scene that it has compiled."""

import re

from mechanism_sizes import measure

from trivet.robocasa365.official.child.session import RobocasaSession


class MeasuringSession(RobocasaSession):
    def measure_scene(self, task, seed, handle_names):
        self.reset(task, "pretrain", seed)

        def handle_among(joint, geoms, data):
            marked = ([geom for geom in geoms if re.search(mark, self._model.geom(geom).name)] for mark in handle_names)
            return next(filter(None, marked), geoms)

        return measure(self._model, "official", handle_among)
