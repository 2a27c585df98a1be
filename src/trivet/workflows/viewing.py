"""`trivet view`: a recorded episode in Rerun."""

from __future__ import annotations

import contextlib
import io
import logging
import os
import subprocess
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from trivet.contract.errors import TrivetError, UsageError
from trivet.integrations.rerun import viewer
from trivet.reports.privacy import PublicView
from trivet.runs.planning.plan import Plan, plan_of_run
from trivet.runs.replay.reenactment import PlayedStep, Reenactment, signature_to_follow
from trivet.runs.rollout.lead_in import require_recorded
from trivet.runs.rollout.pictures import TILE_PIXELS
from trivet.runs.rollout.queries import recorded_chunks
from trivet.runs.rollout.recording import recorded_actions
from trivet.runs.storage.folder import RunFolder, Series, open_run
from trivet.runs.storage.records import Episode
from trivet.runs.storage.writer import write_whole

if TYPE_CHECKING:
    from trivet.integrations.rerun.recording import EpisodeRecording

_FILM_HEIGHT, _FILM_WIDTH = 360, 480


def view(
    run: str | os.PathLike[str], task: str, index: int, *, to: Path | None, signature: str | None, **settings: Any
) -> None:
    """Writes the recording `to` a file, or else shows it until the window is closed."""
    folder = open_run(run)
    episode = folder.require_episode(task, index)
    if to is not None and (to.suffix.lower() != ".rrd" or to.exists()):
        raise UsageError(f"--to needs the name of a new .rrd file, but {to} is not one.")
    if to is None and not viewer.has_screen():
        raise UsageError("There is no screen here. Add --to episode.rrd, and open that file with Rerun elsewhere.")
    viewer.require_rerun("`trivet view`")
    data = _recording(folder, episode, plan_of_run(folder.manifest, workers=1, **settings), signature)
    if to is not None:
        write_whole(to, data)
        return
    with tempfile.TemporaryDirectory() as scratch:
        write_whole(path := Path(scratch, "episode.rrd"), data)
        if subprocess.run(
            [*viewer.viewer_command(viewer.free_port()), path], env=viewer.viewer_environment()
        ).returncode:
            raise TrivetError("Rerun's viewer failed, as it says above. Add --to episode.rrd, and open that elsewhere.")


def _recording(folder: RunFolder, episode: Episode, plan: Plan, signature: str | None) -> bytes:
    import rerun

    from trivet.integrations.rerun.recording import EpisodeRecording, new_stream

    manifest, series = folder.manifest, folder.series(episode.task, episode.index)
    followed = signature_to_follow(manifest, signature)
    plan.simulator.prepare([episode.task], plan.simulator_options)
    about = f"{PublicView(manifest).manifest.policy_label} in the {manifest.simulator} simulator"
    queries, chunks = set(series.get("query_steps", np.zeros(0)).tolist()), recorded_chunks(series)
    stream = new_stream()
    file = rerun.binary_stream(stream)
    with contextlib.closing(plan.open(episode.task)) as environment:
        reenactment = Reenactment(plan, manifest, followed, environment)
        reenactment.begin(episode.scene)
        require_recorded(episode, "start", holds=environment.evidence().start_hash == episode.start_hash)
        recording = EpisodeRecording(stream, reenactment, f"{episode.task} {episode.index}", about)
        for step, action in enumerate(recorded_actions(series, plan.benchmark.contract)):
            recording.add(PlayedStep(action, step in queries, chunks.get(step)))
        require_recorded(episode, "end", holds=environment.evidence().final_hash == episode.final_hash)
        if manifest.adapted_signature and signature is None:
            logging.getLogger("trivet").warning(
                "The inputs are shown before the policy's own adapters, and after them at a few steps. "
                "For every step, give --signature file.py:NAME."
            )
            _add_recorded_inputs(recording, episode, series)
        if not hasattr(environment, "posed_scene"):
            _add_film(recording, plan, episode, series)
        recording.catch_up(episode.reason or episode.ending)
    return file.read() or b""


def _add_recorded_inputs(recording: EpisodeRecording, episode: Episode, series: Series) -> None:
    if "input_pictures" in series:
        sheet = np.asarray(Image.open(io.BytesIO(series["input_pictures"].tobytes()), formats=["WEBP"]).convert("RGB"))
        for row, moment in enumerate(episode.policy_inputs):
            recording.add_picture("after your adapters", moment.step, sheet[row * TILE_PIXELS :][:TILE_PIXELS])


def _add_film(recording: EpisodeRecording, plan: Plan, episode: Episode, series: Series) -> None:
    """In place of the scene in 3-D, which another package's simulator does not describe."""
    camera, rows = plan.simulator.film_cameras[0], range(episode.steps + 1)
    with contextlib.closing(plan.open(episode.task)) as environment:
        environment.reset(episode.scene)
        for step, frame in enumerate(environment.film(series, camera, _FILM_HEIGHT, _FILM_WIDTH, rows)):
            recording.add_picture(camera, step, np.ascontiguousarray(frame))
