"""A study's page, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.needs import CHROMIUM
from tests.reports.command_line import run_trivet
from tests.reports.made_runs import add_video
from tests.reports.made_studies import STUDIES, checkpoint_study, robustness_study
from tests.reports.test_page import MARKUP
from trivet.reports.formats import StudyReport
from trivet.reports.studies.loading import StudyRuns
from trivet.reports.studies.pairs import to_be_filmed
from trivet.runs.storage.records import PolicyRecord
from trivet.runs.storage.studies import Study

pytestmark = CHROMIUM


@pytest.fixture
def show_study(browser):
    context, faults = browser.new_context(offline=True), []

    def open_report(study):
        assert run_trivet("report", study) == 0
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda asked: asked.url.startswith(("file:", "data:")) or faults.append(asked.url))
        page.goto((study / "report.html").as_uri())
        return page

    yield open_report
    context.close()
    assert faults == []


@pytest.mark.parametrize("make", STUDIES)
def test_it_leads_with_one_sentence_and_one_figure_and_fits_a_phone(make, show_study, tmp_path):
    page = show_study(make(tmp_path))
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.locator("h1").inner_text().count(". ") == 0
    expect(page.locator("h1")).to_be_in_viewport(ratio=1)
    expect(page.locator("#summary figure")).to_have_count(1)
    expect(page.locator("#figure")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert page.locator("#scores .scroll").evaluate_all(
        "boxes => boxes.every(box => box.scrollWidth <= box.clientWidth)"
    )


def test_ten_checkpoints_are_one_curve_whose_points_lead_to_their_pairs(show_study, tmp_path):
    page = show_study(checkpoint_study(tmp_path))
    expect(page.locator("#figure circle")).to_have_count(11)
    expect(page.locator(".pairs:visible")).to_have_count(1)
    page.locator("#figure a[href='#pairs-step_20000'] circle").click()
    expect(page.locator(".pairs:visible")).to_have_id("pairs-step_20000")


def test_a_factor_leads_to_videos_side_by_side_and_on_to_each_episode(show_study, tmp_path):
    study = Study(robustness_study(tmp_path, ["light", "camera"], policy=PolicyRecord(name="p", id=MARKUP)))
    for run, episodes in to_be_filmed(StudyReport(StudyRuns(study, study.record)).findings).items():
        for task, index in episodes:
            add_video(tmp_path / run, task, index)
    assert run_trivet("report", tmp_path / "camera-2") == 0
    page = show_study(tmp_path)
    expect(page.locator("#summary header p")).to_contain_text(MARKUP)
    expect(page.locator(".pairs:visible")).to_have_id("pairs-camera-3")
    page.get_by_role("link", name="camera:2").click()
    pair = page.locator(".pairs:visible .pair").first
    expect(pair.locator(".tag")).to_have_text(["Success", "Dropped"])
    left, right = (video.bounding_box() for video in pair.locator("video").all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]
    heading = pair.locator("h3").inner_text()
    pair.get_by_role("link", name="Events and plots").click()
    expect(page.locator("#episode h3")).to_have_text(heading)
