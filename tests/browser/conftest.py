import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.axe import barriers
from tests.servers import Server

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def server():
    """Shared by the tests of one process, so each test makes trials of its own."""
    with Server() as server:
        yield server


@pytest.fixture(scope="session")
def cookies():
    """By user name. A password takes half a second to check, so each is typed only once."""
    return {}


@pytest.fixture(scope="module")
def browser():
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def sign_in(browser, server, cookies):
    """Gives a signed-in page. A script error, a blocked style or an outside request fails."""
    contexts, faults = [], []

    def open_page(username="admin", password=server.access["password"], phone=False):
        size = {"width": 390, "height": 800} if phone else {"width": 1366, "height": 860}
        context = browser.new_context(base_url=server.url, viewport=size, has_touch=phone)
        context.set_default_timeout(PATIENCE_MS)
        contexts.append(context)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
        context.on("request", lambda sent: sent.url.startswith(server.url) or faults.append(sent))
        context.add_cookies(cookies.get(username, []))
        page = context.new_page()
        page.goto("/")
        if page.url != f"{server.url}/":
            page.get_by_label("User name").fill(username)
            page.get_by_label("Password").fill(password)
            page.get_by_role("button", name="Sign in").click()
            page.wait_for_url("/")
            cookies[username] = context.cookies()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def look(request):
    """Checks that the page fits its window.

    With AXE set, it runs axe-core too. With SCREENSHOTS set to a folder, it saves a picture.
    """

    def check(page, name):
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
        if os.environ.get("AXE"):
            assert barriers(page) == [], name
        if folder := os.environ.get("SCREENSHOTS"):
            page.wait_for_load_state("networkidle")
            kind = request.node.callspec.id if hasattr(request.node, "callspec") else "page"
            # Playwright's own full-page picture upsets the scrolling of the next click.
            size = page.viewport_size
            page.set_viewport_size(size | {"height": page.evaluate("document.body.scrollHeight")})
            page.screenshot(path=Path(folder, f"{kind}-{name}.png"))
            page.set_viewport_size(size)

    return check
