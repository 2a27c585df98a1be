"""Steps a MuJoCo model in PhysX. MuJoCo then only holds the numbers, and derives poses from joints."""

from __future__ import annotations

from collections.abc import Callable

import mujoco
import numpy as np

from trivet.contract.errors import UsageError
from trivet.sim.contacts import ContactPoints
from trivet.sim.physx.contacts import PhysxContacts, between_geoms
from trivet.sim.physx.mirrors import ArticulationMirror, LooseBodyMirror
from trivet.sim.physx.scene import PhysxScene
from trivet.sim.usd.physics import PhysicsStage
from trivet.sim.usd.prims import apply_physx


class PhysxEngine:
    """PhysX's scene is made for the first step. It repeats itself only from there, so each episode needs an engine."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._model, self._data, self.contacts = model, data, PhysxContacts(model, data)
        self._running: _Running | None = None

    def step(self, count: int = 1, control: Callable[[], None] | None = None) -> None:
        model, data = self._model, self._data
        running = self._running = self._running or _Running(model, data)
        for tree in running.trees:
            tree.push()
        driven = [each for each in running.trees if isinstance(each, ArticulationMirror) and each.is_driven]
        pushed = [each for each in running.trees if isinstance(each, LooseBodyMirror) and each.is_pushed]
        for _ in range(count):
            if control:
                for derive in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
                    derive(model, data)
                mujoco.mj_rne(model, data, 0, data.qfrc_bias)
                control()
                for mechanism in driven:
                    mechanism.push_targets()
            for body in pushed:
                body.push_wrench()
            running.scene.step(model.opt.timestep)
            data.time += model.opt.timestep
            for each in (*driven, *pushed):
                each.pull()
        for tree in running.trees:
            tree.pull()
        # Faults are counted where MuJoCo counts its own.
        if not (np.isfinite(data.qpos).all() and np.isfinite(data.qvel).all()):
            data.warning[mujoco.mjtWarning.mjWARN_BADQPOS].number += 1
        if (points := running.contact_points()) is None:
            data.warning[mujoco.mjtWarning.mjWARN_CONTACTFULL].number += 1
        else:
            self.contacts.latest = points

    def release(self) -> None:
        if self._running:
            self._running.scene.close()
        self._running = None


class _Running:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        try:
            stage = PhysicsStage(model, data)
        except ValueError as error:
            raise UsageError(f"PhysX cannot run this scene. {error}") from None
        apply_physx(stage.scene, "PhysxSceneAPI", "physxScene", {"enableGPUDynamics": False, "broadphaseType": "SAP"})
        moving, self._statics = {}, {}
        for geom, collider in stage.colliders.items():
            if model.body_weldid[body := model.geom_bodyid[geom]]:
                apply_physx(stage.bodies[body], "PhysxContactReportAPI", "physxContactReport", {"threshold": 0.0})
                for shape in (collider, *stage.studs.get(geom, ())):
                    moving[str(shape.GetPath())] = geom
                    shape.AddAppliedSchema("PhysxContactReportAPI")
            else:
                self._statics[str(collider.GetPath())] = geom
        self.scene = PhysxScene(stage.stage.GetRootLayer().ExportToString())
        self._sensors = np.array([moving[path] for path in self.scene.sense(list(moving))], np.int32)
        self.trees: list[ArticulationMirror | LooseBodyMirror] = [
            (ArticulationMirror if root in stage.anchors else LooseBodyMirror)(self.scene, stage, model, data, root)
            for root in model.tree_bodyadr.tolist()
        ]

    def contact_points(self) -> ContactPoints | None:
        sensed = self.scene.contacts()
        return sensed and between_geoms(sensed, self._sensors, self._statics)
