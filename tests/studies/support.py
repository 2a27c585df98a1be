import importlib
from pathlib import Path

import trivet
from tests.toy.install import POLICIES

FROM_CHECKPOINT = f"{POLICIES}:from_checkpoint"


def live_policy(skill=1.0):
    """Its module can be imported only once the toy is installed."""
    return importlib.import_module("tests.toy.policies").Seeing(skill)


def save_checkpoints(**skills):
    Path("ckpt").mkdir(exist_ok=True)
    for name, skill in skills.items():
        Path(f"ckpt/{name}.pt").write_text(str(skill))


def sweep(out="study", over="checkpoint=ckpt/*.pt", **options):
    usual = {"policy": FROM_CHECKPOINT, "count": 40, "videos": "none", "progress": False}
    return trivet.sweep("toy", out, over=over, **usual | options)


def rows_of(study):
    return {row.run: row for row in study.rows}


def episode_files(study):
    return {path: path.stat().st_mtime_ns for path in study.path.glob("*/episodes/*/*")}
