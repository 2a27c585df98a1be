"""Runs in RoboCasa's interpreter, where it plays the part of an upstream that has changed."""

import mujoco
import numpy as np
from robocasa.environments.kitchen.kitchen import Kitchen
from robosuite.controllers.parts.arm.osc import OperationalSpaceController
from robosuite.utils.sim_utils import check_contact

from trivet.robocasa365.official.child import collision_filter
from trivet.robocasa365.official.child.half_step import FirstHalfStep
from trivet.robocasa365.official.child.session import RobocasaSession


def results(data):
    forces = data.qfrc_passive, data.qfrc_bias, data.efc_aref
    return [each.tolist() for each in (data.contact.geom, data.contact.dist, *forces)]


class PatchTrial(RobocasaSession):
    def __init__(self):
        # As if RoboCasa had imported the function by its name, so that to replace it in robosuite did nothing.
        Kitchen.check_contact = lambda env, first, second=None: check_contact(env.sim, first, second)
        super().__init__()

    def change_the_controller(self):
        run = OperationalSpaceController.run_controller
        OperationalSpaceController.run_controller = lambda controller: run(controller) * (1 + 1e-15)

    def searches_that_differ(self, touching_m=collision_filter._TOUCHING_M):
        """While the robot is swept through the kitchen and its doors are thrown about, faster than physics would."""
        model, data, generator = self._model, self._data, np.random.default_rng(0)
        start, searches, count = data.qpos.copy(), FirstHalfStep(model, data), 0
        searches.collisions._touching_m = touching_m
        jointed = model.jnt_qposadr[model.jnt_type >= mujoco.mjtJoint.mjJNT_SLIDE.value]
        for number in range(150):
            if number % 30 == 0:
                data.qpos[:], speeds = start, generator.normal(0, 0.015, len(jointed))
            data.qpos[jointed] += speeds
            searches()
            found = results(data)
            mujoco.mj_step1(model, data)
            count += found != results(data)
        data.qpos[:] = start
        return count
