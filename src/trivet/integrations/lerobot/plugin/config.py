"""`--env.type=trivet`."""

from __future__ import annotations

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lerobot.configs import parser
from lerobot.envs.configs import EnvConfig

from trivet.contract.errors import TrivetError, UsageError
from trivet.contract.signature import PolicySignature
from trivet.integrations.lerobot.plugin import environments
from trivet.policies.lerobot.checkpoint import SCHEME, Checkpoint, find_checkpoint
from trivet.policies.lerobot.fitting import fit
from trivet.policies.lerobot.form import IMAGES, Conventions, dataset_form
from trivet.policies.signatures import choose_signature
from trivet.runs.planning.plan import make_plan

# LeRobot looks for a simulator's module only under this name, and its generic one takes a single task.
sys.modules["lerobot.sim.integrations.trivet"] = environments


@EnvConfig.register_subclass("trivet")
@dataclass
class TrivetEnvConfig(EnvConfig):
    """`task` is a list with commas. Left out, it is all of the benchmark's."""

    benchmark: str = "robocasa365"
    signature: str | None = None
    """Left out, it is that of the dataset being trained on, or else of the checkpoint being evaluated."""
    options: dict[str, str] = field(default_factory=dict)
    """For each Gymnasium environment, such as `sim`, `split` or `renderer`."""

    def sim_settings(self) -> dict[str, Any]:
        try:
            plan = make_plan(self.benchmark, policy="zero", tasks=self.task, **self.options)
            signature = self._choose_signature()
        except TrivetError as error:
            sys.exit(f"Trivet: {error}")
        return {
            "type": "trivet",
            "task": ",".join(task.name for task in plan.tasks),
            "fps": round(1 / plan.benchmark.contract.step_seconds),
            "control_mode": "delta",
            "kwargs": {"benchmark": self.benchmark, "signature": signature.model_dump_json(), "options": self.options},
        }

    def _choose_signature(self) -> PolicySignature:
        declared = choose_signature(self.signature).signature
        dataset, checkpoint = parser.parse_arg("dataset.repo_id"), parser.get_path_arg("policy")
        if checkpoint and not dataset:
            fitted = fit(Checkpoint.read(find_checkpoint(SCHEME + checkpoint)), declared)
            # LeRobot's own --rename_map is for those who rename, so these are the names that the checkpoint saved.
            cameras = [
                each.replace(name=fitted.features[each.name].removeprefix(IMAGES)) for each in fitted.signature.cameras
            ]
            return fitted.signature.replace(cameras=cameras)
        if declared is not None:
            return dataset_form(declared)
        if dataset and (conventions := _conventions_of(dataset, parser.parse_arg("dataset.root"))):
            return conventions.signature
        raise UsageError(
            "Nothing says in which order the state and action come, and a wrong guess would score 0 without an error. "
            "Give --env.signature: a preset, path/file.py:NAME, or an export's meta/signature.json."
        )


def _conventions_of(dataset: str, root: str | None) -> Conventions | None:
    from lerobot.utils.constants import HF_LEROBOT_HOME

    path = Path(root or HF_LEROBOT_HOME / dataset, "meta/stats.json")
    return Conventions.among(json.loads(path.read_bytes())) if path.is_file() else None
