"""`--watch`, with Rerun's real server in place of its window."""

import contextlib
import os
import socket
import sys
from pathlib import Path

import psutil
import pytest

import trivet
from tests.debugging.support import read_recording
from tests.runs.support import SEEING, episode_files, has_ended, run, wait_until
from trivet.integrations.rerun import viewer
from trivet.integrations.rerun.live import Inbox
from trivet.runs.planning.plan import make_plan
from trivet.runs.storage.folder import RunFolder
from trivet.workflows import watching

pytestmark = pytest.mark.usefixtures("toy")
OPTIONS = {"policy": SEEING, "tasks": ["Carry"], "count": 4}


@pytest.fixture
def started(monkeypatch):
    """The processes that the view starts: the viewer, if there is a screen, and then the player."""
    processes, start = [], watching._start

    def noting(*arguments, **options):
        process = start(*arguments, **options)
        processes.append(psutil.Process(process.pid))
        return process

    monkeypatch.setattr(watching, "_start", noting)
    yield processes
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            for each in [*process.children(recursive=True), process]:
                each.kill()


def watched(path, **options):
    return trivet.evaluate("toy", path, watch=True, videos="none", progress=False, **OPTIONS | options)


def creeping(observation):
    return [0.1, 0, 0, 0, 0, 0, 0]


def listening(process):
    return [each.laddr for each in process.net_connections() if each.status == psutil.CONN_LISTEN]


def test_the_viewer_gets_the_episode_and_the_run_is_unchanged(tmp_path, monkeypatch, started):
    command, file = viewer.viewer_command, tmp_path / "live.rrd"
    monkeypatch.setattr(viewer, "has_screen", lambda: True)
    monkeypatch.setattr(viewer, "viewer_command", lambda port: [*command(port), "--save", str(file)])

    def once_watched(observation):
        wait_until(lambda: listening(started[1]))
        return creeping(observation)

    folder = watched(tmp_path / "run", policy=once_watched, count=1)
    wait_until(lambda: has_ended(started[1]))
    (server,) = started[0].children()
    assert {address.ip for address in listening(server)} == {"127.0.0.1"}
    server.terminate()
    wait_until(lambda: has_ended(server))
    recording = read_recording(file)
    assert len(recording["/inputs/images/top"]["blob"]) == 40
    assert recording["/plots/Action: position/x"]["scalars"] == {step: [0.1] for step in range(41)}
    assert recording["/events"]["text"][40] == ["Ended: timeout"]
    assert episode_files(folder) == episode_files(run(tmp_path / "plain", **OPTIONS | {"policy": creeping, "count": 1}))


@pytest.mark.parametrize("fate", ["closed", "frozen"])
def test_a_view_that_is_closed_or_frozen_holds_nothing_up(fate, tmp_path, monkeypatch, started):
    monkeypatch.setattr(viewer, "has_screen", lambda: True)
    monkeypatch.setattr(viewer, "viewer_command", lambda port: [sys.executable, "-c", ""])
    monkeypatch.setattr("trivet.runs.execution.feed._EVERY_SECONDS", 0)

    def policy(observation):
        if not observation.time and not has_ended(started[1]):
            started[1].kill() if fate == "closed" else started[1].suspend()
        return creeping(observation)

    # That is more messages than may wait to be sent.
    assert watched(tmp_path, policy=policy, count=10).receipt.status == "complete"


def test_without_a_screen_workers_feed_a_relay_on_loopback_that_ends_with_the_run(
    tmp_path, monkeypatch, started, caplog
):
    monkeypatch.setattr(viewer, "has_screen", lambda: False)
    plan = make_plan("toy", watch=True, **OPTIONS)
    with watching.live_view(plan, RunFolder(tmp_path / "none")):
        wait_until(lambda: len(listening(started[0])) == 2)
        addresses = listening(started[0])
        port = int(caplog.text.split()[-1])
        assert {each.ip for each in addresses} == {"127.0.0.1"}
        socket.create_connection(("127.0.0.1", port)).close()
        assert (started[0].nice(), os.getsid(started[0].pid)) == (19, started[0].pid)
        if (group := Path(f"/proc/{started[0].pid}/autogroup")).exists():
            assert group.read_text().split()[-1] == "19"
    wait_until(lambda: has_ended(started[0]), 30)
    assert episode_files(watched(tmp_path / "run", workers=2)) == episode_files(run(tmp_path / "plain", **OPTIONS))


def test_the_newest_episode_is_shown_whole_and_a_gap_is_never_played():
    inbox = Inbox()

    def send(sender, index, first, steps, ending=None):
        fields = {"actions": [[[float(first)], None]] * steps, "replies": [None] * steps, "ending": ending}
        inbox.take({"sender": sender, "task": "Reach", "index": index, "first_step": first, **fields})

    send("a", 0, 0, 2)
    send("b", 1, 0, 1)
    episodes = inbox.episodes()
    shown = next(episodes)
    send("b", 1, 1, 2)
    send("b", 1, 5, 1)
    send("b", 2, 0, 1, "success")
    assert (shown.index, shown.ending) == (1, "interrupted")
    assert [step.action.values[0] for step in inbox.steps(shown, 0)] == [0, 1, 1]
    inbox.run_is_over.set()
    assert [each.index for each in episodes] == [2]
