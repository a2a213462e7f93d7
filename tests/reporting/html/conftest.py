"""Headless browsers that open only local files. Each test that takes one runs in both."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.core.files import encode
from harness.reporting.html.page import render_html

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
# Playwright's own profile already turns off updates, telemetry and safe browsing.
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    # The system's theme is dark in both. Playwright sets that only in Chromium.
    "ui.systemUsesDarkTheme": 1,
}
# By engine: the names of its program, and how to start it.
BROWSERS = {
    "chromium": (["chromium"], {"args": CHROMIUM_FLAGS}),
    # This channel drives a stock Firefox, over WebDriver BiDi.
    "firefox": (
        ["firefox-esr", "firefox"],
        {"channel": "moz-firefox", "firefox_user_prefs": FIREFOX_PREFERENCES},
    ),
}


@pytest.fixture(
    scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)]
)
def browser(request, tmp_path_factory):
    names, options = BROWSERS[request.param]
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"there is no `{names[0]}` on PATH to open the report in")
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path_factory.mktemp("browser")),
        # Without it, a release of Firefox ignores `services.settings.server`.
        "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1",
    }
    with sync_playwright() as playwright:
        engine = getattr(playwright, request.param)
        with engine.launch(executable_path=program, env=env, **options) as started:
            yield started


@pytest.fixture
def visit(browser, tmp_path):
    """Open a run's report. A request, a script error or a breach of its policy fails the test."""
    path = tmp_path / "report.html"
    pages, complaints = [], []

    def open_report(graded, width=1400, link=""):
        path.write_bytes(encode(render_html(graded)))
        page = browser.new_page(viewport={"width": width, "height": 900}, color_scheme="dark")
        pages.append(page)
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda message: complaints.append(message.text))
        local = path.as_uri(), "data:"
        page.on("request", lambda r: r.url.startswith(local) or complaints.append(r.url))
        page.goto(path.as_uri() + link)
        expect(page.locator("#waiting")).to_be_hidden()
        return page

    yield open_report
    for page in pages:
        page.close()
    assert complaints == []
