"""MuJoCo's functions, callable from compiled code with `model._address` and `data._address`.

Binding them by symbol costs nothing a call and can be cached. Passed in as ctypes functions, each would cost numba's
dispatcher more than a physics step.
"""

from pathlib import Path
from typing import Any

import llvmlite.binding
import mujoco
from numba import types

_LIBRARY = next(
    path for pattern in ("libmujoco.*", "mujoco.dll") for path in Path(mujoco.__file__).parent.glob(pattern)
)
llvmlite.binding.load_library_permanently(str(_LIBRARY))

_ON_MODEL_AND_DATA = types.void(types.intp, types.intp)

mj_step1: Any = types.ExternalFunction("mj_step1", _ON_MODEL_AND_DATA)
"""Positions, velocities and all that follows from them. Set the controls after it."""
mj_step2: Any = types.ExternalFunction("mj_step2", _ON_MODEL_AND_DATA)
"""Forces, accelerations and the integration."""
mj_geom_distance: Any = types.ExternalFunction(
    "mj_geomDistance", types.float64(types.intp, types.intp, types.intc, types.intc, types.float64, types.intp)
)
"""Between two geoms, up to a limit. The last argument is 0."""
mju_mat2quat: Any = types.ExternalFunction("mju_mat2Quat", types.void(types.intp, types.intp))

_DIVERGED = [mujoco.mjtWarning.mjWARN_BADQPOS, mujoco.mjtWarning.mjWARN_BADQVEL, mujoco.mjtWarning.mjWARN_BADQACC]
_OVERFLOWED = [mujoco.mjtWarning.mjWARN_CONTACTFULL, mujoco.mjtWarning.mjWARN_CNSTRFULL]


def fault(data: mujoco.MjData) -> str | None:
    """Why the simulation can no longer be believed, if so. MuJoCo itself only counts these, and carries on."""
    counts = data.warning.number.tolist()
    if not any(counts):
        return None
    if any(counts[warning] for warning in _DIVERGED):
        return "non_finite_state"
    return "too_many_contacts" if any(counts[warning] for warning in _OVERFLOWED) else None
