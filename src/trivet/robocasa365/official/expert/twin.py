"""RoboCasa's solid shapes round Trivet's own robot, in Trivet's MuJoCo, to plan in. It is never stepped."""

from __future__ import annotations

import mujoco
import numpy as np

from trivet.robocasa365.official.scene_tree import FREE, SPAWN, SceneTree
from trivet.robocasa365.official.world import OfficialWorld
from trivet.robots.mobile_panda.model import JOINTS, add_mobile_panda
from trivet.robots.mobile_panda.robot import MobilePanda
from trivet.robots.panda import ROOT
from trivet.sim.pose import Array
from trivet.sim.world import MujocoWorld

_MESH, _BOX = int(mujoco.mjtGeom.mjGEOM_MESH), mujoco.mjtGeom.mjGEOM_BOX
_SCENE_GROUP = np.array([1, 0, 0, 0, 0, 0], np.uint8)


class Twin(MujocoWorld):
    def __init__(self, official: OfficialWorld) -> None:
        spec, tree = mujoco.MjSpec(), official.tree
        add_mobile_panda(spec)
        spawn = official.pose(SPAWN)
        spec.body(ROOT).pos, spec.body(ROOT).quat = spawn.position, spawn.quat_wxyz
        joints = {name: tree.joints[name] for name in JOINTS} | _add_scene(spec, tree)
        model = spec.compile()
        super().__init__(model, mujoco.MjData(model))
        self.robot, self.official = MobilePanda(model, self.data), official
        places = [
            (self.qpos_index(name) + each, tree.arrays["jnt_qposadr"][joint] + each)
            for name, joint in joints.items()
            for each in range(7 if tree.arrays["jnt_type"][joint] == FREE else 1)
        ]
        self._our_places, self._their_places = np.transpose(places)
        self._robot_dofs = tree.arrays["jnt_dofadr"][[tree.joints[name] for name in JOINTS]]
        self.follow()

    def follow(self) -> None:
        """Take the pose of the official scene. Call it after each step."""
        official, targets = self.official, self.robot.targets
        self.data.qpos[self._our_places] = official.measured["qpos"][self._their_places]
        self.robot.qvel[:] = official.measured["qvel"][self._robot_dofs]
        target = official.base_from_target
        targets.grip_position[:], targets.grip_rotation[:] = target.position, target.rotation
        # robosuite's sums leave a shut gripper's target a rounding away from zero.
        targets.finger_m[0] = round(official.commanded_half_opening_m, 9)
        mujoco.mj_kinematics(self.model, self.data)

    def is_clear(self, origin: Array, direction: Array, length_m: float) -> bool:
        """Whether a ray goes that far without meeting anything but the robot."""
        distance_m = mujoco.mj_ray(self.model, self.data, origin, direction, _SCENE_GROUP, True, -1, None)
        return not 0 <= distance_m < length_m

    def touching(self, first: str, second: str) -> bool:
        return self.official.touching(first, second)


def _add_scene(spec: mujoco.MjSpec, tree: SceneTree) -> dict[str, int]:
    """Returns the official joint behind each that it adds. A mesh becomes its bounding box."""
    arrays, names = tree.arrays, {body: name for name, body in tree.roots.items()}
    bodies, joints = {0: spec.worldbody}, {}
    for index, parent in enumerate(arrays["body_parentid"].tolist()):
        if not index or index == tree.bodies[SPAWN] or parent not in bodies:
            continue
        place = {"pos": arrays["body_pos"][index], "quat": arrays["body_quat"][index]}
        body = bodies[parent].add_body(name=names.get(index, ""), **place)
        for joint in np.flatnonzero(arrays["jnt_bodyid"] == index).tolist():
            # The skills know a joint and what it moves by one name, so each joint gets a body of its own.
            if arrays["jnt_type"][joint] != FREE:
                body = body.add_body(name=tree.joint_names[joint])
            body.explicitinertial, body.mass, body.inertia = True, 1.0, np.ones(3)
            axis = {"pos": arrays["jnt_pos"][joint], "axis": arrays["jnt_axis"][joint]}
            body.add_joint(name=body.name, type=mujoco.mjtJoint(arrays["jnt_type"][joint]), **axis)
            joints[body.name] = joint
        bodies[index] = body
    for geom in np.flatnonzero(tree.solid).tolist():
        if body := bodies.get(tree.body_of_geom(geom)):
            kind, size, pose = arrays["geom_type"][geom], arrays["geom_size"][geom], tree.local_pose("geom", geom)
            if kind == _MESH:
                kind, size, pose = _BOX, arrays["geom_aabb"][geom, 3:], pose.advanced(arrays["geom_aabb"][geom, :3])
            body.add_geom(type=mujoco.mjtGeom(kind), size=np.abs(size), pos=pose.position, quat=pose.quat_wxyz)
    return joints
