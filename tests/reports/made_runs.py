"""Writes run folders with chosen outcomes, without running anything."""

import hashlib
import io

import av
import numpy as np

from trivet.contract.environment import Event, EventKind, Outcome
from trivet.runs.storage.folder import RunFolder, encode_series, file_sha256
from trivet.runs.storage.records import Episode, FullProtocol, Manifest, PlannedTask, PolicyRecord, Receipt, TaskScore
from trivet.stats.intervals import wilson95

STAGES = ("reached", "grasped", "lifted", "placed")
FAILURES = {"n": ("never_reached", 0), "m": ("missed_grasp", 1), "d": ("dropped", 3), "x": ("invalid_motion", 2)}


def make_run(path, outcomes, *, sets=None, episode=None, series=None, receipt=None, measured=True, **manifest):
    """`outcomes` has a letter for each episode of each task: `S` for a success, or a key of FAILURES.

    `episode(task, index)` gives fields to replace, and `series(task, index)` the arrays to record.
    """
    count = manifest.pop("count", max(map(len, outcomes.values())))
    policy = manifest.pop("policy", "policy.py:make")
    tasks = [
        PlannedTask(
            name=name,
            task_set=(sets or {}).get(name, "all"),
            max_steps=manifest.get("max_steps") or 400,
            stages=STAGES if measured else (),
        )
        for name in outcomes
    ]
    defaults = {
        "created": "2026-03-01T12:00:00+00:00",
        "benchmark": "kitchen",
        "simulator": "builtin",
        "scene_version": 1,
        "renderer": "raster",
        "step_seconds": 0.05,
        "policy": PolicyRecord(name=policy) if isinstance(policy, str) else policy,
        "privileged": False,
        "tasks": tasks,
        "count": count,
        "seed": 0,
        "split": "heldout",
        "horizon": "standard",
        "protocol": FullProtocol(tasks=tuple(outcomes), count=count, split="heldout", horizon="standard"),
        "source_sha256": "0" * 64,
    }
    folder = RunFolder(path)
    folder.path.mkdir(parents=True)
    folder.manifest_path.write_text(Manifest(**defaults | manifest).model_dump_json())

    no_series, scores = encode_series({}), {}
    for task, letters in outcomes.items():
        folder.episode_path(task, 0).parent.mkdir(parents=True)
        for index, letter in enumerate(letters):
            arrays = encode_series(series(task, index)) if series else no_series
            fields = _fields(folder.manifest, task, index, letter, measured) | (episode(task, index) if episode else {})
            record = Episode(**fields, series_sha256=hashlib.sha256(arrays).hexdigest()).sealed()
            folder.episode_path(task, index).write_text(record.model_dump_json())
            folder.series_path(task, index).write_bytes(arrays)
        counts = {"successes": letters.count("S"), "episodes": len(letters)}
        scores[task] = TaskScore(**counts, wilson95=wilson95(**counts), sha256=folder.task_sha256(task))

    letters = "".join(outcomes.values())
    totals = {
        "status": "complete" if len(letters) == folder.manifest.planned_episodes else "incomplete",
        "benchmark": folder.manifest.benchmark,
        "simulator": folder.manifest.simulator,
        "episodes": len(letters),
        "successes": letters.count("S"),
        "wilson95": wilson95(letters.count("S"), len(letters)),
        "tasks": scores,
        "manifest_sha256": file_sha256(folder.manifest_path),
    }
    folder.receipt_path.write_text(Receipt(**totals | (receipt or {})).model_dump_json())
    return folder.path


def _fields(manifest, task, index, letter, measured):
    reason, done = FAILURES.get(letter, (None, len(STAGES)))
    events = [Event(step=40 * (n + 1), kind=EventKind.STAGE, subject=stage) for n, stage in enumerate(STAGES[:done])]
    if reason in ("missed_grasp", "dropped"):
        events.append(Event(step=150, kind=EventKind(reason), subject="lid"))
    return {
        "task": task,
        "split": manifest.split,
        "seed": manifest.seed,
        "index": index,
        "outcome": {"S": Outcome.SUCCESS, "x": Outcome.SIMULATOR_FAILURE}.get(letter, Outcome.POLICY_FAILURE),
        "reason": reason,
        "ending": "timeout" if reason else "success",
        "steps": 400 if reason else 200,
        "progress": done / len(STAGES) if measured else None,
        "start_hash": hashlib.sha256(f"{task} {manifest.split} {manifest.seed + index}".encode()).hexdigest(),
        "final_hash": "f" * 64,
        "instruction": f"Do {task}, take {index}.",
        "events": events if measured else [],
    }


def add_video(run, task, index):
    video = io.BytesIO()
    with av.open(video, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=1, width=64, height=48, pix_fmt="yuv420p")
        for shade in range(0, 200, 10):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), shade, np.uint8))))
        container.mux(stream.encode())
    path = RunFolder(run).video_path(task, index)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(video.getvalue())
    return path
