"""One USD stage in PhysX, on the CPU, with its numbers as NumPy arrays.

They come through ovphysx's tensor bindings. Its newer sessions take ten times as long as a physics step.
"""

from __future__ import annotations

import functools
import importlib.metadata
import warnings
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import ovphysx
import ovstage
from numpy.typing import ArrayLike, NDArray

from trivet.sim.pose import Array

MOST_CONTACTS = 2048


@functools.cache
def _configure() -> None:
    """Once in a process, before the first scene."""
    ovphysx.PhysX.set_cpu_mode(True)
    ovphysx.set_global_config(ovphysx.GlobalConfigKey.NUM_THREADS, 0)  # A run gives each worker one core.
    # Importing that package would register the schemas with usd-core, which is another copy of USD.
    package = importlib.metadata.distribution("physx-usd-schemas")
    folders = [f"physx_usd_schemas/{each}/resources" for each in ("PhysxSchema", "OmniUsdPhysicsDeformableSchema")]
    ovstage.population.register_usd_schemas([str(package.locate_file(folder)) for folder in folders])


class Tensor:
    """One quantity of one body or articulation. Angles are in radians, and quaternions are xyzw."""

    def __init__(self, binding: Any) -> None:
        self.binding, self._buffer = binding, np.zeros(binding.shape, binding.dtype_name)

    def read(self) -> Array:
        self.binding.read(self._buffer)
        return self._buffer[0].astype(np.float64)

    def write(self, values: ArrayLike) -> None:
        self._buffer[0] = values
        self.binding.write(self._buffer)


class SensedContacts(NamedTuple):
    """A row for each contact of each sensor. A force times its normal is what the sensor receives."""

    sensors: NDArray[np.intp]
    other_actors: list[str]
    positions: Array
    normals: Array
    forces_n: Array
    gaps_m: Array


class PhysxScene:
    def __init__(self, usda: str) -> None:
        _configure()
        without_newton = ovphysx.PhysXConfig(carbonite_overrides={"/ovphysx/schemas/warnMissingNewtonSchema": False})
        with _quietly():
            self._physx, stage = ovphysx.PhysX(config=without_newton), ovstage.Stage("trivet")
        self._bindings: list[Any] = []
        self.close = weakref.finalize(self, _destroy, self._physx, stage, self._bindings)
        self.close.atexit = False  # ovphysx ends its own instances then.
        ovstage.population.open_usd_from_string(stage, usda, ordinal=1, domains=ovstage.PopulationDomain.PHYSICS)
        stage.advance_write_floor(ordinal=1).wait()
        self._physx.wait_task(self._physx.attach_ovstage(stage, read_ordinal=1))
        self._physx.warmup()

    def step(self, seconds: float) -> None:
        self._physx.step_sync(seconds)

    def tensor(self, path: str, quantity: str) -> Tensor:
        """`quantity` names one of ovphysx's `TensorType`."""
        kind = ovphysx.types.TensorType[quantity]
        return Tensor(self._bind(self._physx.create_tensor_binding, path, tensor_type=kind, raise_if_empty=True))

    def sense(self, colliders: Sequence[str]) -> list[str]:
        """Call it before the first step. Returns the colliders in the order that `contacts` numbers them."""
        self._sensors = self._bind(self._physx.create_contact_binding, colliders, max_contact_data_count=MOST_CONTACTS)
        self._contact_buffers = (
            *(np.zeros((MOST_CONTACTS, width), np.float32) for width in (1, 3, 3, 1)),
            np.zeros((self._sensors.sensor_count, 2), np.int32),
            np.zeros((MOST_CONTACTS, 2), np.uint64),
        )
        return self._sensors.sensor_paths

    def contacts(self) -> SensedContacts | None:
        """Of the latest step, or None if there were more than `MOST_CONTACTS`."""
        if self._sensors.read_raw_contact_data(*self._contact_buffers) > MOST_CONTACTS:
            return None
        *numbers, layout, actors = self._contact_buffers
        rows = [row for count, start in layout.tolist() for row in range(start, start + count)]
        forces_n, positions, normals, gaps_m = (each[rows].astype(np.float64) for each in numbers)
        others = self._sensors.get_other_actor_paths_from_ids(actors[rows, 1]) if rows else []
        sensors = np.repeat(np.arange(len(layout)), layout[:, 0])
        return SensedContacts(sensors, others, positions, normals, forces_n[:, 0], gaps_m[:, 0])

    def _bind(self, create: Any, *arguments: Any, **options: Any) -> Any:
        with _quietly():
            self._bindings.append(create(*arguments, **options))
        return self._bindings[-1]


def _quietly() -> warnings.catch_warnings[None]:
    """The extra pins ovphysx, so a user can do nothing about what it deprecates."""
    return warnings.catch_warnings(action="ignore", category=DeprecationWarning)


def _destroy(physx: Any, stage: Any, bindings: list[Any]) -> None:
    for binding in bindings:
        binding.destroy()
    if physx.is_stage_attached():
        physx.wait_task(physx.detach_ovstage())
    stage.destroy()
    physx.destroy()
