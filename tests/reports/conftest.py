import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from trivet.reports.page import write_report


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens the report of some runs. The test fails if the page errs or asks for anything on a network."""
    contexts, faults = [], []

    def open_report(*runs, anchor="", moved=False, **device):
        report = tmp_path / "report.html"
        write_report(runs, report)
        if moved:
            (tmp_path / "elsewhere").mkdir()
            report = report.rename(tmp_path / "elsewhere/report.html")
        contexts.append(browser.new_context(offline=True, **device))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda asked: asked.url.startswith(("file:", "data:")) or faults.append(asked.url))
        page.goto(report.as_uri() + anchor)
        expect(page.locator("#shown")).not_to_be_empty()
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert faults == []
