"""What steps a scene. Whichever it is, the scene is described by an `MjModel` and its state kept in an `MjData`."""

from __future__ import annotations

import importlib.metadata
import shlex
import sys
from collections.abc import Callable
from typing import Protocol

import mujoco

from trivet.contract.errors import UsageError, missing_extra, unknown_name
from trivet.sim.contacts import Contacts

BUILTIN, PHYSX = "builtin", "physx"
_PHYSX_PACKAGES = ("ovphysx", "physx-usd-schemas", "usd-core")


class Engine(Protocol):
    """Between steps, anyone may change positions, velocities, applied forces, mass properties and springs' targets."""

    @property
    def contacts(self) -> Contacts: ...

    def step(self, count: int = 1, control: Callable[[], None] | None = None) -> None:
        """`control` is called before each physics step, with poses and `qfrc_bias` up to date, to set `ctrl`."""

    def release(self) -> None:
        """Let go of all that is not in the model and the data."""


class MujocoEngine:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._model, self._data, self.contacts = model, data, Contacts(model, data)

    def step(self, count: int = 1, control: Callable[[], None] | None = None) -> None:
        for _ in range(count):
            mujoco.mj_step1(self._model, self._data)
            if control:
                control()
            mujoco.mj_step2(self._model, self._data)

    def release(self) -> None:
        """It keeps nothing of its own."""


def engine_versions(sim: str) -> dict[str, str]:
    """Of the packages that `sim` adds. Raises `UsageError` if it cannot run here."""
    if sim not in (BUILTIN, PHYSX):
        raise unknown_name("simulator", str(sim), (BUILTIN, PHYSX))
    # It loads its copy of USD for the whole process, and PhysX then crashes in its own.
    if sim == PHYSX and any(importlib.metadata.distributions(name="mujoco-usd")):
        uninstall = shlex.join([sys.executable, "-m", "pip", "uninstall", "mujoco-usd"])
        raise UsageError(
            f"PhysX cannot run beside the package mujoco-usd, which Trivet does not need. Run: {uninstall}"
        )
    try:
        return {name: importlib.metadata.version(name) for name in _PHYSX_PACKAGES if sim == PHYSX}
    except importlib.metadata.PackageNotFoundError:
        licence = "It installs NVIDIA's ovphysx, which is under the NVIDIA Omniverse licence and is not open source."
        raise UsageError(f"{missing_extra('PhysX', 'physx')}\n{licence}") from None


def open_engine(sim: str, model: mujoco.MjModel, data: mujoco.MjData) -> Engine:
    if not engine_versions(sim):
        return MujocoEngine(model, data)
    from trivet.sim.physx.engine import PhysxEngine

    return PhysxEngine(model, data)
