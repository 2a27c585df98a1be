"""Logs to Weights & Biases. Its own variables, such as WANDB_PROJECT and WANDB_MODE, say where."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import wandb

_FINISH_SECONDS = 120.0
_STEPS_IN_OPEN_ROWS: dict[tuple[str, int], int] = {}
"""By a joined run's ID and W&B's step, the training step of the scores in that row. A row can hold only one's."""


class WandbLog:
    def __init__(self, run_id: str, name: str | None, folder: Path, *, may_join: bool) -> None:
        """With `may_join`, a run that this process already has, such as a training loop's, is used and left open."""
        self._is_joined = may_join and wandb.run is not None
        self._run: Any = wandb.run if self._is_joined else _begin(run_id, name, folder)

    def write(self, axis: str, step: int, scalars: Mapping[str, float], videos: Mapping[str, Path]) -> None:
        values: dict[str, Any] = {
            **scalars,
            **{tag: wandb.Video(str(path), format="mp4") for tag, path in videos.items()},
        }
        # W&B drops whatever comes at an earlier step of its own, and a checkpoint is scored after training has gone on.
        for tag in values:
            self._run.define_metric(tag, step_metric=f"trivet/{axis}")
        row = {f"trivet/{axis}": step, **values}
        if not self._is_joined:
            self._run.log(row)
        elif axis == "step":  # Each rate so far would only replace the last in the loop's row.
            self._add_to_the_open_row(row)

    def _add_to_the_open_row(self, row: Mapping[str, Any]) -> None:
        """To end a row raises W&B's step, and it would then drop what the training loop logs at the step before."""
        place, step = (self._run.id, self._run.step), row["trivet/step"]
        if _STEPS_IN_OPEN_ROWS.get(place, step) != step:
            self._run.log({}, commit=True)
            place = self._run.id, self._run.step
        self._run.log(row, commit=False)
        _STEPS_IN_OPEN_ROWS[place] = step

    def close(self) -> None:
        if not self._is_joined:
            self._run.finish()


def _begin(run_id: str, name: str | None, folder: Path) -> Any:
    settings = wandb.Settings(
        # By default it uploads the command line and the terminal, which may show a secret, and describes the machine.
        console="off",
        x_disable_meta=True,
        x_disable_stats=True,
        x_disable_machine_info=True,
        disable_git=True,
        save_code=False,
        quiet=True,
        finish_timeout=_FINISH_SECONDS,
        finish_timeout_raises=True,
    )
    return wandb.init(
        id=run_id,
        name=name,
        project=os.environ.get("WANDB_PROJECT", "trivet"),
        dir=folder,
        resume="allow",
        reinit="create_new",
        settings=settings,
    )
