"""Runs in RoboCasa's interpreter, and asks RoboCasa about states that are posed and not played."""

from trivet.robocasa365.official.child import description
from trivet.robocasa365.official.child.session import RobocasaSession


class PosingSession(RobocasaSession):
    def judge(self, qpos):
        """All that a step does after its physics."""
        self._data.qpos[:] = qpos
        self._env.sim.step1()
        self._data.efc_force[:] = 0
        self._env._post_action(None)
        return {"success": bool(self._env._check_success()), "measured": description.measure(self._env)}
