"""What about a machine can change the last digits of an episode. Nothing here identifies the machine or its user."""

from __future__ import annotations

import contextlib
import os
import platform
import sys
from pathlib import Path
from typing import Any

import llvmlite.binding
import numpy as np
import threadpoolctl


def describe_machine() -> dict[str, str]:
    """Describes this process for the manifest. Call it once the policy has loaded its libraries.

    Returns:
        Text under `processor`, `numba_target` and `numpy_instructions`, and under whichever of `blas_kernels`,
        `blas_threads`, `openmp_threads`, `torch_threads` and `gpu` apply.
    """
    pools = threadpoolctl.threadpool_info()
    instructions = np.show_config(mode="dicts")["SIMD Extensions"]
    facts = {
        "processor": _processor_model(),
        "numba_target": os.environ.get("NUMBA_CPU_NAME") or llvmlite.binding.get_host_cpu_name(),
        "numpy_instructions": " ".join([*instructions.get("baseline", ()), *instructions.get("found", ())]),
        "blas_kernels": _distinct(pools, "blas", "{internal_api} {architecture}"),
        "blas_threads": _distinct(pools, "blas", "{num_threads}"),
        "openmp_threads": _distinct(pools, "openmp", "{num_threads}"),
    }
    if torch := sys.modules.get("torch"):
        facts["torch_threads"] = str(torch.get_num_threads())
        if torch.cuda.is_initialized():  # Asking sooner would take memory on the GPU.
            facts["gpu"] = torch.cuda.get_device_name()
    return {name: text for name, text in facts.items() if text}


def _processor_model() -> str:
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open(errors="replace") as lines:
        for line in lines:
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def _distinct(pools: list[dict[str, Any]], kind: str, template: str) -> str:
    """NumPy, SciPy and PyTorch may each bring a library of one kind, and these usually agree."""
    texts = {template.format_map({"architecture": ""} | pool).strip() for pool in pools if pool["user_api"] == kind}
    return ", ".join(sorted(texts))
