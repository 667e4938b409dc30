"""One build of the book, shared by the tests of its pages."""

import re
from pathlib import Path

import pytest
from filelock import FileLock
from playwright.sync_api import expect

from tooling import chapters
from tooling.build import build

PATIENCE = 120_000  # milliseconds; only a failure waits so long, and a busy machine may need it


def pytest_generate_tests(metafunc):
    """A test that takes `page_name` runs for every page of the book."""
    if "page_name" in metafunc.fixturenames:
        pages = [*chapters.BOOK.glob("*.md"), *chapters.find_chapters()]
        metafunc.parametrize("page_name", sorted(path.stem for path in pages))


@pytest.fixture(scope="session")
def html(tmp_path_factory, worker_id, web_runtime):
    """Built by the first worker that needs it. Each worker's folder is inside that of the run."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent
    with FileLock(shared / "book.lock"):
        if not (built := shared / "book.txt").exists():
            folder = build(tmp_path_factory.mktemp("book"), use_runs=False).parent
            built.write_text(str(folder), encoding="utf-8")
    return Path(built.read_text(encoding="utf-8"))


@pytest.fixture
def visit(html, browser):
    """Opens a page, and fails the test if it asks for the network or a missing file, or crashes."""
    problems, pages = [], []
    expect.set_options(timeout=PATIENCE)

    def note(page, problem):
        # Search lists its results from disk, but only from a server can it fetch their excerpts.
        if not ("search.html" in page.url and re.search(r"\.html|Failed to fetch", problem)):
            problems.append(problem)

    def open_page(name, **options):
        pages.append(page := browser.new_page(offline=True, **options))
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda sent: sent.url.startswith("http") and problems.append(sent.url))
        page.on("requestfailed", lambda sent: note(page, sent.url))
        page.on("pageerror", lambda error: note(page, str(error)))
        page.goto((html / "book" / f"{name}.html").as_uri())
        page.evaluate("async () => { await window.MathJax?.startup.promise }")
        page.evaluate("async () => { await document.fonts.ready }")
        return page

    yield open_page
    for page in pages:
        page.close()
    # The theme also preloads its icon fonts, which Chromium refuses for local files; the CSS works.
    assert [one for one in problems if not re.fullmatch(r"file:.*/fa-[\w-]+\.woff2", one)] == []


@pytest.fixture
def no_hub(monkeypatch):
    """Use weights that are on disk without asking whether there are newer ones."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
