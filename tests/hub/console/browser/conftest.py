"""One Chromium and one `hub demo` for all of these tests. Each test makes records of its own in it."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.hub.console.browser.demo import running_demo

# The browser speaks to the hub and to nothing else.
ALONE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# Chromium's own toolbar costs more to draw than our pages. This list replaces Playwright's, so it repeats the
# features that look for devices or call home.
_NEEDLESS = [
    "InitialWebUI", "PreloadTopChromeWebUI", "WebUIOmniboxAimPopup", "WebUIOmniboxPopup", "WebUIReloadButton",
    "BackForwardCache", "PaintHolding", "RenderDocument", "SpareRendererForSitePerProcess",
    "AimEnabled", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints",
    "PreconnectToSearch", "Translate",
]  # fmt: skip
# The script rests a second or so between two readings, to spare the hub. Its longer waits stay as they are.
_SHORT_RESTS = "{ const wait = setTimeout; setTimeout = (then, ms) => wait(then, ms >= 3000 ? ms : ms / 10) }"


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not installed.")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        options = [*ALONE, f"--disable-features={','.join(_NEEDLESS)}"]
        yield playwright.chromium.launch(executable_path=chromium, args=options)


@pytest.fixture(scope="package")
def demo(browser, tmp_path_factory):
    with running_demo(tmp_path_factory.mktemp("demo")) as running:
        yield running


@pytest.fixture
def window(browser, demo):
    """Opens a page in a browser profile of its own. A script error or a breach of the policy fails the test."""
    contexts, faults = [], []

    def open_window(username, address="/"):
        context = browser.new_context(base_url=demo.url)
        contexts.append(context)
        context.add_init_script(_SHORT_RESTS)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on(
            "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
        )
        if username:
            cookie = {"name": f"hub{urlsplit(demo.url).port}", "value": getattr(demo, username).token}
            context.add_cookies([cookie | {"url": demo.url}])
        page = context.new_page()
        page.goto(address)
        return page

    yield open_window
    for context in contexts:
        context.close()
    assert not faults
