"""The page, in a real browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.needs import CHROMIUM
from tests.reports.made_runs import add_video, make_run
from trivet.contract.environment import Event
from trivet.reports import episode_browser
from trivet.robocasa365.task_sets import TASK_SETS
from trivet.runs.storage.records import PolicyRecord

pytestmark = CHROMIUM

MARKUP = '</script></title><img src=x onerror="window.ran=1">{{7*7}}\'"'


def series(task, index):
    ramp = np.linspace(0, 1, 401)
    return {"contact_force_n": 40 * ramp, "water_g": np.outer(ramp, [-200, 0, 195, 5]) + np.array([500, 0, 0, 0])}


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    for box in page.locator(".masthead nav, #scores .scroll, #comparison .scroll").all():
        assert box.evaluate("box => box.scrollWidth <= box.clientWidth"), box


def test_a_page_sent_on_its_own_shows_scores_and_plays_its_videos(show, tmp_path):
    run = make_run(tmp_path / "run", {"lid": "SSSd", "pour": "mmnS"}, series=series, privileged=True)
    for task, index in [("lid", 0), ("lid", 3), ("pour", 3)]:
        add_video(run, task, index)
    page = show(run, anchor="#A/pour/3", moved=True)
    expect(page.locator(".headline")).to_contain_text("50.0% success, 95% interval 21.5 to 78.5%")
    expect(page.locator(".headline .tag")).to_have_text(["builtin simulator", "Privileged"])
    expect(page.locator("#scores tbody.task").first).to_contain_text("lid 75.0% 30.1 to 95.4% 3/4")
    expect(page.locator(".funnel").first).to_contain_text("Reached 3/4 Grasped 1/4")
    expect(page.locator(".highlights .tag")).to_have_text(["Success", "Dropped"])

    expect(page.locator("#episode h3")).to_have_text("pour episode 3")
    expect(page.locator(".chart polyline")).to_have_count(5)
    video = page.locator("#episode video")
    expect(video).to_have_js_property("duration", 20)
    page.get_by_role("button", name="Stage done: lifted").click()
    assert video.evaluate("video => video.currentTime") == pytest.approx(6, abs=0.01)
    expect(page.locator(".chart figcaption").first).to_contain_text("24 N")
    assert_fits_a_phone(page)

    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert download.value.path().read_text().splitlines()[1].startswith("policy.py:make,overall,,,8,4,0.5,")


def test_a_reason_or_a_task_leads_to_its_episodes(show, tmp_path):
    page = show(make_run(tmp_path / "run", {"lid": "SSSd", "pour": "mmnS"}))
    page.get_by_role("link", name="Missed grasp").click()
    expect(page.locator("#list button")).to_contain_text(["pour 0", "pour 1"])
    page.locator("#list button").first.press("ArrowDown")
    expect(page.locator("#episode")).to_contain_text("trivet replay run pour 1")
    expect(page.locator(".timeline")).to_contain_text("7.5 sMissed the grasp of lid")
    assert "#A/pour/1?" in page.url
    page.locator("#scores").get_by_role("link", name="lid").click()
    page.get_by_label("Outcome").select_option("failure")
    expect(page.locator("#list button")).to_contain_text(["lid 3"])
    page.get_by_label("Search instructions").fill("no such words")
    expect(page.locator("#episode")).to_have_text("No episode matches.")


def test_runs_stand_side_by_side_with_their_comparison(show, tmp_path):
    a = make_run(tmp_path / "a", {"lid": "n" * 9 + "S"})
    b = make_run(tmp_path / "b", {"lid": "S" * 10}, policy="new.py:make")
    c = make_run(tmp_path / "c", {"lid": "S" * 10}, seed=99)
    page = show(a, b, c)
    expect(page.locator(".figure")).to_have_text(["10.0%", "100.0%", "100.0%"])
    expect(page.locator("#comparison article")).to_contain_text(["B is better than A.", "differ in seed"])
    expect(page.locator(".provenance .differs th")).to_contain_text(["Seed", "Policy"])
    page.locator("#episode .partner").click()
    expect(page.locator("#episode h3")).to_have_text("B lid episode 0")
    assert_fits_a_phone(page)


def test_markup_in_a_users_text_stays_text(show, tmp_path):
    def episode(task, index):
        events = [Event(step=1, kind="grasped", subject=MARKUP)]
        texts = dict.fromkeys(["instruction", "reason", "ending", "detail"], MARKUP)
        return texts | {"events": events, "configuration": {MARKUP: MARKUP}}

    policy = PolicyRecord(name=MARKUP + "x" * 200, arguments={MARKUP: MARKUP})
    runs = [
        make_run(tmp_path / name, {"lid": "n"}, episode=episode, policy=policy, benchmark=MARKUP, limits=(MARKUP,))
        for name in ("<img src=x>", "b")
    ]
    add_video(runs[0], "lid", 0)
    page = show(*runs)
    for place in (".policy", "h1", "#limits", ".reasons", "blockquote", ".timeline", ".record", ".provenance"):
        expect(page.locator(place).first).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0
    assert page.evaluate("window.ran") is None
    assert_fits_a_phone(page)


def test_what_was_not_measured_or_not_finished_is_shown_as_such(show, tmp_path):
    run = make_run(tmp_path / "run", {"lid": "Sn", "pan": ""}, measured=False)
    (run / "episodes/lid/0000.npz").unlink()
    page = show(run)
    expect(page.locator(".headline")).to_contain_text("Incomplete: not a result")
    expect(page.locator(".headline")).to_contain_text("Mean progressnot measured")
    expect(page.locator("#scores tbody.task").last).to_contain_text("pan n/a n/a 0/0 n/a")
    expect(page.locator("#failures")).to_contain_text("Stages were not measured.")
    expect(page.locator("#episode")).to_contain_text("Progressnot measured")
    expect(page.locator("#episode")).to_contain_text(".npz file is missing")


def test_a_run_that_failed_before_its_first_episode_has_a_page(show, tmp_path):
    receipt = {"status": "error", "error": {"kind": "SimulatorError", "message": "No room for the lid."}}
    page = show(make_run(tmp_path / "run", {"lid": ""}, count=2, receipt=receipt))
    expect(page.locator("#limits")).to_contain_text("No room for the lid.")


def test_past_its_budget_the_page_links_videos_and_still_lists_every_episode(show, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    run = make_run(tmp_path / "a run", {"lid": "S" * 200}, series=lambda *_: {"water_g": rng.random((200, 4))})
    videos = [add_video(run, "lid", index) for index in (0, 7)]
    monkeypatch.setattr(episode_browser, "VIDEO_BYTES", videos[0].stat().st_size)
    monkeypatch.setattr(episode_browser, "DETAIL_BYTES", 20_000)
    page = show(run, anchor="#A/lid/7")
    assert (tmp_path / "report.html").stat().st_size < 150_000
    expect(page.locator("#episodes header")).to_contain_text("holds 1 of the 2 videos")
    expect(page.locator("#episode video")).to_have_attribute("src", "a%20run/videos/lid/0007.mp4")
    expect(page.locator("#episode video")).to_have_js_property("duration", 20)
    page.evaluate("location.hash = '#A/lid/199'")
    expect(page.locator("#episode")).to_contain_text("events and plots are in the run folder")


def test_2500_episodes_make_a_small_document(show, tmp_path):
    sets = {task.name: name for name, tasks in TASK_SETS.items() for task in tasks}
    page = show(make_run(tmp_path / "run", dict.fromkeys(sets, "SSnmd" * 10), sets=sets))
    assert (tmp_path / "report.html").stat().st_size < 500_000
    assert page.locator("*").count() < 4000
    page.get_by_label("Next page").click()
    expect(page.locator("#shown")).to_have_text("51 to 100 of 2,500")
    assert_fits_a_phone(page)
