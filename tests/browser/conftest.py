"""A real Chromium: the one that ``GRIDMAGIC_CHROMIUM`` names, one on the path, or Playwright's."""

import os
import shutil
from pathlib import Path

import pytest

from tests.browser.jupyter import Notebook, Server

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


@pytest.fixture(scope="package")
def browser():
    """Playwright holds the thread's event loop, so it ends with this folder's tests."""
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("Playwright is not installed")
    with sync_playwright() as playwright:
        path = find_chromium(playwright)
        if path is None:
            missing("no Chromium is on the path, and GRIDMAGIC_CHROMIUM names none")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """A blank page. The test fails if one of its scripts throws."""
    with browser.new_context(viewport={"width": 1280, "height": 1000}) as context:
        page = context.new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error.stack or error.message))
        yield page
    # Notebook 7 can throw as it starts, reading a setting's schema before that has loaded.
    assert [error for error in errors if "(reading 'schema')" not in error] == []


def find_chromium(playwright):
    if named := os.environ.get("GRIDMAGIC_CHROMIUM"):
        return named
    paths = [*filter(None, map(shutil.which, NAMES)), playwright.chromium.executable_path]
    return next((path for path in paths if Path(path).exists()), None)


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs a browser: {reason}")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("jupyter")) as started:
        yield started


@pytest.fixture(scope="module")
def server_without_extension(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("jupyter"), extension=False) as started:
        yield started


@pytest.fixture
def run(page, server):
    """Open a new notebook of cells and run them all, past any error."""
    opened = []

    def open_and_run(*cells, app="lab", server=server):
        opened.append(Notebook(page, server, server.write(cells), app))
        opened[-1].run_all()
        return opened[-1]

    yield open_and_run
    for notebook in opened:
        notebook.close()
