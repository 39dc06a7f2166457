import shutil

import pytest

import cemt
from cemt.reports.page import write_report


@pytest.fixture(scope="session")
def text_model(toy):
    return cemt.train([*toy.overrides, "features=text", "trainer.resamples=0"])


@pytest.fixture(scope="module")  # while Playwright runs, no other test can start an event loop
def tab():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not installed")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"]).new_page()


@pytest.fixture
def visit(tab):
    """Opens a page. Afterwards nothing may have failed in it, and nothing been fetched."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def visit(path):
        tab.goto(path.as_uri())
        return tab

    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.emulate_media(media="null", color_scheme="light")
    tab.set_viewport_size({"width": 1280, "height": 720})
    assert not faults


@pytest.fixture
def show(visit, tmp_path):
    """Writes a review page and opens it."""

    def show(model, segments, **options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.html"
        write_report(model, segments, path, **options)
        return visit(path)

    return show
