"""Runs in RoboCasa's interpreter, and draws the same frames with and without culling."""

import contextlib
from unittest import mock

import numpy as np

from trivet.robocasa365.official.child import culling, deferred_renderer
from trivet.robocasa365.official.child.session import RobocasaSession

CAMERAS = ["robot0_agentview_left", "robot0_agentview_right", "robot0_eye_in_hand"]


class CullingTrial(RobocasaSession):
    def differing_pixels(self, poses, margin_m=culling._MARGIN_METRES):
        """With the robot turned and its arm posed at random, so that the cameras sweep the room."""
        start, generator, count = self._data.qpos.copy(), np.random.default_rng(0), 0
        robot = [joint for joint in map(self._model.joint, range(self._model.njnt)) if self._is_swept(joint.name)]
        assert len(robot) == 8
        for _ in range(poses):
            qpos = start.copy()
            qpos[[joint.qposadr[0] for joint in robot]] += generator.uniform(-2, 2, len(robot))
            self.pose(qpos, self._model.site_rgba[:, 3].copy())
            with mock.patch.object(culling, "_MARGIN_METRES", margin_m):
                culled = self._layers()
            with mock.patch.object(deferred_renderer, "unseen_geoms_hidden", lambda *_: contextlib.nullcontext()):
                count += np.not_equal(culled, self._layers()).sum()
        return count

    def _layers(self):
        return [np.dstack([each["rgb"], each["depth"]]) for each in self.draw(CAMERAS, 96, 128, with_depth=CAMERAS)]

    @staticmethod
    def _is_swept(name):
        return name.startswith("robot0_joint") or name.endswith("mobile_yaw")
