"""Using the page's episodes: with a mouse, a keyboard, a finger, and the browser's own buttons."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.debugging.support import UPSIDE_DOWN, Recorder
from tests.needs import CHROMIUM
from tests.reports.made_runs import add_video, make_run
from tests.reports.test_page import assert_fits_a_phone
from tests.runs.support import run
from trivet.contract.environment import Event

pytestmark = CHROMIUM

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def impact(task, index):
    actions = np.zeros((400, 12))
    actions[:, 0], actions[200:, 6] = 0.25, 1
    return {"contact_force_n": 1874.0 * (np.arange(401) == 240), "actions": actions}


@pytest.fixture
def filmed(tmp_path):
    outcomes = {"OpenDrawer": "dSmS", "CloseFridge": "SnSd"}
    folder = make_run(tmp_path / "run", outcomes, series=impact, benchmark="robocasa365")
    for task, index in [("OpenDrawer", 0), ("CloseFridge", 2)]:
        add_video(folder, task, index)
    return folder


def video_of(page):
    expect(video := page.locator("#episode video")).to_have_js_property("duration", 20)
    return video


def seconds(video):
    return video.evaluate("video => video.currentTime")


def point_at(page, share):
    plot = page.locator(".chart svg").first
    plot.scroll_into_view_if_needed()
    box = plot.locator("line").first.bounding_box()
    return box["x"] + share * box["width"], box["y"] - 30


def heading(page):
    return expect(page.locator("#episode h3"))


def test_a_playing_video_jumps_to_an_event_and_to_a_click_on_a_plot(show, filmed):
    video = video_of(page := show(filmed))
    video.evaluate("video => { video.muted = true; return video.play(); }")
    page.get_by_role("button", name="Peak contact force: 1,874 N").click()
    assert 12 <= seconds(video) < 15
    page.mouse.click(*point_at(page, 0.25))
    assert 4.9 < seconds(video) < 8
    expect(video).to_have_js_property("paused", False)


def test_the_plots_follow_a_paused_videos_slider_and_not_a_passing_mouse(show, filmed):
    video, reading = video_of(page := show(filmed)), page.locator(".chart .legend").first
    video.evaluate("video => { video.currentTime = 12; }")
    expect(reading).to_have_text("1,874 N")
    page.mouse.move(*point_at(page, 0.1))
    page.mouse.move(*point_at(page, 0.9), steps=5)
    expect(reading).to_have_text("1,874 N")
    assert seconds(video) == 12


def test_the_actions_and_the_gripper_are_plotted(show, filmed):
    page = show(filmed)
    page.get_by_role("button", name="Ended: timeout").click()
    expect(page.locator(".chart figcaption")).to_contain_text(
        ["Contact force", "Action: positionx 0.25", "GripperAction 1"]
    )


def test_the_address_follows_the_filter_and_back_undoes_one_step(show, filmed):
    page = show(filmed)
    page.locator("#list button").nth(2).click()
    page.get_by_label("Task").select_option("CloseFridge")
    page.locator("#list button").nth(3).click()
    page.get_by_role("link", name="Scores").click()
    page.reload()
    heading(page).to_have_text("CloseFridge episode 3")
    for expected, task in [
        ("CloseFridge episode 3", "CloseFridge"),
        ("CloseFridge episode 2", "CloseFridge"),
        ("OpenDrawer episode 2", ""),
        ("OpenDrawer episode 0", ""),
    ]:
        page.go_back()
        heading(page).to_have_text(expected)
        expect(page.get_by_label("Task")).to_have_value(task)
    page.get_by_label("Task").select_option("CloseFridge")
    page.reload()
    heading(page).to_have_text("CloseFridge episode 2")
    expect(page.locator("#list button")).to_have_count(4)


def test_an_address_that_names_no_episode_says_so(show, filmed):
    page = show(filmed, anchor="#A/OpenDrawer/99")
    expect(page.locator("#episode")).to_contain_text("This report has no episode A/OpenDrawer/99.")


def test_a_summary_videos_link_works_every_time(show, filmed):
    page = show(filmed)
    for _ in range(2):
        page.locator(".highlights a").first.click()
        heading(page).to_have_text("CloseFridge episode 2")
        expect(page.locator("#episodes h2")).to_be_in_viewport()
        page.evaluate("scrollTo(0, 0)")


def test_a_finger_scrubs_along_a_plot_and_scrolls_across_it(show, filmed):
    video = video_of(page := show(filmed, **PHONE))
    session = page.context.new_cdp_session(page)

    def drag(start, end):
        points = np.linspace(start, end, 12).tolist()
        for kind, touched in [
            ("touchStart", points[:1]),
            *(("touchMove", [each]) for each in points),
            ("touchEnd", []),
        ]:
            session.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in touched]}
            )

    drag(point_at(page, 0.1), point_at(page, 0.75))
    assert seconds(video) == pytest.approx(15, abs=0.3)
    (x, y), top = point_at(page, 0.3), page.evaluate("scrollY")
    drag((x, y), (x + 5, y + 120))
    page.wait_for_function(f"scrollY < {top} - 50")
    assert seconds(video) == pytest.approx(15, abs=0.3)


def test_the_limits_come_before_the_videos(show, tmp_path):
    folder = make_run(tmp_path / "run", {"lid": "Sd"}, privileged=True)
    add_video(folder, "lid", 0)
    page = show(folder, **PHONE)
    assert page.locator("#limits").bounding_box()["y"] < page.locator(".highlights").bounding_box()["y"]


def test_three_policies_with_paging_mixed_rates_and_an_incomplete_run(show, tmp_path):
    tasks = ["PickPlaceCounterToCabinet", "lid"]
    a = make_run(tmp_path / "a", dict.fromkeys(tasks, "SnSmd" * 8))
    b = make_run(tmp_path / "b", dict(zip(tasks, ["S" * 40, "nSSmd" * 8], strict=True)), policy="b.py:make")
    c = make_run(tmp_path / "c", {tasks[0]: "Sd", "lid": ""}, count=40, policy="c.py:make")
    page = show(a, b, c, anchor="#A/lid/30?result=0")
    expect(page.locator("#shown")).to_have_text("51 to 80 of 80")
    expect(page.locator("#comparison article")).to_contain_text(["significant in 1 of 2 tasks", "c is incomplete"])
    page.locator("#episode .partner").click()
    expect(page.locator("#list [aria-current=true]")).to_contain_text("B lid 30")
    expect(page.locator("#list [aria-current=true]")).to_be_in_viewport()
    expect(page.locator("#shown")).to_have_text("151 to 162 of 162")
    page.get_by_label("Previous page").click()
    expect(page.locator("#list [tabindex='0']")).to_have_count(1)
    page.locator("#comparison").get_by_role("link", name="lid").click()
    expect(page.locator("#shown")).to_have_text("1 to 50 of 80")
    page.locator("#list [tabindex='0']").press("ArrowDown")
    page.keyboard.press("ArrowDown")
    heading(page).to_have_text("A lid episode 2")
    page.keyboard.press("Tab")
    assert page.evaluate("!document.activeElement.closest('#list')")
    expect(page.locator("#scores a[data-task]").first).to_have_css("text-decoration-line", "underline")
    assert_fits_a_phone(page)


def test_its_sentences_can_be_read(show, tmp_path):
    missed = {"events": [Event(step=5, kind="missed_grasp", subject="nothing between the fingers")]}
    a = make_run(tmp_path / "a", dict.fromkeys("abcd", "mmm"), episode=lambda *_: missed, horizon="1.0.1")
    b = make_run(tmp_path / "b", dict.fromkeys("abcd", "SSS"), policy="expert", privileged=True, horizon="1.0.1")
    page = show(a, b)
    for place, words in {
        "#comparison .absent": "Only the policy of b read the simulator's state",
        "#comparison summary": "With 3 pairs for each, no task shows a significant difference alone",
        ".timeline": "Missed the grasp: the fingers closed on nothing",
        "#provenance": "400 steps (--horizon 1.0.1)",
    }.items():
        expect(page.locator(place)).to_contain_text(words)
    expect(page.locator("main")).not_to_contain_text(re.compile("True and False|Horizon 1"))


def test_a_pour_opens_with_the_water_at_its_end(show, tmp_path):
    water = np.linspace([350, 0, 0, 0], [146, 0, 201, 3], 201)
    page = show(make_run(tmp_path / "run", {"pour": "S"}, series=lambda *_: {"water_g": water}))
    expect(page.locator("#episode .facts")).to_contain_text("Water delivered201 gWater spilled3 g")
    expect(page.locator("#episode")).not_to_contain_text("Delivered 0")


def test_the_panel_shows_what_the_policy_was_given(show, toy, tmp_path):
    page = show(run(tmp_path / "run", policy=Recorder(7), signature=UPSIDE_DOWN, tasks=["Carry"], count=1).path)
    expect(page.locator(".inputs img")).to_have_count(3)
    expect(page.locator(".inputs img").last).to_have_js_property("naturalHeight", 384)
    expect(page.locator(".moment").first).to_contain_text("instruction: Carry the red block")
    assert_fits_a_phone(page)
