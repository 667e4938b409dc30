"""The built book, opened from file:// in a real browser."""

import re
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urldefrag, urljoin, urlparse
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect

from tooling import chapters
from tooling.build import build, stage

PAGES = sorted(path.stem for path in [*chapters.BOOK.glob("*.md"), *chapters.find_chapters()])
WITH_SLIDERS = [script.stem for script in chapters.find_chapters(["2", "3", "4", "6", "9"])]
PHONE = {"width": 375, "height": 700}


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    return build(tmp_path_factory.mktemp("book"), use_runs=False).parent


@pytest.fixture
def visit(html, browser):
    """Opens a page, and fails the test if it asks for the network or a missing file, or crashes."""
    problems, pages = [], []

    def note(page, problem):
        # Search lists its results from disk, but only from a server can it fetch their excerpts.
        if not ("search.html" in page.url and re.search(r"\.html|Failed to fetch", problem)):
            problems.append(problem)

    def open_page(name, **options):
        pages.append(page := browser.new_page(offline=True, **options))
        page.on("request", lambda sent: sent.url.startswith("http") and problems.append(sent.url))
        page.on("requestfailed", lambda sent: note(page, sent.url))
        page.on("pageerror", lambda error: note(page, str(error)))
        page.goto((html / "book" / f"{name}.html").as_uri(), wait_until="networkidle")
        return page

    yield open_page
    for page in pages:
        page.close()
    # The theme also preloads its icon fonts, which Chromium refuses for local files; the CSS works.
    assert [one for one in problems if not re.fullmatch(r"file:.*/fa-[\w-]+\.woff2", one)] == []


class Links(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.targets, self.places, self.pictures = set(), {""}, set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.places.add(attributes.get("id"))
        if tag == "a" and "href" in attributes:
            self.targets.add(attributes["href"])
        if tag == "img" and not attributes["src"].startswith("data:"):
            self.pictures.add(attributes["src"])


@pytest.mark.parametrize("name", PAGES)
def test_a_page_with_its_pictures_is_under_five_megabytes(html, name):
    page = html / "book" / f"{name}.html"
    files = [page, *(page.parent / picture for picture in Links(page).pictures)]
    assert 5000 < sum(file.stat().st_size for file in files) < 5_000_000


def test_every_link_within_the_book_leads_to_its_place(html):
    parsed = {path: Links(path) for path in html.rglob("*.html")}
    followed, broken = set(), []
    for page in (html / "book" / f"{name}.html" for name in PAGES):
        for link in parsed[page].targets:
            address, place = urldefrag(urljoin(page.as_uri(), link))
            if address.startswith("file:"):
                followed.add(target := Path(url2pathname(urlparse(address).path)))
                if not target.is_file() or place and place not in parsed[target].places:
                    broken.append((page.name, link))
    assert broken == []
    assert {path.stem for path in followed} > set(PAGES)


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_with_no_network_and_fits_a_phone(visit, name):
    page = visit(name, viewport=PHONE)
    page.wait_for_function(
        "[...document.querySelectorAll('.math')].every(m => m.querySelector('mjx-container'))"
    )
    assert page.locator("mjx-merror").count() == 0
    assert not re.search(r"\{\{|\$\$", page.locator("article").inner_text())
    for figure in page.locator("article img").all():
        assert figure.evaluate("image => image.naturalWidth && image.alt.length > 20")
        assert ".png" not in figure.get_attribute("alt")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    solutions = page.locator("details", has=page.locator("summary", has_text="Solution")).all()
    assert len(solutions) >= 3 or not name[0].isdigit()
    for solution in solutions:
        assert not solution.locator("pre").is_visible()
        solution.locator("summary").press("Enter")
        assert solution.locator("pre").is_visible()


def test_maths_is_typeset(visit):
    expect(visit("06_softmax_and_likelihood").locator("mjx-mfrac").first).to_be_visible()


def test_the_contents_open_on_a_phone(visit):
    page = visit("01_images_are_numbers", viewport=PHONE)
    link = page.locator(".bd-sidebar-primary").get_by_role("link", name="2. Changing images")
    expect(link).not_to_be_in_viewport()
    page.locator(".bd-header-article .primary-toggle").click()
    link.click()
    page.wait_for_url("**/02_changing_images.html", wait_until="networkidle")


@pytest.mark.parametrize(
    ("words", "title"),
    [("aliasing", "2. Changing images"), ("mat1", "B. Errors"), ("load_run", "load_run")],
)
def test_search_finds_prose_errors_and_functions(visit, words, title):
    page = visit("index")
    page.keyboard.press("Control+k")
    page.keyboard.type(words)
    page.keyboard.press("Enter")
    expect(page.locator("#search-results a", has_text=title).first).to_be_visible()


@pytest.mark.parametrize("name", WITH_SLIDERS)
def test_sliders_move_by_keyboard_and_by_mouse(visit, name):
    page = visit(name)
    figure = page.get_by_role("group", name="Figure with sliders")
    picture = figure.locator("img")
    assert figure.get_by_role("slider").count() > 0
    for slider in figure.get_by_role("slider").all():
        slider.press("Home")
        frames = [picture.get_attribute("src")]
        for _ in range(last := int(slider.get_attribute("max"))):
            slider.press("ArrowRight")
            frames.append(picture.get_attribute("src"))
        assert len(set(frames)) == last + 1 > 1
        slider.click(position={"x": 2, "y": 8})
        assert slider.input_value() == "0" and picture.get_attribute("src") != frames[-1]
    assert page.url.endswith(f"{name}.html")  # the arrow keys can also turn the page


def test_the_kernel_slider_shows_what_the_formula_says(visit):
    figure = visit("03_features_and_convolution").get_by_role("group", name="Figure with sliders")
    for name, key in [("padding", "End"), ("stride", "ArrowRight"), ("step", "End")]:
        figure.get_by_role("slider", name=name).press(key)
    expect(figure.get_by_role("slider", name="step")).to_have_attribute("aria-valuetext", "9")
    expect(figure.locator("p")).to_contain_text("is 0. The output is 3 × 3.")


def test_the_landing_page_gives_each_chapters_time(visit):
    rows = visit("index").locator("article table").first.locator("tbody tr").all_inner_texts()
    timed = [row.split(".")[0].strip() for row in rows if re.search(r"\d+ (s|min)\s*$", row)]
    assert timed == [name[:2].lstrip("0") for name in PAGES if name[0].isdigit()]


def test_the_reference_has_every_function_that_it_names(visit):
    source = (chapters.BOOK / "d_vislib_reference.md").read_text(encoding="utf-8")
    page = visit("d_vislib_reference")
    shown = page.locator("dt.sig").evaluate_all("entries => entries.map(entry => entry.id)")
    named = re.findall(r"automodule:: (\S+)\s+:members: (.*)", source)
    wanted = {f"{module}.{name}" for module, names in named for name in names.split(", ")}
    assert "vislib.training.fit" in wanted and wanted <= set(shown)
    assert "--annotate" in page.locator("article").inner_text()


def test_one_setting_gives_the_colab_buttons_and_the_set_up_cell(tmp_path, monkeypatch):
    address = "https://github.com/example/book"
    settings = chapters.read_settings() | {"repository": {"url": address}}
    monkeypatch.setattr(chapters, "read_settings", lambda: settings)
    stage(tmp_path, use_runs=False)
    assert "colab_url" in (tmp_path / "_config.yml").read_text()
    assert f'"VISLIB_SOURCE", "{address}"' in chapters.setup_cell(address)
