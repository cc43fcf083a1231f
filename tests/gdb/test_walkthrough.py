"""The HTML walkthrough, in real Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from support import SCENARIOS, launch

KINDS = {item.kind: name for name, item in SCENARIOS.items() if item.kind and item.path.suffix == ".cpp"}
KINDS["unrelated"] = "null-argument"  # one with a closure to draw
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def open_page(browser, workshop, tmp_path):
    def opened(name="retry", **options):
        launch("explain", *workshop.crash(name), "--format", "html", "-o", tmp_path / "page.html")
        page = browser.new_context(offline=True, **options).new_page()
        page.goto((tmp_path / "page.html").as_uri())
        return page

    return opened


def visible(page):
    return [step.get_attribute("id") for step in page.locator(".step:visible").all()]


def test_stepping(open_page):
    page = open_page()
    assert "copied into its own lambda" in page.locator("h1").inner_text()
    assert visible(page) == ["step-1"]
    page.click("#next")
    page.keyboard.press("ArrowRight")
    assert visible(page) == ["step-3"]
    assert page.locator(".step:visible .box .row.changed").count() == 2  # the frame, and the capture `times`
    assert page.locator(".step:visible pre span").count() > 5
    page.keyboard.press("ArrowLeft")
    assert visible(page) == ["step-2"]
    page.emulate_media(media="print")
    assert len(visible(page)) == 6


def test_without_javascript_every_step_shows(open_page):
    page = open_page(java_script_enabled=False)
    assert len(visible(page)) == 6
    assert not page.locator("nav").is_visible()


def test_light_and_dark(open_page):
    pages = (open_page(color_scheme=scheme) for scheme in ("light", "dark"))
    assert [page.evaluate("getComputedStyle(document.body).backgroundColor") for page in pages] == [
        "rgb(255, 255, 255)",
        "rgb(18, 22, 28)",
    ]


@pytest.mark.parametrize("name", KINDS.values())
def test_every_kind_is_drawn_and_fits_a_phone(open_page, name):
    page = open_page(name, viewport={"width": 360, "height": 700})
    assert page.locator(".step:visible .box").count() >= 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    overflowing = (
        "[...document.querySelectorAll('#step-1 text')].filter(t => t.getBBox().x "
        "< 0 || t.getBBox().x + t.getBBox().width > 401).length"
    )
    assert page.evaluate(overflowing) == 0
